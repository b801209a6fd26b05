// Which rows are held out for the test, and which node holds each of the rest.

import { filtered, joined } from '../arrays.js';
import { cellText, placeOf, requireField } from '../data/frame.js';
import { categoryKey } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import { Random } from '../random.js';
import { quoted } from '../text.js';
import { mergeCategories, type Selection } from './column-profile.js';

/** A random share of the rows, and the rest, both in file order. At least one is left to train on. */
export function holdOut(
  { frame, rows }: Selection,
  share: number,
  random: Random,
): { train: Selection; test: Selection } {
  const count = Math.min(rows.length - 1, Math.round(share * rows.length));
  if (count <= 0) return { train: { frame, rows }, test: { frame, rows: new Int32Array() } };
  const isTest = random.shuffle(new Int32Array(rows.length).fill(1, 0, count));
  return {
    train: { frame, rows: filtered(rows, (_, i) => isTest[i] === 0) },
    test: { frame, rows: filtered(rows, (_, i) => isTest[i] === 1) },
  };
}

export function testRandom(seed: number, file: number): Random {
  return new Random(seed, 'test rows', file);
}

export function ownersByFile(selections: readonly Selection[]): Int32Array {
  return joined(selections.map(({ rows }, node) => new Int32Array(rows.length).fill(node)));
}

/** A node for each value that the column has anywhere in the file, in sorted order. */
export function ownersByColumn(
  { frame, rows }: Selection,
  name: string,
): { owner: Int32Array; groups: string[] } {
  const column = requireField(frame, name, '--partition');
  const texts = Array.from({ length: frame.rows }, (_, row) => cellText(frame, row, column));
  const distinct = [...new Set(texts)].filter((text) => text !== undefined);
  const groups = mergeCategories(distinct);
  const nodeOfKey = new Map(groups.map((text, node) => [categoryKey(text), node]));
  const nodeOf = new Map<string | undefined, number | undefined>(
    distinct.map((text) => [text, nodeOfKey.get(categoryKey(text))]),
  );
  const owner = rows.map((row) => {
    const node = nodeOf.get(texts[row]);
    if (node !== undefined) return node;
    throw new InputError(
      `${placeOf(frame, row)}: ${quoted(name)} is missing, so the row has no node. Fill it in.`,
    );
  });
  return { owner, groups };
}
