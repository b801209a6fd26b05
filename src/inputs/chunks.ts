import { firstRows } from '../data/first-rows.js';
import type { Frame, ReadOptions } from '../data/frame.js';
import { joinFrames } from '../data/readers/frame-joiner.js';
import { openStream } from '../data/readers/read.js';
import { frameOf, type Source } from '../data/source.js';
import { arraysOf, type Examples, endToEnd, rowOf, rowsOf } from '../data/table.js';
import type { Architecture } from '../model/architecture.js';
import { alignedWith } from '../preprocessing/for-model.js';
import { firstOutOfScale, untilOverflow } from '../preprocessing/overflow.js';
import { labelledRows, type Notice } from '../preprocessing/tables.js';
import { withoutTotals } from '../preprocessing/totals.js';
import { examplesOf } from './examples.js';
import { firstOfUnknownClass } from './new-rows.js';
import type { Piece, StreamRest } from './stream-position.js';

export type RowChunk = Examples & Piece;

/** A source's rows in order, with the first few known beforehand. */
export interface RowStream {
  /** A fixed number of rows, so that what is agreed does not depend on how the bytes arrived. */
  readonly head: Frame;
  /** From the very first row. */
  readonly frames: AsyncIterable<Frame> | Iterable<Frame>;
  /** For a resumed run, in place of `frames`: the chunks that it has yet to learn. */
  readonly rest?: StreamRest<RowChunk>;
  close(): Promise<void>;
}

export async function openRows(source: Source, options: ReadOptions, headRows: number): Promise<RowStream> {
  if (typeof source !== 'string') {
    const frame = await frameOf(source, options);
    return { head: firstRows(frame, headRows), frames: untilOverflow([frame]), close: async () => {} };
  }
  const stream = await openStream(source, options);
  const rest = untilOverflow(stream.frames);
  const first: Frame[] = [];
  for (let rows = 0; rows < headRows; rows += first[first.length - 1].rows) {
    const next = await rest.next();
    if (next.done) break;
    first.push(next.value);
  }
  async function* frames(): AsyncIterable<Frame> {
    yield* first;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { head: firstRows(joinFrames(first), headRows), frames: frames(), close: stream.close };
}

/** The labelled rows, `size` at a time. Those before a bad row still come, and then its error. */
export async function* chunksOf(
  { frames }: RowStream,
  schema: Architecture,
  size: number,
  notice: Notice,
): AsyncIterable<RowChunk> {
  let waiting: Examples[] = [];
  let count = 0;
  function* flush(least: number): Iterable<RowChunk> {
    if (count < least) return;
    const all = {
      inputs: endToEnd(waiting.map(({ inputs }) => inputs)),
      targets: endToEnd(waiting.map(({ targets }) => targets)),
    };
    let top = 0;
    for (; count - top >= least; top = Math.min(count, top + size))
      yield slice(all, top, Math.min(count, top + size));
    [waiting, count] = [[slice(all, top, count)], count - top];
  }

  try {
    for await (const frame of frames) {
      const labelled = labelledRows(alignedWith(schema, frame), schema.output.targets);
      if (labelled.rows.length < frame.rows)
        notice(`${frame.source}: rows with no value for the target are left out.`);
      const selection = withoutTotals(labelled, schema.output.targets, notice);
      const examples = examplesOf(schema, [selection], notice);
      const [bad] = [
        firstOfUnknownClass(schema, selection, examples),
        firstOutOfScale(schema, selection, examples.inputs),
      ]
        .filter((found) => found !== undefined)
        .sort((a, b) => a.row - b.row);
      const rows = bad?.row ?? selection.rows.length;
      waiting.push(slice(examples, 0, rows));
      count += rows;
      yield* flush(size);
      if (bad) throw bad.refusal;
    }
  } catch (error) {
    yield* flush(1);
    throw error;
  }
  yield* flush(1);
}

export function slice(examples: Examples, top: number, end: number): RowChunk {
  const [inputs, targets] = [rowsOf(examples.inputs, top, end), rowsOf(examples.targets, top, end)];
  return {
    inputs,
    targets,
    rows: end - top,
    valuesOf: (row) => [...arraysOf(inputs, row), rowOf(targets, row)],
  };
}
