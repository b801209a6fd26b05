import { InputError } from '../../errors.js';

const EXPORT = 'Save its table as CSV or Parquet';

/** Formats that are not read, by how their bytes begin, with what to do about each. */
const SIGNATURES: readonly (readonly [start: string, what: string, fix: string])[] = [
  ['BZh', 'compressed with bzip2', 'Unpack it with bunzip2; only gzip is read'],
  ['\xfd7zX', 'compressed with xz', 'Unpack it with unxz; only gzip is read'],
  ['\x28\xb5\x2f\xfd', 'compressed with Zstandard', 'Unpack it with unzstd; only gzip is read'],
  ['7z\xbc\xaf', 'a 7z archive', 'Unpack it'],
  [
    '\xd0\xcf\x11\xe0',
    'an .xls workbook, or one with a password',
    'Save it as .xlsx with no password, or as CSV',
  ],
  ['ARROW1\0', 'an Arrow file', EXPORT],
  ['\x89HDF', 'an HDF5 file', EXPORT],
  ['SQLite format 3\0', 'an SQLite database', EXPORT],
];
const TAR_MARK_AT = 257;

export function refuseOtherFormats(source: string, start: Buffer): void {
  const text = start.toString('latin1', 0, 2 * TAR_MARK_AT);
  const known = SIGNATURES.find(([signature]) => text.startsWith(signature));
  if (known) throw new InputError(`${source} is ${known[1]}. ${known[2]}.`);
  if (text.startsWith('\0ustar', TAR_MARK_AT - 1))
    throw new InputError(`${source} is a tar archive. Unpack it, and give the file inside.`);
}
