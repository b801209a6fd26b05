import { crc32 } from 'node:zlib';
import type { Examples } from '../data/table.js';
import { rowOf, rowsOf } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Notice } from '../preprocessing/tables.js';
import type { StreamPosition } from '../results/snapshot.js';
import { counted } from '../text.js';
import type { RowStream } from './chunks.js';

export const STREAM_START: StreamPosition = { rows: 0, checksum: 0 };

export function positionAfter({ rows, checksum, head }: StreamPosition, chunk: Examples): StreamPosition {
  const after = {
    rows: rows + chunk.inputs.rows,
    checksum: checksumOf(chunk, 0, chunk.inputs.rows, checksum),
  };
  return { ...after, head: head ?? after };
}

/**
 * The chunks that a resumed run has yet to learn. A stream that begins as the first did is the same one again, and the
 * rows already learnt are passed over. Any other is taken to go on from there, if `mayBeNew` allows it.
 */
export async function* chunksAfter(
  position: StreamPosition,
  chunks: AsyncIterable<Examples>,
  { head: { source }, mayBeNew }: RowStream,
  notice: Notice,
): AsyncIterable<Examples> {
  const learnt = counted(position.rows, 'row');
  const changed = new InputError(
    `${source} no longer begins with the ${learnt} that the run has learnt. Restore it, or train again.`,
  );
  let [passed, checksum] = [0, 0];
  for await (const chunk of chunks) {
    const { rows } = chunk.inputs;
    if (passed === 0 && position.head) {
      const isSame =
        rows >= position.head.rows && checksumOf(chunk, 0, position.head.rows, 0) === position.head.checksum;
      if (!isSame && !mayBeNew) throw changed;
      notice(
        isSame
          ? `Passing over the ${learnt} already learnt.`
          : `${source} has new rows, which follow the ${learnt} already learnt.`,
      );
      if (!isSame) [passed, checksum] = [position.rows, position.checksum];
    }
    const known = Math.min(rows, position.rows - passed);
    passed += known;
    checksum = checksumOf(chunk, 0, known, checksum);
    if (passed === position.rows && checksum !== position.checksum) throw changed;
    if (known < rows)
      yield { inputs: rowsOf(chunk.inputs, known, rows), targets: rowsOf(chunk.targets, known, rows) };
  }
  if (passed < position.rows) throw changed;
}

/** Row by row, so that it does not depend on where the chunks were cut. */
function checksumOf({ inputs, targets }: Examples, top: number, end: number, before: number): number {
  let checksum = before;
  for (let row = top; row < end; row++)
    checksum = crc32(rowOf(targets, row), crc32(rowOf(inputs, row), checksum));
  return checksum;
}
