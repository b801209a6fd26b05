// What a holder of rows tells the network about its columns: kinds, counts and the names of categories.

import { type Frame, nameFinder } from '../data/frame.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { categoryKey, compareKeys } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import type { Column } from '../model/architecture.js';
import { counted, grouped, listed, quoted } from '../text.js';

/** Some of a frame's rows. */
export interface Selection {
  readonly frame: Frame;
  readonly rows: Int32Array;
}

export interface Census {
  readonly source: string;
  readonly kind: 'number' | 'text' | 'date' | 'identifier' | 'unread';
  /** Cells that are not missing. */
  readonly count: number;
  /** Of a text column, as written. */
  readonly texts: readonly string[];
}

const IDENTIFIER_NAME =
  /^(#|id|index|idx|row|no\.?|nr|row[ _]?(id|no|num|number)|unnamed: \d+)$|[_ .-]id$|^id[_ ]/i;
const CAMEL_CASE_IDENTIFIER = /[a-z]I[Dd]$/;
/** Text is taken to name its rows if there are this many, and nearly all differ. */
const LEAST_IDENTIFIED_ROWS = 8;
const DISTINCT_SHARE = 0.9;

export function takeCensus({ frame, rows }: Selection, names: readonly string[]): Census[] {
  const { source, fields, values, columns } = frame;
  const find = nameFinder(fields.map(({ name }) => name));
  return names.map((name): Census => {
    const column = find(name);
    if (column < 0) return { source, kind: 'number', count: 0, texts: [] };
    const field = fields[column];
    const mayIdentify =
      field.kind === 'number' && (IDENTIFIER_NAME.test(field.name) || CAMEL_CASE_IDENTIFIER.test(field.name));
    const seen = new Set<number>();
    let count = 0;
    for (let i = 0; i < rows.length; i++) {
      const value = values[rows[i] * columns + column];
      if (Number.isNaN(value)) continue;
      count++;
      if (field.kind === 'text' || (mayIdentify && Number.isInteger(value))) seen.add(value);
    }
    const kind = mayIdentify && count > 1 && seen.size > DISTINCT_SHARE * count ? 'identifier' : field.kind;
    return {
      source,
      kind,
      count,
      texts: field.kind === 'text' ? Array.from(seen, (code) => field.texts[code]) : [],
    };
  });
}

/** The distinct texts in order, each as it was first written. */
export function mergeCategories(texts: Iterable<string>): string[] {
  const spellings = new Map<string, string>();
  for (const text of texts) {
    const key = categoryKey(text);
    if (!spellings.has(key)) spellings.set(key, text);
  }
  return [...spellings].sort(([a], [b]) => compareKeys(a, b)).map(([, text]) => text);
}

/** The model's columns, from each holder's census of `names`. Their fills are still to be found. */
export function agreeOnColumns(
  names: readonly string[],
  censuses: readonly (readonly Census[])[],
  isToldText: (name: string) => boolean,
  notice: (text: string) => void,
): Column[] {
  const leftOut = new Map<string, string[]>();
  const columns = names.flatMap((name, index) => {
    const column = agreeOnColumn(
      name,
      censuses.map((census) => census[index]),
      isToldText(name),
    );
    if (typeof column !== 'string') return [column];
    leftOut.set(column, [...(leftOut.get(column) ?? []), name]);
    return [];
  });
  for (const [reason, which] of leftOut) notice(`Left out, as ${reason}: ${listed(which)}.`);
  return columns;
}

/** The column, or why it is left out. */
function agreeOnColumn(name: string, all: readonly Census[], isToldText: boolean): Column | string {
  const having = (kind: Census['kind']): Census | undefined =>
    all.find(
      (census) => census.kind === kind && (census.count > 0 || kind === 'date' || kind === 'identifier'),
    );
  if (having('date')) return 'dates';
  if (having('identifier')) return 'identifiers';
  const [numbers, words] = [having('number'), having('text')];
  if (numbers && words) {
    throw new InputError(
      `${quoted(name)} holds numbers in ${numbers.source} but text, such as ${quoted(words.texts[0])}, in ${words.source}. ` +
        'Correct it, or name the column in --text.',
    );
  }
  if (!words) return numbers ? { name, kind: 'number', fill: 0 } : 'empty';

  const categories = mergeCategories(all.flatMap(({ texts }) => texts));
  const count = all.reduce((sum, census) => sum + census.count, 0);
  const tooMany = categories.length > MOST_CATEGORIES;
  if (!isToldText && count >= LEAST_IDENTIFIED_ROWS && categories.length > DISTINCT_SHARE * count)
    return 'identifiers';
  if (!isToldText && tooMany) return `text with over ${grouped(MOST_CATEGORIES)} values`;
  if (tooMany) {
    throw new InputError(
      `${quoted(name)} has ${counted(categories.length, 'category', 'categories')}, and the limit is ${grouped(MOST_CATEGORIES)}. Name it in --ignore.`,
    );
  }
  return { name, kind: 'category', categories };
}
