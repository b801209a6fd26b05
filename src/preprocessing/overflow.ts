import { firstRows } from '../data/first-rows.js';
import { type Frame, featureName, pixelName, placeOf } from '../data/frame.js';
import type { InputTable, Table } from '../data/table.js';
import { InputError } from '../errors.js';
import { type Architecture, widthOf } from '../model/architecture.js';
import { quoted } from '../text.js';
import type { Selection } from './column-profile.js';

/** Squares of numbers up to this size can still be summed. */
const LARGEST = 1e150;
/**
 * An input may be this many standard deviations out. Beyond that, its square leaves too few digits of the other rows
 * in a sum.
 */
const FARTHEST = 1e6;

export const isTooLarge = (value: number): boolean => Math.abs(value) > LARGEST;

export function tooLargeToSquare(place: string, name: string, value: number): InputError {
  return new InputError(
    `${place}: ${quoted(name)} is ${value}, which is too large to square. Correct it, or use other units.`,
  );
}

interface Cell {
  readonly row: number;
  readonly name: string;
  readonly value: number;
}

/**
 * A stream's rows, up to the first with a number too large to square, which is then refused as bad input. It must
 * not reach the running sums, since nothing could take it out of them again.
 */
export async function* untilOverflow(frames: AsyncIterable<Frame> | Iterable<Frame>): AsyncGenerator<Frame> {
  for await (const frame of frames) {
    const [cell] = [
      ...firstInTable(frame, (column) => frame.fields[column].name),
      ...firstInTable(frame.pixels, pixelName),
      ...firstInFeatures(frame),
    ].sort((a, b) => a.row - b.row);
    if (cell?.row !== 0) yield cell ? firstRows(frame, cell.row) : frame;
    if (cell) throw tooLargeToSquare(placeOf(frame, cell.row), cell.name, cell.value);
  }
}

/** The first of the `inputs` that is far outside the agreed scale, which matters only if the units have no bound. */
export function firstOutOfScale(
  { input: { columns, shift, scale }, hidden }: Architecture,
  { frame, rows }: Selection,
  inputs: InputTable,
): { row: number; refusal: InputError } | undefined {
  if (hidden && hidden.activation !== 'relu' && hidden.activation !== 'conv') return undefined;
  for (let row = 0, cell = 0; row < inputs.rows; row++) {
    let input = 0;
    for (const column of columns) {
      const value = inputs.values[cell++];
      if (Math.abs(value - shift[input]) > FARTHEST * scale[input]) {
        const refusal = new InputError(
          `${placeOf(frame, rows[row])}: ${quoted(column.name)} is ${value}, too far from the first rows for ` +
            (hidden
              ? `--activation ${hidden.activation}. Correct it, or use sigmoid.`
              : 'a linear model. Correct it, or use a hidden layer.'),
        );
        return { row, refusal };
      }
      input += widthOf(column);
    }
  }
  return undefined;
}

function firstInTable(table: Table | undefined, nameOf: (column: number) => string): Cell[] {
  const at = table?.values.findIndex(isTooLarge) ?? -1;
  if (!table || at < 0) return [];
  return [{ row: Math.floor(at / table.columns), name: nameOf(at % table.columns), value: table.values[at] }];
}

function firstInFeatures({ features }: Frame): Cell[] {
  const at = features?.values.findIndex(isTooLarge) ?? -1;
  if (!features || at < 0) return [];
  const row = features.offsets.findIndex((offset) => offset > at) - 1;
  return [{ row, name: featureName(features.indices[at]), value: features.values[at] }];
}
