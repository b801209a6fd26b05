import { errorOf } from '../../model/scores.js';
import type { TextTable } from '../../report/page.js';
import { errorTitle } from '../../report/run/curves.js';
import type { Result } from '../../results/result.js';
import { type Spread, spreadOf } from '../../statistics.js';
import { byteSize, duration, grouped, rounded } from '../../text.js';
import type { Comparison } from './comparison.js';

type Column = [
  title: string,
  value: (result: Result) => number | undefined,
  format: (value: number) => string,
];

/** A row for each solver. Over several seeds, it has the medians, and two more have the least and the most. */
export function comparisonTable({ runs }: Comparison): Required<TextTable> {
  const results = runs.map(({ result }) => result);
  const [{ test }] = results;
  const columns: Column[] = [
    ['Rounds', ({ rounds }) => rounds, (rounds) => grouped(Math.round(rounds))],
    ['Distance', ({ distance }) => distance, (distance) => rounded(distance, 2)],
    ...(test ? [[errorTitle(test), (own) => errorOf(own.test), (error) => rounded(error, 4)] as Column] : []),
    ['Messages', ({ traffic }) => traffic.bytes, byteSize],
    ['Reduce', ({ traffic }) => traffic.reduce.bytes, byteSize],
    ['Time', ({ seconds }) => seconds.setup + seconds.rounds, duration],
  ];
  const rows = [...new Set(results.map(({ settings }) => settings.solver))].flatMap((solver) => {
    const own = results.filter(({ settings }) => settings.solver === solver);
    const spreads = columns.map(([, value]) => spreadOf(own.map((result) => value(result) ?? Number.NaN)));
    const cells = (key: keyof Spread): string[] => columns.map(([, , format], i) => format(spreads[i][key]));
    const ends = [
      ['', 'least', ...cells('min')],
      ['', 'most', ...cells('max')],
    ];
    return [[solver, statusesOf(own), ...cells('median')], ...(own.length > 1 ? ends : [])];
  });
  return { header: ['Solver', 'Status', ...columns.map(([title]) => title)], rows };
}

function statusesOf(results: readonly Result[]): string {
  const kinds = [...new Set(results.map(({ status }) => status))];
  if (kinds.length === 1) return kinds[0];
  return kinds.map((kind) => `${results.filter(({ status }) => status === kind).length} ${kind}`).join(', ');
}
