// A workbook is a zip archive of XML parts.

import { crc32 } from 'node:zlib';
import { InputError } from '../../errors.js';
import { byteSize, quoted } from '../../text.js';
import { availableMemory } from '../limits.js';

const MOST_XML_BYTES = 300e6;
/** Real sheets pack about tenfold. One that packs far tighter is only read if it is small. */
const MOST_PACKING = 100;
const SMALL_XML_BYTES = 10e6;
/** A process that reads a workbook takes about this much, and so much more for each byte of XML. */
const LEAST_BYTES = 140e6;
const BYTES_PER_XML_BYTE = 5;
const DIRECTORY_ENTRY = 'PK\x01\x02';
const CHECKSUM_AT = 16;
export const SAVE_AS_TABLE = 'Save the table as CSV or Parquet';

/** Unpacks a workbook's XML, once the archive's directory shows that it is a workbook and within the limits. */
export async function xmlParts(
  source: string,
  zipped: Buffer,
  cap = Infinity,
): Promise<Record<string, Uint8Array>> {
  const { unzipSync } = await import('fflate');
  const isXml = ({ name }: { name: string }): boolean => /\.xml(\.rels)?$/.test(name);
  const names = new Set<string>();
  let bytes = 0;
  // This filter takes nothing, so only the directory is read.
  unzipSync(zipped, {
    filter(entry) {
      names.add(entry.name);
      if (isXml(entry)) bytes += Math.max(entry.originalSize, entry.size);
      return false;
    },
  });
  if (!names.has('xl/workbook.xml')) {
    throw new InputError(
      names.has('xl/workbook.bin') || names.has('content.xml')
        ? `${source} is an .xlsb or OpenDocument file. Save it as .xlsx or CSV.`
        : `${source} is a zip archive, and not an .xlsx workbook. Unzip it, and give the file inside.`,
    );
  }
  const most = Math.min(MOST_XML_BYTES, Math.max(SMALL_XML_BYTES, MOST_PACKING * zipped.length));
  if (bytes > most) {
    throw new InputError(
      `${source} is too large: it unpacks to ${byteSize(bytes)}, and the limit for a workbook of its size is ${byteSize(most)}. ${SAVE_AS_TABLE}.`,
    );
  }
  const [needed, room] = [LEAST_BYTES + BYTES_PER_XML_BYTE * bytes, Math.min(cap, availableMemory())];
  if (needed > room) {
    throw new InputError(
      `${source} needs about ${byteSize(needed)}, since a workbook is read whole, and ${room === cap ? '--memory is' : 'this machine has'} ${byteSize(room)}. ${SAVE_AS_TABLE}.`,
    );
  }
  const parts = unzipSync(zipped, { filter: isXml });
  const checksums = checksumsIn(zipped);
  for (const [name, part] of Object.entries(parts))
    if (!checksums.has(crc32(part))) throw new Error(`${quoted(name)} does not match its checksum`);
  return parts;
}

/** The checksums in the archive's directory, which fflate neither checks nor shows. */
function checksumsIn(zipped: Buffer): Set<number> {
  const checksums = new Set<number>();
  for (let at = zipped.indexOf(DIRECTORY_ENTRY); at >= 0; at = zipped.indexOf(DIRECTORY_ENTRY, at + 1))
    if (at + CHECKSUM_AT + 4 <= zipped.length) checksums.add(zipped.readUInt32LE(at + CHECKSUM_AT));
  return checksums;
}
