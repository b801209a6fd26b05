// The rows of totals that a spreadsheet puts among its data.

import { type Frame, placeOf } from '../data/frame.js';
import type { Selection } from './column-profile.js';

const TOTAL = /^((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計):?$/i;
const MEAN = /^(mean|average|avg\.?):?$/i;
/** Fewer rows may add up to the next by chance. */
const LEAST_SUMMED_ROWS = 5;
/** The cells were rounded, and their total perhaps not. */
const TOLERANCE = 1e-3;

/** Leaves out a file's row that alone is called a total, and a last row that is the sum of those above. */
export function withoutTotals(
  selection: Selection,
  targets: readonly string[],
  notice: (text: string) => void,
): Selection {
  const { frame } = selection;
  if (!frame.lines || frame.rows < 3) return selection;
  const called = (word: RegExp): number[] => rowsCalled(frame, word, targets);
  const means = called(MEAN);
  const totals = new Set(called(TOTAL));
  let last = frame.rows - 1;
  while (totals.has(last) || means.includes(last)) last--;
  if (last === frame.rows - 1 && addsUp(frame, last, last, 1)) totals.add(last);
  // "Average" is also a grade, so its numbers must bear it out.
  for (const row of means) if (row > last && addsUp(frame, row, last + 1, last + 1)) totals.add(row);
  if (totals.size === 0) return selection;
  for (const row of totals) notice(`${placeOf(frame, row)}: left out, as it sums up the other rows.`);
  return { frame, rows: selection.rows.filter((row) => !totals.has(row)) };
}

/** A word that several rows have is a category like any other. */
function rowsCalled({ fields, values, columns }: Frame, word: RegExp, targets: readonly string[]): number[] {
  return fields.flatMap((field, column) => {
    if (field.kind !== 'text' || targets.includes(field.name)) return [];
    return field.texts.flatMap((text, code) => {
      const rows: number[] = [];
      if (word.test(text))
        for (let at = column; at < values.length; at += columns)
          if (values[at] === code) rows.push((at - column) / columns);
      return rows.length === 1 ? rows : [];
    });
  });
}

/** Whether most of the row's numbers are the sums of the rows before `end`, over `divisor`. */
function addsUp({ fields, values, columns }: Frame, row: number, end: number, divisor: number): boolean {
  if (end < LEAST_SUMMED_ROWS) return false;
  let votes = 0;
  fields.forEach(({ kind }, column) => {
    const total = values[row * columns + column] * divisor;
    if (kind !== 'number' || Number.isNaN(total)) return;
    let sum = 0;
    // A total stands out from every cell, so that an ordinary row is cleared within a few steps.
    for (let i = 0; i < end && !Number.isNaN(sum); i++) {
      const value = values[i * columns + column] || 0;
      sum += Math.abs(value) < Math.abs(total) ? value : Number.NaN;
    }
    votes += Math.abs(sum - total) < TOLERANCE * Math.abs(total) ? 1 : -1;
  });
  return votes > 0;
}
