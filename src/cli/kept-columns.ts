// The input columns that `predict --keep` copies, cell for cell as they are written.

import { sequence } from '../arrays.js';
import { cellText, type Frame, findColumn, nameKey } from '../data/frame.js';
import { InputError } from '../errors.js';
import { matchByKey } from '../preprocessing/row-matching.js';
import { listed, quoted } from '../text.js';

export interface KeptColumn {
  readonly name: string;
  /** There is one for each row that is predicted. */
  readonly cells: readonly string[];
}

/** What to ask the readers for. A name such as `age (2)` may stand for the second file's `age`. */
export function verbatimNames(wanted: readonly string[]): string[] {
  return wanted.flatMap((name) => [name, name.replace(/ \(\d+\)$/, '')]);
}

/** Takes the wanted columns' text from frames that were read with `verbatimNames`, and leaves the frames fit for a model. */
export function takeKeptColumns(
  frames: readonly Frame[],
  wanted: readonly string[],
  key?: string,
): KeptColumn[] {
  if (wanted.length === 0) return [];
  const seen = new Set<string>();
  const columns = frames.flatMap((frame, file) =>
    frame.fields.map(({ name }, column) => {
      const isTwin = file > 0 && seen.has(nameKey(name));
      seen.add(nameKey(name));
      return { name: isTwin ? `${name} (${file + 1})` : name, file, column, texts: takeTexts(frame, column) };
    }),
  );
  const names = columns.map(({ name }) => name);
  const places = wanted.map((name) => {
    const place = findColumn(names, name);
    if (place >= 0 && (columns[place].texts || columns[place].file === 0)) return place;
    throw noSuchColumn(frames, names, name);
  });
  const rows =
    key !== undefined && frames.length > 1
      ? matchByKey(frames, key, () => {})
      : frames.map(({ rows }) => sequence(rows));
  return [...new Set(places)].map((place) => {
    const { name, file, column, texts } = columns[place];
    // An array file has numbers, and no text.
    return {
      name,
      cells: Array.from(rows[file], (row) => texts?.[row] ?? cellText(frames[file], row, column) ?? ''),
    };
  });
}

/** Puts a verbatim column's values in the place of its keys. The reader then forgets those cells, so a long file takes no more memory. */
function takeTexts({ fields, values, rows, columns }: Frame, column: number): string[] | undefined {
  const { written } = fields[column];
  if (!written) return undefined;
  const keys = Array.from({ length: rows }, (_, row) => values[row * columns + column]);
  const texts = keys.map((key, row) => {
    const [text, value] = written.get(key) as [string, number];
    values[row * columns + column] = value;
    return text;
  });
  for (const key of keys) written.delete(key);
  return texts;
}

function noSuchColumn(frames: readonly Frame[], names: readonly string[], wanted: string): InputError {
  const source = frames.map((frame) => frame.source).join(' with ');
  const fix =
    names.length > 0 ? `Its columns are ${listed(names)}` : 'It has no columns to keep, so leave that out';
  return new InputError(`${source} has no column ${quoted(wanted)}, which --keep names. ${fix}.`);
}
