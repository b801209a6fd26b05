// Which rows are held out for the test, and which node holds each of the rest.

import { filtered, shared } from '../arrays.js';
import { cellText, placeOf, requireField } from '../data/frame.js';
import { categoryKey } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import { Random } from '../random.js';
import { quoted } from '../text.js';
import { mergeCategories, type Selection } from './column-profile.js';

/** Marks a random share of so many rows with 1. At least one is left to train on. */
export function drawTestRows(rows: number, share: number, random: Random): Uint8Array {
  const count = Math.min(rows - 1, Math.round(share * rows));
  const isTest = new Uint8Array(rows);
  return count > 0 ? random.shuffle(isTest.fill(1, 0, count)) : isTest;
}

/** Marks each row by itself, with this chance, from the system's random source. Another row would change no other mark. */
export function drawSecretly(rows: number, share: number): Uint8Array {
  const [isTest, draws] = [new Uint8Array(rows), new Uint32Array(1024)];
  for (let row = 0; row < rows; row++) {
    if (row % draws.length === 0) crypto.getRandomValues(draws);
    isTest[row] = Number(draws[row % draws.length] < share * 2 ** 32);
  }
  return isTest;
}

/** A random share of the rows, and the rest, both in file order. */
export function holdOut(
  { frame, rows }: Selection,
  share: number,
  random: Random,
): { train: Selection; test: Selection } {
  const isTest = drawTestRows(rows.length, share, random);
  return {
    train: { frame, rows: filtered(rows, (_, i) => isTest[i] === 0) },
    test: { frame, rows: filtered(rows, (_, i) => isTest[i] === 1) },
  };
}

export function testRandom(seed: number, file: number): Random {
  return new Random(seed, 'test rows', file);
}

/** `counts` has the number of rows of each file. */
export function ownersByFile(counts: readonly number[]): Int32Array {
  const owner = shared(
    Int32Array,
    counts.reduce((sum, count) => sum + count),
  );
  for (let node = 0, top = 0; node < counts.length; top += counts[node++])
    owner.fill(node, top, top + counts[node]);
  return owner;
}

/**
 * A node for each value that the column has anywhere in the file, in sorted order. The chunks select so many rows for
 * each use. A test row that lacks the value has the owner −1.
 */
export async function ownersByColumn(
  chunks: AsyncIterable<Record<'train' | 'test', Selection>>,
  counts: Record<'train' | 'test', number>,
  name: string,
): Promise<{ owner: Int32Array; testOwner: Int32Array; groups: string[] }> {
  // Until the last value is known, a row has its value's place in the order in which they came.
  const places = new Map<string, number>();
  const [owner, testOwner] = [shared(Int32Array, counts.train), shared(Int32Array, counts.test)];
  let [top, testTop] = [0, 0];
  for await (const { train, test } of chunks) {
    const { frame, rows } = train;
    const column = requireField(frame, name, '--partition');
    const texts = Array.from({ length: frame.rows }, (_, row) => cellText(frame, row, column));
    for (const text of texts) if (text !== undefined && !places.has(text)) places.set(text, places.size);
    for (const row of rows) {
      const text = texts[row];
      if (text === undefined)
        throw new InputError(
          `${placeOf(frame, row)}: ${quoted(name)} is missing, so the row has no node. Fill it in.`,
        );
      owner[top++] = places.get(text) as number;
    }
    for (const row of test.rows) testOwner[testTop++] = places.get(texts[row] as string) ?? -1;
  }
  const groups = mergeCategories(places.keys());
  const nodeOfKey = new Map(groups.map((text, node) => [categoryKey(text), node]));
  const nodeOf = Array.from(places.keys(), (text) => nodeOfKey.get(categoryKey(text)) as number);
  for (const own of [owner, testOwner])
    for (let row = 0; row < own.length; row++) own[row] = nodeOf[own[row]] ?? -1;
  return { owner, testOwner, groups };
}
