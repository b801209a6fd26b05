// Reads a column a page at a time. A row group often has a million rows, which is too much to hold under --memory.

import { crc32 } from 'node:zlib';
import type {
  ColumnMetaData,
  Compressors,
  DataReader,
  DecodedArray,
  PageHeader,
  SchemaTree,
} from 'hyparquet';
import { InputError } from '../../errors.js';
import { byteSize, quoted } from '../../text.js';
import { availableMemory } from '../limits.js';
import type { StoredCell } from './batches.js';
import { loadCompressors } from './parquet-codecs.js';
import type { ParquetFile } from './parquet-file.js';
import { columnType } from './parquet-types.js';

/** Enough for a page's header, unless it has the statistics of long texts. */
const USUAL_HEADER_BYTES = 1024;
/** Writers pad the last run of packed bits, by fewer values than this. */
const MOST_PADDING = 1024;
const USUAL_PAGE_BYTES = 1 << 20;
const MOST_PAGE_BYTES = 256e6;
/** The pages that are open at once, one for each column, may take this share of the machine's memory. */
const SHARE_OF_MEMORY = 0.1;

export type Page = StoredCell[] | Float64Array;

async function loadHyparquet() {
  const { parquetHeader, readPage } = await import('hyparquet/src/column.js');
  const { convert, DEFAULT_PARSERS } = await import('hyparquet/src/convert.js');
  const { decompressPage } = await import('hyparquet/src/datapage.js');
  const { readVarInt } = await import('hyparquet/src/thrift.js');
  return { parquetHeader, readPage, convert, DEFAULT_PARSERS, decompressPage, readVarInt };
}

const readerOf = (bytes: Uint8Array): DataReader => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset: 0,
});

/** Decodes the pages of one file. hyparquet trusts the counts in a page, so each is checked first. */
export class PageReader {
  readonly #openBytes = new Map<string, number>();
  #allOpenBytes = 0;
  /** Each page is read into this before it is unpacked, since dropped arrays are slow to be freed. */
  readonly #room = new Uint8Array(2 * USUAL_PAGE_BYTES);

  private constructor(
    private readonly file: ParquetFile,
    private readonly compressors: Compressors,
    private readonly library: Awaited<ReturnType<typeof loadHyparquet>>,
  ) {}

  static async load(file: ParquetFile): Promise<PageReader> {
    return new PageReader(file, await loadCompressors(), await loadHyparquet());
  }

  /** The cells of a flat column in one row group, which has `rows` rows. */
  *pages(root: SchemaTree, column: SchemaTree, chunk: ColumnMetaData, rows: number): Generator<Page> {
    const { file, library } = this;
    const { name, type, repetition_type } = column.element;
    if (!type || chunk.type !== type) throw new Error('its type is not the one in the schema');
    if (chunk.codec !== 'UNCOMPRESSED' && !this.compressors[chunk.codec]) {
      throw new InputError(
        `${file.source}: column ${quoted(name)} is compressed with ${chunk.codec ?? 'an unknown codec'}, which is not read. Write it with Snappy or Zstandard.`,
      );
    }
    const { element, finished } = columnType(column.element);
    const decoder = {
      ...{ type, element, pathInSchema: column.path, schemaPath: [root, column] },
      ...{ codec: 'UNCOMPRESSED' as const, parsers: library.DEFAULT_PARSERS, utf8: false },
    };
    let at = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    let dictionary: DecodedArray | undefined;
    for (let left = rows; left > 0; ) {
      const { header, start } = this.#headerAt(at);
      const own = header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header;
      const isDictionary = header.type === 'DICTIONARY_PAGE';
      const count = own?.num_values ?? Number.NaN;
      if (!(count >= 0 && (isDictionary ? !dictionary : count <= left)))
        throw new Error('its pages do not add up to its rows');
      this.#reserve(name, isDictionary, Math.max(header.uncompressed_page_size, 8 * count));
      const bytes = this.#unpacked(file.read(start, header.compressed_page_size, this.#room), header, chunk);
      at = start + header.compressed_page_size;
      if (!isDictionary) this.#checkRuns(bytes, header, count, repetition_type !== 'REQUIRED');
      const plain = { ...header, compressed_page_size: bytes.length, uncompressed_page_size: bytes.length };
      const { data = [] } = library.readPage(readerOf(bytes), plain, decoder, dictionary, 0);
      if (isDictionary) {
        dictionary = finished(library.convert(data, decoder));
        continue;
      }
      const isIndexed = own?.encoding.endsWith('_DICTIONARY');
      if (
        data.length !== count ||
        (isIndexed && !dictionary) ||
        (Array.isArray(data) && data.includes(undefined))
      )
        throw new Error('a page lacks some of its values');
      left -= count;
      yield (isIndexed ? data : finished(data)) as Page;
    }
  }

  /** Reads the header at `at`, and finds where its page starts. */
  #headerAt(at: number): { header: PageHeader; start: number } {
    const most = Math.min(this.file.size - at, MOST_PAGE_BYTES);
    for (let length = USUAL_HEADER_BYTES; ; length *= 32) {
      const reader = readerOf(this.file.read(at, Math.min(length, most)));
      try {
        const header = this.library.parquetHeader(reader);
        return { header, start: at + reader.offset };
      } catch (error) {
        if (length >= most) throw error;
      }
    }
  }

  /** Counts a page in place of the column's last one, and refuses it before it is unpacked if it is too large. */
  #reserve(name: string, isDictionary: boolean, bytes: number): void {
    const key = `${isDictionary} ${name}`;
    this.#allOpenBytes += bytes - (this.#openBytes.get(key) ?? 0);
    this.#openBytes.set(key, bytes);
    const room = SHARE_OF_MEMORY * availableMemory();
    if (bytes <= MOST_PAGE_BYTES && this.#allOpenBytes <= room) return;
    const cause =
      bytes > MOST_PAGE_BYTES
        ? `a page of column ${quoted(name)} unpacks to ${byteSize(bytes)}, and the limit is ${byteSize(MOST_PAGE_BYTES)}`
        : `a page of each column together unpack to more than ${byteSize(room)}`;
    throw new InputError(`${this.file.source} is too large: ${cause}. Write it with smaller row groups.`);
  }

  #unpacked(stored: Uint8Array, header: PageHeader, { codec }: ColumnMetaData): Uint8Array {
    if (header.crc !== undefined && header.crc >>> 0 !== crc32(stored))
      throw new Error('a page does not match its checksum');
    const { data_page_header_v2: second, uncompressed_page_size: length } = header;
    // The second kind of page leaves its levels, which mark the nulls, uncompressed.
    const levels = second ? second.repetition_levels_byte_length + second.definition_levels_byte_length : 0;
    if (codec === 'UNCOMPRESSED' || second?.is_compressed === false || levels === length)
      return stored.slice();
    const values = this.library.decompressPage(
      stored.subarray(levels),
      length - levels,
      codec,
      this.compressors,
    );
    return levels === 0 ? values : Buffer.concat([stored.subarray(0, levels), values]);
  }

  /** Nulls, dictionary indices and booleans come in runs. One damaged length could ask for billions of values. */
  #checkRuns(bytes: Uint8Array, header: PageHeader, count: number, hasNulls: boolean): void {
    const { data_page_header: first, data_page_header_v2: second } = header;
    const reader = readerOf(bytes);
    const walk = (width: number, end: number): void => {
      for (let seen = 0; seen < count && reader.offset < end; ) {
        const run = this.library.readVarInt(reader) >>> 0;
        const length = run & 1 ? 8 * (run >>> 1) : run >>> 1;
        if (length > count + MOST_PADDING) throw new Error('a run is longer than its page');
        reader.offset += run & 1 ? (length * width) / 8 : Math.ceil(width / 8);
        seen += length;
      }
      reader.offset = end;
    };
    const walkSized = (): void => {
      reader.offset += 4;
      walk(1, reader.offset + reader.view.getUint32(reader.offset - 4, true));
    };
    if (second) {
      if (!(second.num_nulls >= 0)) throw new Error('a page has a negative count');
      reader.offset = second.repetition_levels_byte_length;
      walk(1, reader.offset + second.definition_levels_byte_length);
    } else if (hasNulls) walkSized();
    const encoding = (first ?? second)?.encoding;
    if (encoding === 'RLE') walkSized();
    else if (encoding?.endsWith('_DICTIONARY')) walk(bytes[reader.offset++], bytes.length);
  }
}
