// The rows of totals that a spreadsheet puts among its data.

import { type Frame, placeOf } from '../data/frame.js';
import type { Selection } from './column-profile.js';

const TOTAL = /^((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計):?$/i;
const MEAN = /^(mean|average|avg\.?):?$/i;
/** Fewer rows may add up to the next by chance. */
const LEAST_SUMMED_ROWS = 5;
/** The cells were rounded, and their total perhaps not. */
const TOLERANCE = 1e-3;
/** At least this many of the last rows are kept, which is more than any table has of totals at its foot. */
const FOOT_ROWS = 64;

/** A text that may name a total, and the first row that has it. */
interface Mention {
  readonly word: RegExp;
  rows: number;
  first?: { readonly row: number; readonly place: string };
}

/**
 * Finds a file's row that alone is called a total, and a last row that is the sum of those above. It takes the file
 * in chunks, and counts rows from the start of the first.
 */
export class Totals {
  readonly #targets: readonly string[];
  /** For each column: how many of its texts have been looked at, and those that are mentions, by their codes. */
  readonly #texts: { checked: number; mentions: Map<number, Mention> }[] = [];
  /** The last chunks. The rows before them are known only by each column's sum and largest size. */
  readonly #foot: Frame[] = [];
  #footTop = 0;
  #rows = 0;
  #sums = new Float64Array();
  #reaches = new Float64Array();

  constructor(targets: readonly string[]) {
    this.#targets = targets;
  }

  add(frame: Frame): void {
    if (!frame.lines) return;
    if (this.#rows === 0) {
      this.#sums = new Float64Array(frame.columns);
      this.#reaches = new Float64Array(frame.columns);
    }
    this.#findMentions(frame);
    this.#foot.push(frame);
    this.#rows += frame.rows;
    while (this.#rows - this.#footTop - this.#foot[0].rows >= FOOT_ROWS)
      this.#fold(this.#foot.shift() as Frame);
  }

  /** Whether one of the rows from `top` up to `end` may yet prove to be a total. */
  mayBeAmong(top: number, end: number): boolean {
    return end > this.#footTop || [...this.#called(TOTAL).keys()].some((row) => row >= top && row < end);
  }

  /** The totals, once every chunk has been added. */
  find(notice: (text: string) => void): Set<number> {
    if (this.#rows < 3) return new Set();
    const [totals, means] = [this.#called(TOTAL), this.#called(MEAN)];
    let last = this.#rows - 1;
    while (last >= this.#footTop && (totals.has(last) || means.has(last))) last--;
    if (last === this.#rows - 1 && this.#addsUp(last, last, 1))
      totals.set(last, placeOf(...this.#locate(last)));
    // "Average" is also a grade, so its numbers must bear it out.
    for (const [row, place] of means)
      if (row > last && this.#addsUp(row, last + 1, last + 1)) totals.set(row, place);
    for (const place of totals.values()) notice(`${place}: left out, as it sums up the other rows.`);
    return new Set(totals.keys());
  }

  #findMentions(frame: Frame): void {
    const { fields, values, columns, rows } = frame;
    fields.forEach((field, column) => {
      if (field.kind !== 'text' || this.#targets.includes(field.name)) {
        delete this.#texts[column];
        return;
      }
      this.#texts[column] ??= { checked: 0, mentions: new Map() };
      const own = this.#texts[column];
      for (; own.checked < field.texts.length; own.checked++) {
        const word = [TOTAL, MEAN].find((word) => word.test(field.texts[own.checked]));
        if (word) own.mentions.set(own.checked, { word, rows: 0 });
      }
      for (let row = 0; row < rows && own.mentions.size > 0; row++) {
        const mention = own.mentions.get(values[row * columns + column]);
        if (mention && mention.rows++ === 0)
          mention.first = { row: this.#rows + row, place: placeOf(frame, row) };
      }
    });
  }

  /** Each row's place. A word that several rows have is a category like any other. */
  #called(wanted: RegExp): Map<number, string> {
    const mentions = this.#texts.flatMap(({ mentions }) => [...mentions.values()]);
    return new Map(
      mentions.flatMap(({ word, rows, first }) =>
        word === wanted && rows === 1 && first ? [[first.row, first.place]] : [],
      ),
    );
  }

  #fold({ values, columns, rows }: Frame): void {
    const [sums, reaches] = [this.#sums, this.#reaches];
    for (let row = 0, at = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) {
        const value = values[at++] || 0;
        sums[column] += value;
        if (Math.abs(value) > reaches[column]) reaches[column] = Math.abs(value);
      }
    }
    this.#footTop += rows;
  }

  #locate(row: number): [frame: Frame, row: number] {
    let [chunk, own] = [0, row - this.#footTop];
    while (own >= this.#foot[chunk].rows) own -= this.#foot[chunk++].rows;
    return [this.#foot[chunk], own];
  }

  #cell(row: number, column: number): number {
    const [{ values, columns }, own] = this.#locate(row);
    return values[own * columns + column];
  }

  /** Whether most of the row's numbers are the sums of the rows before `end`, over `divisor`. */
  #addsUp(row: number, end: number, divisor: number): boolean {
    if (end < LEAST_SUMMED_ROWS) return false;
    let votes = 0;
    this.#foot[this.#foot.length - 1].fields.forEach(({ kind }, column) => {
      const total = this.#cell(row, column) * divisor;
      if (kind !== 'number' || Number.isNaN(total)) return;
      // A total stands out from every cell, so that an ordinary row is cleared within a few steps.
      let sum = this.#reaches[column] < Math.abs(total) ? this.#sums[column] : Number.NaN;
      for (let i = this.#footTop; i < end && !Number.isNaN(sum); i++) {
        const value = this.#cell(i, column) || 0;
        sum += Math.abs(value) < Math.abs(total) ? value : Number.NaN;
      }
      votes += Math.abs(sum - total) < TOLERANCE * Math.abs(total) ? 1 : -1;
    });
    return votes > 0;
  }
}

/** The selection less the totals of its frame, which is taken as a whole file. */
export function withoutTotals(
  selection: Selection,
  targets: readonly string[],
  notice: (text: string) => void,
): Selection {
  const { frame, rows } = selection;
  const totals = new Totals(targets);
  totals.add(frame);
  const found = totals.find(notice);
  return found.size === 0 ? selection : { frame, rows: rows.filter((row) => !found.has(row)) };
}
