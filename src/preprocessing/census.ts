// What a holder of rows tells the network about its columns: kinds, counts and the names of categories.

import { type Frame, nameFinder } from '../data/frame.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { categoryKey, compareKeys } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import type { Column } from '../model/architecture.js';
import { counted, grouped, listed, quoted } from '../text.js';
import { type Collective, sourceOn } from './collective.js';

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

/**
 * The census of every host's files. Text that proves to name its rows, or to be too varied, is left out of the
 * model, so it crosses hosts only as digests: enough to count the distinct ones.
 */
export async function gatherCensuses(
  names: readonly string[],
  selections: readonly Selection[],
  isToldText: (name: string) => boolean,
  hosts: Collective,
): Promise<Census[][]> {
  const own = selections.map(({ frame, rows }) =>
    takeCensus({ frame: { ...frame, source: sourceOn(hosts, frame) }, rows }, names),
  );
  if (hosts.count === 1) return own;
  const { createHash } = await import('node:crypto');
  const digestOf = (text: string): string =>
    `#${createHash('sha256').update(categoryKey(text)).digest('hex').slice(0, 16)}`;
  const veiled = own.map((file) => file.map((census) => ({ ...census, texts: census.texts.map(digestOf) })));
  const all = (await hosts.gather(veiled)).flat();
  const isShown = names.map(
    (name, i) =>
      !whyLeftOut(
        all.map((file) => file[i]),
        isToldText(name),
      ),
  );
  return (
    await hosts.gather(own.map((file, f) => file.map((census, i) => (isShown[i] ? census : veiled[f][i]))))
  ).flat();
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
    const all = censuses.map((census) => census[index]);
    const reason = whyLeftOut(all, isToldText(name));
    if (!reason) return [agreeOnColumn(name, all)];
    leftOut.set(reason, [...(leftOut.get(reason) ?? []), name]);
    return [];
  });
  for (const [reason, which] of leftOut) notice(`Left out, as ${reason}: ${listed(which)}.`);
  return columns;
}

function having(all: readonly Census[], kind: Census['kind']): Census | undefined {
  return all.find(
    (census) => census.kind === kind && (census.count > 0 || kind === 'date' || kind === 'identifier'),
  );
}

function whyLeftOut(all: readonly Census[], isToldText: boolean): string | undefined {
  if (having(all, 'date')) return 'dates';
  if (having(all, 'identifier')) return 'identifiers';
  if (having(all, 'number')) return undefined;
  if (!having(all, 'text')) return 'empty';
  if (isToldText) return undefined;
  const distinct = new Set(all.flatMap(({ texts }) => texts.map(categoryKey))).size;
  const count = all.reduce((sum, census) => sum + census.count, 0);
  if (count >= LEAST_IDENTIFIED_ROWS && distinct > DISTINCT_SHARE * count) return 'identifiers';
  return distinct > MOST_CATEGORIES ? `text with over ${grouped(MOST_CATEGORIES)} values` : undefined;
}

function agreeOnColumn(name: string, all: readonly Census[]): Column {
  const [numbers, words] = [having(all, 'number'), having(all, 'text')];
  if (!words) return { name, kind: 'number', fill: 0 };
  if (numbers) {
    throw new InputError(
      `${quoted(name)} holds numbers in ${numbers.source} but text, such as ${quoted(words.texts[0])}, in ${words.source}. ` +
        'Correct it, or name the column in --text.',
    );
  }
  const categories = mergeCategories(all.flatMap(({ texts }) => texts));
  if (categories.length <= MOST_CATEGORIES) return { name, kind: 'category', categories };
  throw new InputError(
    `${quoted(name)} has ${counted(categories.length, 'category', 'categories')}, and the limit is ${grouped(MOST_CATEGORIES)}. Name it in --ignore.`,
  );
}
