import { rowsOfNode, type Shards } from '../data/partition.js';
import type { Table } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Column, InputLayer, OutputLayer } from '../model/architecture.js';
import { unitFor } from '../model/units.js';
import { listed, quoted } from '../text.js';
import { ALONE } from './collective.js';

/** Float64 has no room to scale numbers beyond these sizes. */
const [LEAST_SIZE, MOST_SIZE] = [1e-290, 1e290];
/** An input divided by this adds nothing to any sum. */
const NO_WEIGHT = 2 ** 900;

/** For each column, what a node tells the network of its numbers. Summaries of nodes merge into the network's. */
export class Summary {
  static readonly BYTES_PER_COLUMN = 5 * 8;
  readonly count: Float64Array;
  readonly mean: Float64Array;
  /** Summed squares about the mean, of the values divided by `unitFor(reach)`. */
  readonly squares: Float64Array;
  /** The largest absolute value. */
  readonly reach: Float64Array;
  /** Values other than 0 and 1. */
  readonly others: Float64Array;

  constructor(columns: number) {
    [this.count, this.mean, this.squares, this.reach, this.others] = Array.from(
      { length: 5 },
      () => new Float64Array(columns),
    );
  }

  static of({ values, columns }: Table, rows: Int32Array): Summary {
    const summary = new Summary(columns);
    const { count, mean, squares, reach, others } = summary;
    // Up to these sizes a value changes no reach and needs no unit, so `add` comes to the lines below.
    const plain = new Float64Array(columns).fill(-1);
    for (let i = 0; i < rows.length; i++) {
      for (let column = 0, at = rows[i] * columns; column < columns; column++) {
        const value = values[at++];
        if (Math.abs(value) <= plain[column]) {
          const gap = value - mean[column];
          const moved = mean[column] + gap / ++count[column];
          mean[column] = moved;
          squares[column] += gap * (value - moved);
          others[column] += +(value !== 0) & +(value !== 1);
        } else if (!Number.isNaN(value)) {
          summary.add(column, value);
          plain[column] = unitFor(reach[column]) === 1 ? reach[column] : -1;
        }
      }
    }
    return summary;
  }

  /** Uses Welford's update, which keeps its digits where the mean is far from 0. */
  add(column: number, value: number): void {
    if (Math.abs(value) > this.reach[column]) this.#reachTo(column, Math.abs(value));
    const unit = unitFor(this.reach[column]);
    const gap = value - this.mean[column];
    this.mean[column] += gap / ++this.count[column];
    const rest = value - this.mean[column];
    this.squares[column] += unit === 1 ? gap * rest : (gap / unit) * (rest / unit);
    this.others[column] += Number(value !== 0 && value !== 1);
  }

  /** Uses Chan's formula to combine the means and the squares. */
  merge(other: Summary): this {
    other.count.forEach((added, column) => {
      if (added === 0) return;
      const gap = other.mean[column] - this.mean[column];
      const share = added / (this.count[column] + added);
      const unit = this.#reachTo(column, other.reach[column]);
      this.squares[column] +=
        other.#squaresIn(column, unit) + (gap / unit) * (gap / unit) * this.count[column] * share;
      this.mean[column] += gap * share;
      this.count[column] += added;
      this.others[column] += other.others[column];
    });
    return this;
  }

  /** The standard deviation, or 1 for a column that never varies. */
  spread(column: number, name: string): number {
    const [reach, count] = [this.reach[column], this.count[column]];
    const unit = unitFor(reach);
    if (reach > MOST_SIZE || (reach > 0 && reach < LEAST_SIZE))
      throw new InputError(
        `${quoted(name)} holds numbers too ${reach > 1 ? 'large' : 'small'} to scale. Correct them, or use other units.`,
      );
    const energy = this.squares[column] + count * (this.mean[column] / unit) ** 2;
    if (unit > 1 && this.others[column] > 1 && energy < (1 + 1e-9) * (reach / unit) ** 2)
      throw new InputError(
        `${quoted(name)} holds a number of size ${reach}, which dwarfs all the others. Correct it, or name it in --missing.`,
      );
    return this.varies(column) ? this.#deviation(column) : 1;
  }

  varies(column: number): boolean {
    return this.#deviation(column) > 1e-14 * this.reach[column];
  }

  /** The mean of ((x − by) / over)². */
  energy(column: number, by: number, over: number): number {
    const unit = unitFor(this.reach[column]);
    const squares = this.squares[column] / (this.count[column] || 1) + ((this.mean[column] - by) / unit) ** 2;
    return squares && squares / (over / unit) ** 2;
  }

  #deviation(column: number): number {
    return Math.sqrt(this.squares[column] / this.count[column]) * unitFor(this.reach[column]);
  }

  /** Takes in a value of this size, and returns the unit that the squares then have. */
  #reachTo(column: number, size: number): number {
    if (size <= this.reach[column]) return unitFor(this.reach[column]);
    const unit = unitFor(size);
    this.squares[column] = this.#squaresIn(column, unit);
    this.reach[column] = size;
    return unit;
  }

  #squaresIn(column: number, unit: number): number {
    return this.squares[column] && this.squares[column] * (unitFor(this.reach[column]) / unit) ** 2;
  }
}

/** Each node summarises its own rows. */
export function* nodeSummaries(table: Table, shards: Shards): Iterable<Summary> {
  for (let node = 0; node + 1 < shards.offsets.length; node++)
    yield Summary.of(table, rowsOfNode(shards, node));
}

/** Each host in turn merges its own summaries into the total, so they merge in node order. */
export async function mergeSummaries(
  columns: number,
  own: Iterable<Summary>,
  hosts = ALONE,
): Promise<Summary> {
  // What crosses hosts loses its methods.
  const revived = (plain?: Summary): Summary => Object.assign(new Summary(columns), plain);
  const addOwn = (before?: Summary): Summary => {
    const total = revived(before);
    for (const summary of own) total.merge(summary);
    return total;
  };
  return revived(await hosts.fold(addOwn, 'column summaries'));
}

/**
 * Numbers are standardised, and their gaps take the mean. Columns of 0 and 1 stay as they are, like the inputs
 * of a category. Pixels share one scale and keep their zeros. `energy` is the mean of ‖x‖² afterwards.
 * The `constants` get no weight.
 */
export function scaleInputs(
  columns: readonly Column[],
  summary: Summary,
  arePixels: boolean,
  constants: ReadonlySet<Column> = new Set(),
): { input: InputLayer; energy: number } {
  const { mean, reach, others } = summary;
  const brightest = reach.reduce((a, b) => Math.max(a, b), 0) || 1;
  const [shift, scale]: number[][] = [[], []];
  let energy = 0;
  const filled = columns.map((column, i): Column => {
    if (constants.has(column)) {
      shift.push(column.kind === 'number' ? mean[i] : 1);
      scale.push(NO_WEIGHT);
      return column.kind === 'number' ? { ...column, fill: mean[i] } : column;
    }
    if (column.kind === 'category') {
      shift.push(...column.categories.map(() => 0));
      scale.push(...column.categories.map(() => 1));
      energy += 1;
      return column;
    }
    const [by, over] = arePixels
      ? [0, brightest]
      : others[i] === 0
        ? [0, 1]
        : [mean[i], summary.spread(i, column.name)];
    shift.push(by);
    scale.push(over);
    energy += summary.energy(i, by, over);
    return { ...column, fill: mean[i] };
  });
  return {
    input: { columns: filled, shift: Float64Array.from(shift), scale: Float64Array.from(scale) },
    energy,
  };
}

/** The columns that are the same in all the rows. Nothing can be learnt of them, and so they must not sway a prediction. */
export function constantColumns(
  columns: readonly Column[],
  summary: Summary,
  rows: number,
  isKept: (name: string) => boolean,
  notice: (text: string) => void,
): Set<Column> {
  const constants = columns.filter(
    (column, i) =>
      !isKept(column.name) &&
      (column.kind === 'number'
        ? !summary.varies(i)
        : column.categories.length === 1 && summary.count[i] === rows),
  );
  if (constants.length > 0) {
    notice(
      `Given no weight, as constant: ${listed(constants.map(({ name }) => name))}. If later rows will vary in them, add --keep.`,
    );
  }
  return new Set(constants);
}

export function scaleTargets(output: OutputLayer, summary: Summary): OutputLayer {
  return {
    ...output,
    shift: summary.mean,
    scale: summary.mean.map((_, m) => summary.spread(m, output.targets[m])),
  };
}
