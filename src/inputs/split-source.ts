import { type Frame, hasValues } from '../data/frame.js';
import { InputError } from '../errors.js';
import type { Selection } from '../preprocessing/column-profile.js';
import { labelledRows, type Notice } from '../preprocessing/tables.js';
import { Totals } from '../preprocessing/totals.js';
import { counted, listed } from '../text.js';
import type { RowSource } from './row-source.js';

export type Use = 'train' | 'test';
export type SplitChunk = Record<Use, Selection>;

const [LEFT_OUT, TRAIN, TEST] = [0, 1, 2];

/** A source whose rows are each for training, for the test, or left out. It keeps one byte for each. */
export class SplitSource {
  readonly counts = { train: 0, test: 0 };
  /** The columns that have any value. */
  readonly filled = new Set<number>();
  readonly source: RowSource;
  readonly #targets: readonly string[];
  readonly #totals: Totals;
  #uses = new Uint8Array();
  #held?: SplitChunk;

  private constructor(source: RowSource, targets: readonly string[]) {
    this.source = source;
    this.#targets = targets;
    this.#totals = new Totals(targets);
  }

  /** Takes a pass to find the rows that have their targets. */
  static async count(source: RowSource, targets: readonly string[]): Promise<SplitSource> {
    const split = new SplitSource(source, targets);
    const parts: Uint8Array[] = [];
    for await (const frame of source.frames()) parts.push(split.#add(frame));
    split.#uses = Buffer.concat(parts);
    return split;
  }

  get head(): Frame {
    return this.source.head;
  }

  /** Tells of the rows that have no target, and leaves out those of totals if it is to look for any. */
  leaveOut(notice: Notice, findsTotals = true): void {
    tellOfUnlabelled(this.head.source, this.#uses.length, this.counts.train, this.#targets, notice);
    for (const row of findsTotals ? this.#totals.find(notice) : []) {
      this.counts.train -= Number(this.#uses[row] === TRAIN);
      this.#uses[row] = LEFT_OUT;
    }
  }

  /** Gives the test the rows that `draw` marks with 1. */
  holdOut(draw: (rows: number) => Uint8Array): void {
    const { counts } = this;
    const uses = this.#uses;
    const isTest = draw(counts.train);
    for (let row = 0, i = 0; row < uses.length; row++) {
      if (uses[row] === LEFT_OUT || !isTest[i++]) continue;
      uses[row] = TEST;
      counts.test++;
    }
    counts.train -= counts.test;
  }

  /** All the rows at once, for a source that is held. */
  get whole(): SplitChunk {
    this.#held ??= this.#chunkOf(this.head, 0);
    return this.#held;
  }

  /** One pass over the rows. */
  async *chunks(): AsyncIterable<SplitChunk> {
    let top = 0;
    for await (const frame of this.source.frames()) {
      yield this.source.isHeld ? this.whole : this.#chunkOf(frame, top);
      top += frame.rows;
    }
  }

  #add(frame: Frame): Uint8Array {
    const { rows } = labelledRows(frame, this.#targets);
    const uses = new Uint8Array(frame.rows);
    for (let i = 0; i < rows.length; i++) uses[rows[i]] = TRAIN;
    this.counts.train += rows.length;
    this.#totals.add(frame);
    for (let column = 0; column < frame.columns; column++)
      if (!this.filled.has(column) && hasValues(frame, column)) this.filled.add(column);
    return uses;
  }

  /** Training rows fill one array from the front, and test rows from the back. */
  #chunkOf(frame: Frame, top: number): SplitChunk {
    const [uses, rows] = [this.#uses, new Int32Array(frame.rows)];
    let [front, back] = [0, frame.rows];
    for (let row = 0; row < rows.length; row++) {
      if (uses[top + row] === TRAIN) rows[front++] = row;
      else if (uses[top + row] === TEST) rows[--back] = row;
    }
    return {
      train: { frame, rows: rows.subarray(0, front) },
      test: { frame, rows: rows.subarray(back).reverse() },
    };
  }
}

/** Refuses a source of which no row has the targets. */
export function tellOfUnlabelled(
  source: string,
  rows: number,
  labelled: number,
  targets: readonly string[],
  notice: Notice,
): void {
  if (labelled === 0) throw new InputError(`${source} has no row with a value for ${listed(targets)}.`);
  if (labelled < rows)
    notice(`${source}: left out ${counted(rows - labelled, 'row')} with no value for ${listed(targets)}.`);
}

/** One pass over the rows of several sources, end to end. A chunk may have none that are for this use. */
export async function* selectionsOf(splits: readonly SplitSource[], use: Use): AsyncIterable<Selection> {
  for (const split of splits)
    if (split.counts[use] > 0) for await (const chunk of split.chunks()) yield chunk[use];
}

export function countOf(splits: readonly SplitSource[], use: Use): number {
  return splits.reduce((sum, { counts }) => sum + counts[use], 0);
}
