// Which rows of several files belong together.

import { sequence } from '../arrays.js';
import { cellText, type Frame, hasValues, nameKey, placeOf, requireField } from '../data/frame.js';
import { categoryKey } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import { counted, grouped, quoted } from '../text.js';
import type { Notice } from './tables.js';

/** For each file, its rows with the keys that all the files have, in the order of the first. */
export function matchByKey(frames: readonly Frame[], key: string, notice: Notice): Int32Array[] {
  const files = frames.map((frame) => rowsByKey(frame, key));
  const common = [...files[0].keys()].filter((value) => files.every((rows) => rows.has(value)));
  if (common.length === 0) {
    const samples = frames.map(
      (frame) => `${quoted(cellText(frame, 0, requireField(frame, key, '--key')) ?? '')} in ${frame.source}`,
    );
    throw new InputError(
      `No value of ${quoted(key)} is in every file: they begin with ${samples.join(', ')}. Write the keys alike.`,
    );
  }
  const losses = frames
    .filter(({ rows }) => rows > common.length)
    .map(({ rows, source }) => `${counted(rows - common.length, 'row')} of ${source}`);
  if (losses.length > 0)
    notice(
      `Every file has ${counted(common.length, 'value')} of ${quoted(key)}. The rest are left out: ${losses.join(', ')}.`,
    );
  return files.map((rows) => Int32Array.from(common, (value) => rows.get(value) as number));
}

/** Each file's rows as they stand, unless the files themselves show that this would pair the wrong rows. */
export function matchByOrder(
  frames: readonly Frame[],
  target: string | undefined,
  notice: Notice,
): Int32Array[] {
  const [first] = frames;
  const uneven = frames.find(({ rows }) => rows !== first.rows);
  if (uneven) {
    throw new InputError(
      `${first.source} has ${counted(first.rows, 'row')} and ${uneven.source} has ${grouped(uneven.rows)}. Rows are matched ` +
        'by their order: give every file the same rows, or match them with --key.',
    );
  }
  for (const [a, b] of sameNamedColumns(frames, target)) {
    if (hasValues(a.frame, a.column) && hasValues(b.frame, b.column)) requireSameOrder(a, b);
    else
      notice(
        `${a.frame.source} and ${b.frame.source} both have ${quoted(a.name)}, but rows are matched by their order. ` +
          'If that column names the rows, train with it as --key.',
      );
  }
  return frames.map(({ rows }) => sequence(rows));
}

interface FileColumn {
  readonly frame: Frame;
  readonly column: number;
  readonly name: string;
}

/** Pairs each column with the first one of that name in an earlier file. Such a column may be a key. */
export function sameNamedColumns(frames: readonly Frame[], target?: string): [FileColumn, FileColumn][] {
  const firsts = new Map<string, FileColumn>();
  const pairs: [FileColumn, FileColumn][] = [];
  for (const frame of frames.filter(({ named }) => named)) {
    frame.fields.forEach(({ name }, column) => {
      const earlier = firsts.get(nameKey(name));
      if (earlier) pairs.push([earlier, { frame, column, name }]);
      else if (nameKey(name) !== nameKey(target ?? '')) firsts.set(nameKey(name), { frame, column, name });
    });
  }
  return pairs;
}

/** Two columns are one key if nearly every row has a value of its own, and nearly all those are in both. */
function requireSameOrder(a: FileColumn, b: FileColumn): void {
  const [ones, others] = [a, b].map(({ frame, column }) =>
    Array.from({ length: frame.rows }, (_, row) => categoryKey(cellText(frame, row, column) ?? '')),
  );
  const row = ones.findIndex((value, row) => value !== others[row] && value !== '' && others[row] !== '');
  if (row < 0) return;
  const known = new Set(ones);
  const common = new Set(others.filter((value) => known.has(value)));
  if (known.size < 0.9 * ones.length || common.size < 0.5 * ones.length) return;
  const [one, other] = [a, b].map(
    ({ frame, column }) => `${placeOf(frame, row)} has ${quoted(cellText(frame, row, column) as string)}`,
  );
  throw new InputError(
    `${quoted(a.name)} seems to name the rows, in different orders: ${one}, but ${other}. ` +
      `Train with --key ${quoted(a.name)}, put the rows in one order, or rename one of the columns.`,
  );
}

export function keysOf(frame: Frame, key: string): string[] {
  const column = requireField(frame, key, '--key');
  return Array.from({ length: frame.rows }, (_, row) => cellText(frame, row, column) as string);
}

function rowsByKey(frame: Frame, key: string): Map<string, number> {
  const column = requireField(frame, key, '--key');
  const rows = new Map<string, number>();
  for (let row = 0; row < frame.rows; row++) {
    const text = cellText(frame, row, column);
    if (text === undefined)
      throw new InputError(`${placeOf(frame, row)}: the key ${quoted(key)} is missing. Fill it in.`);
    if (rows.set(categoryKey(text), row).size <= row)
      throw new InputError(
        `${placeOf(frame, row)}: the key ${quoted(text)} is there twice. Give each row its own.`,
      );
  }
  return rows;
}
