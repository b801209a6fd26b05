// Sites' rows, and which of them a run with seed 1 holds out.
import { drawTestRows, testRandom } from '../../src/preprocessing/row-assignment.js';
import { Random } from '../../src/random.js';
import { labelledRows } from './optimum.js';

export const siteRows = (counts) =>
  counts.map((count, site) => labelledRows(count, new Random(site, 'site')));

export function heldOut(rows, file, share = 0.2) {
  const isTest = drawTestRows(rows.length, share, testRandom(1, file));
  return { train: rows.filter((_, i) => !isTest[i]), test: rows.filter((_, i) => isTest[i]) };
}
