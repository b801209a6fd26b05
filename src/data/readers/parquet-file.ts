import { closeSync, openSync, readSync } from 'node:fs';
import type { FileMetaData } from 'hyparquet';
import { briefMessageOf, InputError } from '../../errors.js';
import { type ByteStream, sourceName, storedSize } from '../../files/byte-stream.js';
import { unreadable } from '../../files/failures.js';
import { counted } from '../../text.js';
import { checkSize } from '../limits.js';
import { isParquetFile } from './signatures.js';

/** Rows are numbered in 32 bits, even in passes. */
const MOST_ROWS = 2 ** 31 - 1;
/** No real table packs so tightly, so a file that claims to must be small enough to hold. */
const MOST_CELLS_PER_BYTE = 1000;

/** The bytes of a Parquet file, which can be read in any order. */
export class ParquetFile {
  private constructor(
    readonly source: string,
    readonly size: number,
    private readonly content: Buffer | number,
  ) {}

  static stored(path: string): ParquetFile {
    try {
      return new ParquetFile(path, storedSize(path), openSync(path, 'r'));
    } catch (error) {
      throw unreadable(path, error);
    }
  }

  /** The footer comes last, so a pipe or a gzipped file has to be held. */
  static async open(path: string, bytes: ByteStream): Promise<ParquetFile> {
    if (isParquetFile(path)) return ParquetFile.stored(path);
    const source = sourceName(path);
    const content = await bytes.whole(source, 'Give it as a file that is not gzipped');
    return new ParquetFile(source, content.length, content);
  }

  /** Reads into `room` if the bytes fit there, and otherwise into a new array. */
  read(start: number, length: number, room?: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
    if (!(start >= 0 && length >= 0 && start + length <= this.size))
      throw new Error('it points past its own end');
    const bytes = room && length <= room.length ? room.subarray(0, length) : new Uint8Array(length);
    const { content } = this;
    const count =
      typeof content === 'number'
        ? readSync(content, bytes, 0, length, start)
        : content.copy(bytes, 0, start, start + length);
    if (count < length) throw new Error('it ends early');
    return bytes;
  }

  /** Reads the footer, and refuses counts that are impossible or past the limits. */
  async footer(): Promise<{ metadata: FileMetaData; rows: number; cells: number }> {
    const { parquetMetadataAsync } = await import('hyparquet/src/metadata.js');
    const { source, size } = this;
    if (Buffer.from(this.read(size - 4, 4)).toString('latin1') !== 'PAR1')
      throw new InputError(
        `${source} is cut short: it lacks the footer of a Parquet file. Fetch it again, or write it again.`,
      );
    try {
      const slice = (start: number, end = size): ArrayBuffer => this.read(start, end - start).buffer;
      const metadata = await parquetMetadataAsync({ byteLength: size, slice }, { geoparquet: false });
      const counts = metadata.row_groups.map(({ num_rows }) => Number(num_rows));
      const rows = counts.reduce((sum, count) => sum + count, 0);
      const cells = rows * (metadata.schema[0].num_children ?? 0);
      if (
        !counts.every((count) => Number.isInteger(count) && count >= 0) ||
        rows !== Number(metadata.num_rows)
      )
        throw new Error(`its row groups do not add up to its ${counted(Number(metadata.num_rows), 'row')}`);
      if (rows > MOST_ROWS || cells > MOST_CELLS_PER_BYTE * size) checkSize(source, rows, cells);
      return { metadata, rows, cells };
    } catch (error) {
      throw this.damaged('its footer', error);
    }
  }

  /** Explains an error that arose in reading `part`, unless it already is an explanation. */
  damaged(part: string, error: unknown): InputError {
    if (error instanceof InputError) return error;
    return new InputError(
      `${this.source} is damaged: ${part} cannot be read (${briefMessageOf(error)}). Fetch it again, or write it again.`,
      { cause: error },
    );
  }

  close(): void {
    if (typeof this.content === 'number') closeSync(this.content);
  }
}
