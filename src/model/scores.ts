import type { Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { OutputLayer } from './architecture.js';

/** Classes have `accuracy`; numbers have `rmse`. */
export interface Scores {
  accuracy?: number;
  rmse?: number;
}

/** The class that the outputs at `start` choose. */
export function chosenClass(outputs: Float64Array, start: number, count: number): number {
  if (count === 1) return Number(outputs[start] > 0);
  let best = 0;
  for (let m = 1; m < count; m++) if (outputs[start + m] > outputs[start + best]) best = m;
  return best;
}

/** Wrong answers, or squared error in the targets' own units, summed over the rows from `firstRow` on. */
export function summedLoss(output: OutputLayer, { values }: Table, firstRow: number, outputs: Block): number {
  const { classes, shift, scale } = output;
  const { numbers } = outputs.memory;
  const count = scale.length;
  let loss = 0;
  for (let row = firstRow, at = outputs.start; row < firstRow + outputs.rows; row++, at += outputs.rowStep) {
    if (classes) {
      loss += Number(Number.isNaN(numbers[at]) || chosenClass(numbers, at, count) !== values[row]);
      continue;
    }
    for (let m = 0; m < count; m++) {
      const error = numbers[at + m] * scale[m] + shift[m] - values[row * count + m];
      loss += error * error;
    }
  }
  return loss;
}

export function scoresFromLoss(output: OutputLayer, loss: number, rows: number): Scores {
  return output.classes
    ? { accuracy: (rows - loss) / rows }
    : { rmse: Math.sqrt(loss / (rows * output.scale.length)) };
}
