// Warns of a column that one site measures in other units than the rest.

import { everyNth } from '../arrays.js';
import type { Table } from '../data/table.js';
import type { Column } from '../model/architecture.js';
import { grouped, quoted } from '../text.js';
import type { Collective } from './collective.js';

/** Catches a factor of 100, as between cents and dollars. */
const LEAST_RATIO = 50;
const LEAST_VALUES = 3;
const SAMPLED_ROWS = 200;

/** Rows that were gathered in one place: a file's, or those with one value of the `--partition` column. */
export interface Site {
  readonly name: string;
  /** An even sample of them. */
  readonly rows: Int32Array;
}

export function siteOf(name: string, rows: Int32Array): Site {
  return { name, rows: everyNth(rows, Math.ceil(rows.length / SAMPLED_ROWS)) };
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
  const all = (await hosts.gather(own, 'sizes of columns')).flat();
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
  return new Float64Array(columns).map((_, column) => {
    let [sum, count] = [0, 0];
    for (let i = 0; i < rows.length; i++) {
      const size = Math.abs(values[rows[i] * columns + column]);
      if (!size) continue;
      sum += Math.log10(size);
      count++;
    }
    return count < LEAST_VALUES ? Number.NaN : sum / count;
  });
}
