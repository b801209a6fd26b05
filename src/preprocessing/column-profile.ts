// What a holder of rows tells the network about its columns: kinds, counts and the names of categories.

import { type Field, type Frame, nameFinder } from '../data/frame.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { categoryKey, compareKeys, sortKey } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import type { Column } from '../model/architecture.js';
import { hashToUniform } from '../random.js';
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
/** Beyond this many, the distinct numbers of a column are estimated from a sample, to within about 1%. */
const MOST_COUNTED_VALUES = 1 << 17;

export function profileColumns(selection: Selection, names: readonly string[]): ColumnProfile[] {
  const profiler = new ColumnProfiler(names);
  profiler.add(selection);
  return profiler.profiles;
}

/** Profiles the named columns of one source, from all its frames in order. */
export class ColumnProfiler {
  readonly #names: readonly string[];
  #tallies: Tally[] = [];

  constructor(names: readonly string[]) {
    this.#names = names;
  }

  add(selection: Selection): void {
    if (this.#tallies.length === 0) {
      const { frame } = selection;
      const find = nameFinder(frame.fields.map(({ name }) => name));
      this.#tallies = this.#names.map((name) => new Tally(frame, find(name)));
    }
    for (const tally of this.#tallies) if (!tally.isComplete) tally.add(selection);
  }

  /** Whether further rows would change nothing. */
  get isComplete(): boolean {
    return this.#tallies.every(({ isComplete }) => isComplete);
  }

  get profiles(): ColumnProfile[] {
    return this.#tallies.map(({ profile }) => profile);
  }
}

/** What the rows so far have shown of one column, which is −1 if the source lacks it. */
class Tally {
  readonly #source: string;
  readonly #column: number;
  readonly #field: Field;
  readonly #mayIdentify: boolean;
  #count = 0;
  /** Codes of text; or whole numbers, of which it has those whose hash is below `#sampled`. */
  readonly #seen = new Set<number>();
  #sampled = 1;
  readonly #hasText: Uint8Array;
  /** If the rows are sorted, a column that counts them from 0 or 1 would give the target away. */
  readonly #first: number;
  #rows = 0;
  #countedRows = 0;

  constructor({ source, fields, values, lines }: Frame, column: number) {
    const field = fields[column] ?? { name: '', kind: 'number' };
    this.#source = source;
    this.#column = column;
    this.#field = field;
    this.#mayIdentify =
      field.kind === 'number' && (IDENTIFIER_NAME.test(field.name) || CAMEL_CASE_IDENTIFIER.test(field.name));
    this.#hasText = new Uint8Array(field.kind === 'text' ? field.texts.length : 0);
    const mayCount = lines && field.kind === 'number' && (values[column] === 0 || values[column] === 1);
    this.#first = mayCount ? values[column] : Number.NaN;
  }

  get isComplete(): boolean {
    const { kind } = this.#field;
    if (this.#column < 0 || (kind !== 'number' && kind !== 'text')) return true;
    return kind === 'number' && !this.#mayIdentify && this.#count > 0 && !this.#mayBeCounter;
  }

  get profile(): ColumnProfile {
    const [field, count] = [this.#field, this.#count];
    const identifies =
      this.#mayIdentify && count > 1 && this.#seen.size / this.#sampled > DISTINCT_SHARE * count;
    const countsRows = this.#rows >= LEAST_IDENTIFIED_ROWS && this.#mayBeCounter;
    return {
      source: this.#source,
      kind: field.kind,
      suspicion: identifies ? IDENTIFIERS : countsRows ? COUNTERS : undefined,
      count,
      texts: field.kind === 'text' ? Array.from(this.#seen, (code) => field.texts[code]) : [],
    };
  }

  add({ frame: { values, columns, rows: all }, rows }: Selection): void {
    const [column, hasText, isText] = [this.#column, this.#hasText, this.#field.kind === 'text'];
    for (let row = 0; row < all && this.#countedRows === this.#rows + row; row++)
      if (values[row * columns + column] === this.#first + this.#countedRows) this.#countedRows++;
    this.#rows += all;
    for (let i = 0; i < rows.length && (isText || this.#mayIdentify || this.#count === 0); i++) {
      const value = values[rows[i] * columns + column];
      if (Number.isNaN(value)) continue;
      this.#count++;
      if (!isText) this.#addNumber(value);
      else if (!hasText[value]) {
        hasText[value] = 1;
        this.#seen.add(value);
      }
    }
  }

  /** The last row may be a total. */
  get #mayBeCounter(): boolean {
    return this.#countedRows >= this.#rows - 1;
  }

  #addNumber(value: number): void {
    const isSampled = (whole: number): boolean => hashToUniform(0, whole, 0) < this.#sampled;
    if (Number.isInteger(value) && isSampled(value)) this.#seen.add(value);
    if (this.#seen.size <= MOST_COUNTED_VALUES) return;
    this.#sampled /= 2;
    for (const whole of this.#seen) if (!isSampled(whole)) this.#seen.delete(whole);
  }
}

/**
 * Gathers the profiles of every host's files. Text that proves to name its rows, or to be too varied, is left out of the model, so it
 * crosses hosts only as digests, which are enough to count the distinct values.
 */
export async function gatherProfiles(
  names: readonly string[],
  files: readonly (readonly ColumnProfile[])[],
  isKept: (name: string) => boolean,
  hosts: Collective,
): Promise<ColumnProfile[][]> {
  const own = files.map((file) => file.map((profile) => ({ ...profile, source: sourceOn(hosts, profile) })));
  if (hosts.count === 1) return own;
  const { createHash } = await import('node:crypto');
  const digestOf = (text: string): string =>
    `#${createHash('sha256').update(categoryKey(text)).digest('hex').slice(0, 16)}`;
  const hashed = own.map((file) =>
    file.map((profile) => ({ ...profile, texts: profile.texts.map(digestOf) })),
  );
  const all = (await hosts.gather(hashed, 'digests of columns')).flat();
  const isShown = byColumn(names, all).map((column, i) => !whyLeftOut(column, isKept(names[i])));
  return (
    await hosts.gather(
      own.map((file, f) => file.map((profile, i) => (isShown[i] ? profile : hashed[f][i]))),
      'profiles of columns',
    )
  ).flat();
}

/** The distinct texts in order, each as it was first written. */
export function mergeCategories(texts: Iterable<string>): string[] {
  const spellings = new Map<string, string>();
  for (const text of texts) {
    const key = categoryKey(text);
    if (!spellings.has(key)) spellings.set(key, text);
  }
  return Array.from(spellings.values(), (text) => ({ key: sortKey(text), text }))
    .sort((a, b) => compareKeys(a.key, b.key))
    .map(({ text }) => text);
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
