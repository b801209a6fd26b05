import { rowsOfNode, type Shards } from '../data/partition.js';
import type { Table } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Column, InputLayer, OutputLayer } from '../model/architecture.js';
import { quoted } from '../text.js';
import { ALONE } from './collective.js';

/** For each column, what a node tells the network of its numbers. Summaries of nodes merge into the network's. */
export class Summary {
  static readonly BYTES_PER_COLUMN = 5 * 8;
  readonly count: Float64Array;
  readonly mean: Float64Array;
  /** Summed squares about the mean. */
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
    for (const row of rows) {
      for (let column = 0; column < columns; column++) {
        const value = values[row * columns + column];
        if (!Number.isNaN(value)) summary.add(column, value);
      }
    }
    return summary;
  }

  /** By Welford's update, which keeps its digits where the mean is far from 0. */
  add(column: number, value: number): void {
    const gap = value - this.mean[column];
    this.mean[column] += gap / ++this.count[column];
    this.squares[column] += gap * (value - this.mean[column]);
    this.reach[column] = Math.max(this.reach[column], Math.abs(value));
    this.others[column] += Number(value !== 0 && value !== 1);
  }

  /** By Chan's formula. */
  merge(other: Summary): this {
    other.count.forEach((added, column) => {
      if (added === 0) return;
      const gap = other.mean[column] - this.mean[column];
      const share = added / (this.count[column] + added);
      this.squares[column] += other.squares[column] + gap * gap * this.count[column] * share;
      this.mean[column] += gap * share;
      this.count[column] += added;
      this.reach[column] = Math.max(this.reach[column], other.reach[column]);
      this.others[column] += other.others[column];
    });
    return this;
  }

  /** The standard deviation, or 1 for a column that never varies. */
  spread(column: number, name: string): number {
    const deviation = Math.sqrt(this.squares[column] / this.count[column]);
    if (this.count[column] > 0 && !Number.isFinite(deviation)) {
      throw new InputError(
        `${quoted(name)} holds numbers too large to square. Correct them, or use other units.`,
      );
    }
    return deviation > 1e-14 * this.reach[column] ? deviation : 1;
  }
}

/** Each node summarises its own rows, and the summaries merge in node order. */
export async function networkSummary(table: Table, shards: Shards, hosts = ALONE): Promise<Summary> {
  // What crosses hosts loses its methods.
  const revived = (plain?: Summary): Summary => Object.assign(new Summary(table.columns), plain);
  const sum = await hosts.fold<Summary>((before) => {
    const total = revived(before);
    for (let node = 0; node + 1 < shards.offsets.length; node++) {
      const rows = rowsOfNode(shards, node);
      if (rows.length > 0) total.merge(Summary.of(table, rows));
    }
    return total;
  });
  return revived(sum);
}

/**
 * Numbers are standardised, and their gaps take the mean. Columns of 0 and 1 stay as they are, like the inputs
 * of a category. Pixels share one scale and keep their zeros. `energy` is the mean of ‖x‖² afterwards.
 */
export function scaleInputs(
  columns: readonly Column[],
  summary: Summary,
  arePixels: boolean,
): { input: InputLayer; energy: number } {
  const { count, mean, squares, reach, others } = summary;
  const brightest = reach.reduce((a, b) => Math.max(a, b), 0) || 1;
  const [shift, scale]: number[][] = [[], []];
  let energy = 0;
  const filled = columns.map((column, i): Column => {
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
    energy += (squares[i] / (count[i] || 1) + (mean[i] - by) ** 2) / over ** 2;
    return { ...column, fill: mean[i] };
  });
  return {
    input: { columns: filled, shift: Float64Array.from(shift), scale: Float64Array.from(scale) },
    energy,
  };
}

export function scaleTargets(output: OutputLayer, summary: Summary): OutputLayer {
  return {
    ...output,
    shift: summary.mean,
    scale: summary.mean.map((_, m) => summary.spread(m, output.targets[m])),
  };
}
