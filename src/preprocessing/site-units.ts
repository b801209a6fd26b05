// Warns of a column that one site measures in other units than the rest.

import { sequence } from '../arrays.js';
import type { Table } from '../data/table.js';
import type { Column } from '../model/architecture.js';
import { grouped, quoted } from '../text.js';
import { type Collective, sourceOn } from './collective.js';
import type { Selection } from './column-profile.js';

/** Catches a factor of 100, as between cents and dollars. */
const LEAST_RATIO = 50;
const LEAST_VALUES = 3;
const SAMPLED_ROWS = 200;

/** Rows that were gathered in one place: a file's, or those with one value of the `--partition` column. */
interface Site {
  readonly name: string;
  readonly rows: Int32Array;
}

/** Makes a site of each file, for a table that holds the selections end to end. */
export function sitesByFile(selections: readonly Selection[], hosts: Collective): Site[] {
  // A lone site has none to differ from.
  if (selections.length === 1 && hosts.count === 1) return [];
  let top = 0;
  return selections.map(({ frame, rows }) => {
    const site = { name: sourceOn(hosts, frame), rows: sequence(rows.length).map((row) => top + row) };
    top += rows.length;
    return site;
  });
}

/** Tells of each column whose typical size at one site is far from that at the middle one. */
export async function noticeOddUnits(
  columns: readonly Pick<Column, 'name' | 'kind'>[],
  table: Table,
  sites: readonly Site[],
  notice: (text: string) => void,
  hosts: Collective,
): Promise<void> {
  const own = sites.map(({ name, rows }) => ({ site: name, sizes: typicalSizes(table, rows) }));
  const all = (await hosts.gather(own)).flat();
  columns.forEach(({ name, kind }, column) => {
    const ranked = all
      .map(({ site, sizes }) => ({ site, size: sizes[column] }))
      .filter(({ size }) => !Number.isNaN(size))
      .sort((a, b) => a.size - b.size);
    if (kind !== 'number' || ranked.length < 2) return;
    const usual = ranked[(ranked.length - 1) >> 1];
    for (const { site, size } of [ranked[0], ranked[ranked.length - 1]]) {
      const ratio = 10 ** Math.abs(size - usual.size);
      if (ratio < LEAST_RATIO) continue;
      notice(
        `${quoted(name)} is about ${grouped(Number(ratio.toPrecision(1)))} times ${size > usual.size ? 'larger' : 'smaller'} ` +
          `in ${site} than in ${usual.site}. Check that they use the same units.`,
      );
    }
  });
}

/** For each column, the mean of log₁₀|x| where x is not 0. One outlier hardly moves it. */
function typicalSizes({ values, columns }: Table, rows: Int32Array): Float64Array {
  const step = Math.ceil(rows.length / SAMPLED_ROWS);
  return new Float64Array(columns).map((_, column) => {
    let [sum, count] = [0, 0];
    for (let i = 0; i < rows.length; i += step) {
      const size = Math.abs(values[rows[i] * columns + column]);
      if (!size) continue;
      sum += Math.log10(size);
      count++;
    }
    return count < LEAST_VALUES ? Number.NaN : sum / count;
  });
}
