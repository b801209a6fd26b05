import { relative, sequence } from '../arrays.js';
import type { InputTable, Table } from '../data/table.js';
import { meanOf } from '../statistics.js';
import type { OutputLayer } from './architecture.js';
import { logLossOf, temperatureOf } from './probabilities.js';
import { unitFor } from './units.js';

/** Of the class's `rows`, `recall` were found. Of the rows said to be of it, `precision` were. A share of no rows is 0. */
export interface ClassScores {
  readonly precision: number;
  readonly recall: number;
  readonly rows: number;
}

/** A target that is constant has no `r2`. */
export interface TargetScores {
  readonly rmse: number;
  readonly r2?: number;
}

/** Classes have `accuracy` and `auc`; numbers have `rmse` and `r2`. `auc` and `r2` are means over the outputs. */
export interface Scores {
  accuracy?: number;
  /** 1 − accuracy, where the columns are split. */
  error?: number;
  auc?: number;
  /** The mean of −log p(the row's class), if the model gives probabilities. Rows of a class that it lacks are left out. */
  logLoss?: number;
  rmse?: number;
  r2?: number;
  perClass?: Record<string, ClassScores>;
  perTarget?: Record<string, TargetScores>;
}

/** A model's outputs, in the targets' units, beside the truth. Row i of `targets` belongs to their row `rows[i]`. */
export interface TestAnswers {
  readonly targets: Table;
  readonly outputs: Float64Array;
  readonly rows?: Int32Array;
  readonly inputs?: InputTable;
}

/** The class that the outputs at `start` choose. */
export function chosenClass(outputs: Float64Array, start: number, count: number): number {
  if (count === 1) return Number(outputs[start] > 0);
  let best = 0;
  for (let m = 1; m < count; m++) if (outputs[start + m] > outputs[start + best]) best = m;
  return best;
}

/** What errors are divided by before they are squared: 1, unless the targets are extremely small or large. */
export function errorUnit({ scale }: OutputLayer): number {
  return unitFor(Math.max(...scale));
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
  rows?: Int32Array,
): Scores {
  const running = new RunningScores(output);
  running.add(targets, outputs, rows);
  return running.scores;
}

/** The scores of rows that come in chunks. Only AUC keeps anything of each row, since it ranks their outputs. */
export class RunningScores {
  rows = 0;
  readonly #output: OutputLayer;
  /** For each class: the rows that are of it, that are said to be, and that are both. */
  readonly #counts: { actual: number; predicted: number; right: number }[];
  #logLoss = 0;
  /** For each output: its values on the rows of its class, and on the others. */
  readonly #ranked: { members: Float64Array[]; others: Float64Array[] }[];
  /** For each target: its mean, and the summed squares about that and about the outputs. */
  readonly #fits: { unit: number; mean: number; spread: number; error: number }[];

  constructor(output: OutputLayer) {
    this.#output = output;
    this.#counts = (output.classes ?? []).map(() => ({ actual: 0, predicted: 0, right: 0 }));
    this.#ranked = Array.from(output.scale, () => ({ members: [], others: [] }));
    this.#fits = Array.from(output.scale, (scale) => ({
      unit: unitFor(scale),
      mean: 0,
      spread: 0,
      error: 0,
    }));
  }

  /** Takes what `scoresOf` does. */
  add(targets: Table, outputs: Float64Array, rows = sequence(targets.rows)): void {
    if (this.#output.classes) this.#addClasses(targets, outputs, rows);
    else this.#addNumbers(targets, outputs, rows);
    this.rows += rows.length;
  }

  get scores(): Scores {
    const { classes } = this.#output;
    return classes ? this.#classScores(classes) : this.#numberScores();
  }

  #classScores(classes: readonly string[]): Scores {
    const total = (key: 'actual' | 'right'): number => this.#counts.reduce((sum, own) => sum + own[key], 0);
    const auc = definedMean(
      this.#ranked.map(({ members, others }) => areaUnderCurve(sorted(members), sorted(others))),
    );
    const perClass = this.#counts.map(({ actual, predicted, right }, label): [string, ClassScores] => [
      classes[label],
      { precision: relative(right, predicted), recall: relative(right, actual), rows: actual },
    ]);
    return {
      accuracy: total('right') / this.rows,
      ...(auc !== undefined && { auc }),
      ...(temperatureOf(this.#output) && { logLoss: this.#logLoss / total('actual') }),
      perClass: Object.fromEntries(perClass),
    };
  }

  #numberScores(): Scores {
    const common = errorUnit(this.#output);
    const squares = this.#fits.reduce((sum, { error, unit }) => sum + error * (unit / common) ** 2, 0);
    const rmse = Math.sqrt(squares / (this.rows * this.#fits.length)) * common;
    const shares = this.#fits.map(({ error, spread }) => 1 - error / spread);
    const r2 = definedMean(shares);
    const perTarget = this.#fits.map(({ error, unit }, m): [string, TargetScores] => [
      this.#output.targets[m],
      { rmse: Math.sqrt(error / this.rows) * unit, ...(Number.isFinite(shares[m]) && { r2: shares[m] }) },
    ]);
    return { rmse, ...(r2 !== undefined && { r2 }), perTarget: Object.fromEntries(perTarget) };
  }

  #addClasses({ values }: Table, outputs: Float64Array, rows: Int32Array): void {
    const width = this.#ranked.length;
    const temperature = temperatureOf(this.#output);
    const counts = this.#counts;
    for (let i = 0; i < rows.length; i++) {
      const at = rows[i] * width;
      const label = values[i];
      const chosen = Number.isNaN(outputs[at]) ? Number.NaN : chosenClass(outputs, at, width);
      if (chosen >= 0) counts[chosen].predicted++;
      // A label that training never saw is NaN.
      if (!(label >= 0)) continue;
      counts[label].actual++;
      if (chosen === label) counts[label].right++;
      if (temperature) this.#logLoss += logLossOf(outputs, at, width, label, temperature);
    }
    this.#ranked.forEach(({ members, others }, m) => {
      const label = width === 1 ? 1 : m;
      const both = new Float64Array(rows.length);
      let [front, back] = [0, rows.length];
      for (let i = 0; i < rows.length; i++)
        both[values[i] === label ? front++ : --back] = outputs[rows[i] * width + m];
      members.push(both.subarray(0, front));
      others.push(both.subarray(front));
    });
  }

  /** Chunks merge by Chan's formula. */
  #addNumbers({ values }: Table, outputs: Float64Array, rows: Int32Array): void {
    const width = this.#fits.length;
    const share = rows.length / (this.rows + rows.length);
    this.#fits.forEach((fit, m) => {
      let [mean, spread, error] = [0, 0, 0];
      for (let i = 0; i < rows.length; i++) mean += values[i * width + m] / fit.unit;
      mean /= rows.length;
      for (let i = 0; i < rows.length; i++) {
        const actual = values[i * width + m] / fit.unit;
        spread += (actual - mean) ** 2;
        error += (outputs[rows[i] * width + m] / fit.unit - actual) ** 2;
      }
      const gap = mean - fit.mean;
      fit.spread += spread + gap * this.rows * share * gap;
      fit.mean += gap * share;
      // Going by way of the length keeps the last bit of the scores that runs have saved.
      fit.error += Math.sqrt(error) ** 2;
    });
  }
}

function sorted(parts: readonly Float64Array[]): Float64Array {
  if (parts.length === 1) return parts[0].sort();
  // Shared memory would be copied once more to be sorted.
  const whole = new Float64Array(parts.reduce((sum, part) => sum + part.length, 0));
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole.sort();
}

/** The chance that a row of the class outscores a row of another, with ties counting half. Both are sorted. */
function areaUnderCurve(members: Float64Array, others: Float64Array): number {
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
