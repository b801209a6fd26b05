// What a holder of rows tells the network about its columns: kinds, counts and the names of categories.

import { type Frame, nameFinder } from '../data/frame.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { categoryKey, compareKeys, sortKey } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import type { Column } from '../model/architecture.js';
import { counted, grouped, listed, quoted } from '../text.js';
import { type Collective, sourceOn } from './collective.js';

/** Some of a frame's rows. */
export interface Selection {
  readonly frame: Frame;
  readonly rows: Int32Array;
}

export interface ColumnProfile {
  readonly source: string;
  readonly kind: 'number' | 'text' | 'date' | 'identifier' | 'unread';
  /** Counts the cells that are not missing. For plain numbers it stops at 1, as it matters only whether there are any. */
  readonly count: number;
  /** Why its numbers seem to name the rows rather than to measure them. */
  readonly suspicion?: typeof IDENTIFIERS | typeof COUNTERS;
  /** A text column's distinct values, as they were written. */
  readonly texts: readonly string[];
}

const IDENTIFIERS = 'identifiers';
const COUNTERS = 'row counters';
const IDENTIFIER_NAME =
  /^(#|id|index|idx|row|no\.?|nr|row[ _]?(id|no|num|number)|unnamed: \d+)$|[_ .-]id$|^id[_ ]/i;
const CAMEL_CASE_IDENTIFIER = /[a-z]I[Dd]$/;
/** Text is taken to name its rows if there are this many, and nearly all differ. */
const LEAST_IDENTIFIED_ROWS = 8;
const DISTINCT_SHARE = 0.9;

export function profileColumns({ frame, rows }: Selection, names: readonly string[]): ColumnProfile[] {
  const { source, fields, values, columns } = frame;
  const find = nameFinder(fields.map(({ name }) => name));
  return names.map((name): ColumnProfile => {
    const column = find(name);
    if (column < 0) return { source, kind: 'number', count: 0, texts: [] };
    const field = fields[column];
    const mayIdentify =
      field.kind === 'number' && (IDENTIFIER_NAME.test(field.name) || CAMEL_CASE_IDENTIFIER.test(field.name));
    const seen = new Set<number>();
    const hasText = new Uint8Array(field.kind === 'text' ? field.texts.length : 0);
    let count = 0;
    for (let i = 0; i < rows.length; i++) {
      const value = values[rows[i] * columns + column];
      if (Number.isNaN(value)) continue;
      count++;
      if (field.kind !== 'text' && !mayIdentify) break;
      if (field.kind === 'text' ? !hasText[value] : Number.isInteger(value)) seen.add(value);
      if (field.kind === 'text') hasText[value] = 1;
    }
    const identifies = mayIdentify && count > 1 && seen.size > DISTINCT_SHARE * count;
    return {
      source,
      kind: field.kind,
      suspicion: identifies ? IDENTIFIERS : countsRows(frame, column) ? COUNTERS : undefined,
      count,
      texts: field.kind === 'text' ? Array.from(seen, (code) => field.texts[code]) : [],
    };
  });
}

/** Whether a file's column counts its rows from 0 or 1. If the rows are sorted, that would give the target away. */
function countsRows({ fields, rows, values, columns, lines }: Frame, column: number): boolean {
  const first = values[column];
  if (
    !lines ||
    fields[column].kind !== 'number' ||
    rows < LEAST_IDENTIFIED_ROWS ||
    (first !== 0 && first !== 1)
  )
    return false;
  // The last row may be a total.
  for (let row = 1; row < rows - 1; row++) if (values[row * columns + column] !== first + row) return false;
  return true;
}

/**
 * Profiles every host's files. Text that proves to name its rows, or to be too varied, is left out of the model, so it
 * crosses hosts only as digests, which are enough to count the distinct values.
 */
export async function gatherProfiles(
  names: readonly string[],
  selections: readonly Selection[],
  isKept: (name: string) => boolean,
  hosts: Collective,
): Promise<ColumnProfile[][]> {
  const own = selections.map(({ frame, rows }) =>
    profileColumns({ frame: { ...frame, source: sourceOn(hosts, frame) }, rows }, names),
  );
  if (hosts.count === 1) return own;
  const { createHash } = await import('node:crypto');
  const digestOf = (text: string): string =>
    `#${createHash('sha256').update(categoryKey(text)).digest('hex').slice(0, 16)}`;
  const hashed = own.map((file) =>
    file.map((profile) => ({ ...profile, texts: profile.texts.map(digestOf) })),
  );
  const all = (await hosts.gather(hashed)).flat();
  const isShown = byColumn(names, all).map((column, i) => !whyLeftOut(column, isKept(names[i])));
  return (
    await hosts.gather(own.map((file, f) => file.map((profile, i) => (isShown[i] ? profile : hashed[f][i]))))
  ).flat();
}

/** The distinct texts in order, each as it was first written. */
export function mergeCategories(texts: Iterable<string>): string[] {
  const spellings = new Map<string, string>();
  for (const text of texts) {
    const key = categoryKey(text);
    if (!spellings.has(key)) spellings.set(key, text);
  }
  return Array.from(spellings.values(), (text) => [sortKey(text), text])
    .sort(([a], [b]) => compareKeys(a, b))
    .map(([, text]) => text);
}

/** The model's columns, from each holder's profile of `names`. Their fills are still to be found. */
export function agreeOnColumns(
  names: readonly string[],
  profiles: readonly (readonly ColumnProfile[])[],
  isKept: (name: string) => boolean,
  notice: (text: string) => void,
): Column[] {
  const leftOut = new Map<string, string[]>();
  const all = byColumn(names, profiles);
  const reasons = names.map((name, index) => whyLeftOut(all[index], isKept(name)));
  const columns = names.flatMap((name, index) => {
    const reason = reasons[index];
    // With nothing else to learn from, a count is the x of a series.
    if (!reason || (reason === COUNTERS && reasons.every(Boolean))) return [agreeOnColumn(name, all[index])];
    leftOut.set(reason, [...(leftOut.get(reason) ?? []), name]);
    return [];
  });
  for (const [reason, which] of leftOut)
    notice(
      `Left out, as ${reason}: ${listed(which)}.${reason === COUNTERS ? ' --keep learns from them.' : ''}`,
    );
  return columns;
}

function byColumn(names: readonly string[], files: readonly (readonly ColumnProfile[])[]): ColumnProfile[][] {
  return names.map((_, index) => files.map((file) => file[index]));
}

function having(all: readonly ColumnProfile[], kind: ColumnProfile['kind']): ColumnProfile | undefined {
  return all.find(
    (profile) => profile.kind === kind && (profile.count > 0 || kind === 'date' || kind === 'identifier'),
  );
}

function whyLeftOut(all: readonly ColumnProfile[], isKept: boolean): string | undefined {
  if (having(all, 'date')) return 'dates';
  if (having(all, 'identifier')) return IDENTIFIERS;
  if (having(all, 'number')) return isKept ? undefined : all.find(({ suspicion }) => suspicion)?.suspicion;
  if (!having(all, 'text')) return 'empty';
  if (isKept) return undefined;
  const distinct = new Set(all.flatMap(({ texts }) => texts.map(categoryKey))).size;
  const count = all.reduce((sum, profile) => sum + profile.count, 0);
  if (count >= LEAST_IDENTIFIED_ROWS && distinct > DISTINCT_SHARE * count) return IDENTIFIERS;
  return distinct > MOST_CATEGORIES ? `text with over ${grouped(MOST_CATEGORIES)} values` : undefined;
}

function agreeOnColumn(name: string, all: readonly ColumnProfile[]): Column {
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
