import { norm, sequence } from '../arrays.js';
import type { Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import { meanOf } from '../statistics.js';
import type { OutputLayer } from './architecture.js';
import { unitFor } from './units.js';

/** Classes have `accuracy` and `auc`; numbers have `rmse` and `r2`. `auc` and `r2` are means over the outputs. */
export interface Scores {
  accuracy?: number;
  /** 1 − accuracy, where the columns are split. */
  error?: number;
  auc?: number;
  rmse?: number;
  r2?: number;
}

/** A model's outputs, in the targets' units, beside the truth. Row i of `targets` belongs to their row `rows[i]`. */
export interface TestAnswers {
  readonly targets: Table;
  readonly outputs: Float64Array;
  readonly rows?: Int32Array;
  readonly inputs?: Table;
}

/** The class that the outputs at `start` choose. */
export function chosenClass(outputs: Float64Array, start: number, count: number): number {
  if (count === 1) return Number(outputs[start] > 0);
  let best = 0;
  for (let m = 1; m < count; m++) if (outputs[start + m] > outputs[start + best]) best = m;
  return best;
}

/** Each class's probability, from a row's log-odds. */
export function probabilitiesOf(outputs: readonly number[]): number[] {
  const odds = outputs.length === 1 ? [0, outputs[0]] : outputs;
  const largest = Math.max(...odds);
  const weights = odds.map((value) => Math.exp(value - largest));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** What errors are divided by before they are squared: 1, unless the targets are extremely small or large. */
export function errorUnit({ scale }: OutputLayer): number {
  return unitFor(Math.max(...scale));
}

/** Wrong answers, or squared error in `errorUnit`, summed over the rows from `firstRow` on. */
export function summedLoss(output: OutputLayer, { values }: Table, firstRow: number, outputs: Block): number {
  const { classes, shift, scale } = output;
  const { numbers } = outputs.memory;
  const count = scale.length;
  const unit = errorUnit(output);
  let loss = 0;
  for (let row = firstRow, at = outputs.start; row < firstRow + outputs.rows; row++, at += outputs.rowStep) {
    if (classes) {
      loss += Number(Number.isNaN(numbers[at]) || chosenClass(numbers, at, count) !== values[row]);
      continue;
    }
    for (let m = 0; m < count; m++) {
      const error = (numbers[at + m] * scale[m] + shift[m] - values[row * count + m]) / unit;
      loss += error * error;
    }
  }
  return loss;
}

export function scoresFromLoss(output: OutputLayer, loss: number, rows: number): Scores {
  return output.classes
    ? { accuracy: (rows - loss) / rows }
    : { rmse: Math.sqrt(loss / (rows * output.scale.length)) * errorUnit(output) };
}

/** The error rate, or the RMSE. */
export function errorOf(scores?: Scores): number | undefined {
  return scores?.accuracy === undefined ? scores?.rmse : 1 - scores.accuracy;
}

/** output · scale + shift, in place. */
export function inTargetUnits({ shift, scale }: OutputLayer, outputs: Float64Array): Float64Array {
  for (let i = 0; i < outputs.length; i++)
    outputs[i] = outputs[i] * scale[i % scale.length] + shift[i % scale.length];
  return outputs;
}

/** Every score of `outputs`, which are in the targets' units. Row i of `targets` belongs to their row `rows[i]`. */
export function scoresOf(
  output: OutputLayer,
  targets: Table,
  outputs: Float64Array,
  rows = sequence(targets.rows),
): Scores {
  const width = output.scale.length;
  const column = (m: number): Float64Array =>
    new Float64Array(rows.length).map((_, i) => outputs[rows[i] * width + m]);
  if (output.classes) {
    const isRight = (row: number, i: number): boolean =>
      !Number.isNaN(outputs[row * width]) && chosenClass(outputs, row * width, width) === targets.values[i];
    const accuracy = rows.filter(isRight).length / rows.length;
    const auc = definedMean(
      Array.from({ length: width }, (_, m) => areaUnderCurve(column(m), targets, width === 1 ? 1 : m)),
    );
    return auc === undefined ? { accuracy } : { accuracy, auc };
  }
  const fits = Array.from({ length: width }, (_, m) => {
    const unit = unitFor(output.scale[m]);
    const actual = new Float64Array(rows.length).map((_, i) => targets.values[i * width + m] / unit);
    const predicted = column(m).map((value) => value / unit);
    const mean = actual.reduce((sum, value) => sum + value) / actual.length;
    return {
      weight: (unit / errorUnit(output)) ** 2,
      error: norm(predicted, actual) ** 2,
      spread: actual.reduce((sum, value) => sum + (value - mean) ** 2, 0),
    };
  });
  const rmse =
    Math.sqrt(fits.reduce((sum, { error, weight }) => sum + error * weight, 0) / (rows.length * width)) *
    errorUnit(output);
  const r2 = definedMean(fits.map(({ error, spread }) => 1 - error / spread));
  return r2 === undefined ? { rmse } : { rmse, r2 };
}

/** The chance that a row of the class outscores a row of another, with ties counting half. */
function areaUnderCurve(scores: Float64Array, { values }: Table, label: number): number {
  const members = scores.filter((_, i) => values[i] === label).sort();
  const others = scores.filter((_, i) => values[i] !== label).sort();
  let [wins, below, notAbove] = [0, 0, 0];
  for (const score of members) {
    while (others[below] < score) below++;
    while (others[notAbove] <= score) notAbove++;
    wins += (below + notAbove) / 2;
  }
  return wins / (members.length * others.length);
}

/** Averages the values that are finite. */
function definedMean(values: readonly number[]): number | undefined {
  const finite = values.filter(Number.isFinite);
  return finite.length > 0 ? meanOf(finite) : undefined;
}
