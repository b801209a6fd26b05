// How a resumed run finds its place in a stream, which may be the same one again or only the rest of it.

import { resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { sourceName } from '../files/byte-stream.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import type { Notice } from '../preprocessing/tables.js';
import type { RowsSeen, StreamPosition } from '../results/snapshot.js';
import { counted } from '../text.js';

/** A stream is known again by this many first rows. */
const HEAD_ROWS = 32;
const NONE: RowsSeen = { rows: 0, checksum: 0, headChecksum: 0 };

/** Some rows of a stream. Checksums go row by row, so that they do not depend on where the pieces were cut. */
export interface Piece {
  readonly rows: number;
  /** The values by which a row is known. They are valid until the next call. */
  valuesOf(row: number): readonly NodeJS.ArrayBufferView[];
}

/** The rows of a piece from `top` on are still to be learnt. */
export type Unlearnt<Own> = readonly [piece: Own, top: number];

export interface StreamRest<Own> {
  readonly position: StreamPosition;
  readonly pieces: AsyncIterable<Unlearnt<Own>>;
  readonly isEmpty?: boolean;
}

export function positionAfter(position: StreamPosition, piece: Piece, row: number): StreamPosition {
  const values = piece.valuesOf(row);
  const { all, latest, file } = position;
  return { all: seenAfter(all, values), latest: latest && seenAfter(latest, values), file };
}

/** The whole of a stream, for a run that has learnt none of it. */
export function fromStart<Own>(pieces: AsyncIterable<Own>, source?: Source): StreamRest<Own> {
  return { position: { all: NONE, file: fileOf(source) }, pieces: endToEnd([], pieces) };
}

/**
 * Reads up to the first row that the run has yet to learn. A stream that begins as an earlier one did is that one
 * again, and its learnt rows are passed over. Any other holds only new rows, unless it is the file that was being read.
 */
export async function restAfter<Own extends Piece>(
  saved: StreamPosition | undefined,
  pieces: AsyncIterable<Own>,
  source: Source,
  notice: Notice,
): Promise<StreamRest<Own>> {
  if (!saved?.all.rows) return fromStart(pieces, source);
  const { all, latest } = saved;
  const file = fileOf(source);
  const name = typeof source === 'string' ? sourceName(source) : 'The data';
  const changed = ({ rows }: RowsSeen): InputError =>
    new InputError(
      `${name} no longer begins with the ${counted(rows, 'row')} that the run has learnt. Restore it, or train again.`,
    );

  const iterator = pieces[Symbol.asyncIterator]();
  let read: Own[] = [];
  let [seen, top] = [NONE, 0];
  /** Whether there is a next row, which is then row `top` of the last piece read. */
  const hasRow = async (): Promise<boolean> => {
    while (top === (read.at(-1)?.rows ?? 0)) {
      const next = await iterator.next();
      if (next.done) return false;
      [read, top] = [seen.rows > HEAD_ROWS ? [next.value] : [...read, next.value], 0];
    }
    return true;
  };
  const passTo = async (rows: number): Promise<void> => {
    while (seen.rows < rows && (await hasRow())) {
      const piece = read[read.length - 1];
      while (seen.rows < rows && top < piece.rows) seen = seenAfter(seen, piece.valuesOf(top++));
    }
  };
  const rest = { [Symbol.asyncIterator]: () => iterator };

  // The latest source has fewer rows than all of them, so it comes first.
  for (const known of latest?.rows ? [latest, all] : [all]) {
    await passTo(Math.min(known.rows, HEAD_ROWS));
    if (seen.headChecksum !== known.headChecksum) continue;
    notice(`Passing over the ${counted(known.rows, 'row')} already learnt.`);
    await passTo(known.rows);
    if (seen.rows < known.rows || seen.checksum !== known.checksum) throw changed(known);
    const isEmpty = !(await hasRow());
    const first: Unlearnt<Own>[] = isEmpty ? [] : [[read[read.length - 1], top]];
    return { position: { all, latest, file }, pieces: endToEnd(first, rest), isEmpty };
  }
  if (file !== undefined && file === saved.file && latest?.rows !== 0) throw changed(latest ?? all);
  notice(`${name} has new rows, which follow the ${counted(all.rows, 'row')} already learnt.`);
  const first = read.map((piece) => [piece, 0] as const);
  return { position: { all, latest: NONE, file }, pieces: endToEnd(first, rest) };
}

function seenAfter(seen: RowsSeen, values: readonly NodeJS.ArrayBufferView[]): RowsSeen {
  let { checksum } = seen;
  // Given no bytes, crc32 may forget the sum so far.
  for (const part of values) if (part.byteLength > 0) checksum = crc32(part, checksum);
  return {
    rows: seen.rows + 1,
    checksum,
    headChecksum: seen.rows < HEAD_ROWS ? checksum : seen.headChecksum,
  };
}

function fileOf(source?: Source): string | undefined {
  return typeof source === 'string' && source !== STANDARD_INPUT ? resolve(source) : undefined;
}

async function* endToEnd<Own>(
  first: Unlearnt<Own>[],
  rest: AsyncIterable<Own>,
): AsyncIterable<Unlearnt<Own>> {
  yield* first;
  for await (const piece of rest) yield [piece, 0];
}
