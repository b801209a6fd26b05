import fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { csvFrames } from '../../src/data/readers/csv.js';
import { Action, scanLines, scanSpace } from '../../src/data/readers/csv-scan.js';
import { wholeLines } from '../../src/data/readers/lines.js';

function scanned(text, actions) {
  const bytes = Buffer.from(text);
  const space = scanSpace(bytes.length, actions.length);
  space.bytes.set(bytes);
  const scan = scanLines(space, bytes.length, {
    separator: 44,
    mark: 46,
    actions: Uint8Array.from(actions),
    codes: [],
    isUnderWord: Uint8Array.from(actions, () => 1),
  });
  if (!scan) return undefined;
  const cells = [...space.values.subarray(0, scan.rows * actions.length)];
  for (const cell of space.listed.subarray(0, scan.listedCount)) cells[cell] = scan.texts[cells[cell]];
  return cells;
}

const finite = fc.double({ noNaN: true, noDefaultInfinity: true });
const moderate = fc.tuple(fc.integer(), fc.integer({ min: -30, max: 20 })).map(([a, b]) => (a / 7) * 10 ** b);
const numeral = fc.oneof(
  finite.map(String),
  moderate.map(String),
  fc.tuple(moderate, fc.nat(20)).map(([value, digits]) => value.toExponential(digits)),
  fc.tuple(moderate, fc.nat(12)).map(([value, digits]) => value.toFixed(digits)),
  fc.stringMatching(/^-?\d{1,22}(\.\d{0,22})?([eE][+-]?\d{1,2})?$/),
  fc.bigInt(2n ** 53n - 9n, 2n ** 53n + 9n).map(String),
  fc.constantFrom(
    '-0',
    '-0.0',
    '0e999',
    '1e-400',
    '1e22',
    '1e23',
    '9007199254740993.0',
    '4503599627370496.5',
  ),
);

describe('the scan of lines', () => {
  it('gives the bits of Number', () => {
    fc.assert(
      fc.property(fc.array(numeral, { minLength: 1, maxLength: 40, size: 'max' }), (cells) => {
        expect(scanned(`${cells}\n`, Array(cells.length).fill(Action.Parse))).toEqual(cells.map(Number));
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('finds the cells that papaparse wrote', () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab", é合'), maxLength: 4 });
    const rows = fc.array(fc.tuple(text, fc.constant('x'), text), { minLength: 1 });
    fc.assert(
      fc.property(rows, fc.boolean(), fc.constantFrom('\n', '\r\n', '\r'), (cells, quotes, newline) => {
        const written = Papa.unparse(cells, { quotes, newline }) + newline;
        expect(scanned(written, [Action.List, Action.List, Action.List])).toEqual(cells.flat());
      }),
      { seed: 2, numRuns: 200 },
    );
  });

  it.each(['1\n', '1,2,3\n', '1,"a\nb"\n', '1,a"b\n', '1,"a"b\n', ' ,\n'])('declines %j', (line) => {
    expect(scanned(`1,2\n${line}`, [Action.Parse, Action.Parse])).toBeUndefined();
  });
});

describe('a scanned table', () => {
  const ODD = [
    '',
    ' ',
    'NA',
    'nan',
    '-',
    '?',
    '0',
    '-0',
    '+1',
    '.5',
    '5.',
    '1e3',
    ' 7',
    '7 ',
    '"8"',
    ' "a"',
    '-999',
  ]
    .concat([
      '1,234',
      '1.234',
      '2,5',
      '"2,5"',
      '0x1F',
      ' 0x1F',
      '1e999',
      '1e',
      '$3',
      '4%',
      'a',
      'b',
      '2020',
      'é',
    ])
    .concat(['"a ""b"""', '""', '"a\nb"', 'a"b', '"', '2024-01-31', '\ufeff1', '\t']);
  const USUAL = { point: ['1.5', '-2.25'], comma: ['1,5', '-2,25'], whole: ['3', '40'], text: ['u', 'v'] };
  const KINDS = { ...USUAL, date: ['2024-02-01', '2023-05-06'], empty: ['', ''] };
  const tables = fc.record({
    separator: fc.constantFrom(',', ';', '\t'),
    newline: fc.constantFrom('\n', '\r\n'),
    header: fc.constantFrom(['a', 'b', 'c'], ['a', '2020', 'c'], ['', 'b', 'c'], ['b', 'c'], undefined),
    kinds: fc.array(fc.constantFrom(...Object.keys(KINDS)), { minLength: 3, maxLength: 3 }),
    runs: fc.array(
      fc.array(
        fc.oneof(
          { weight: 12, arbitrary: fc.tuple(fc.nat(2), fc.constantFrom(...ODD)) },
          fc.constantFrom('header', 'empty', 'blank', 'short', 'padded'),
        ),
        { minLength: 1, maxLength: 3 },
      ),
      { minLength: 1, maxLength: 5 },
    ),
    options: fc.record(
      {
        missing: fc.constantFrom(['-999'], ['0'], ['1,234'], ['a']),
        labels: fc.constant(['3']),
        text: fc.constant(['2']),
        ignore: fc.constant(['1']),
      },
      { requiredKeys: [] },
    ),
  });

  async function read({ separator, newline, header, kinds, runs, options }, scanners) {
    const usual = (row) => kinds.map((kind) => KINDS[kind][row % 2]);
    const odd = { header: header ?? [], empty: [], blank: ['', '', ''], short: usual(0).slice(1) };
    const cellsOf = (line, row) =>
      Array.isArray(line) ? usual(row).with(...line) : (odd[line] ?? [...usual(row), '']);
    const textOf = (rows, end) => rows.map((cells) => cells.join(separator) + end).join('');
    const head = textOf([...(header ? [header] : []), ...[0, 1, 2, 3].map(usual)], '\n');
    const rest = wholeLines(
      'a.csv',
      runs.map((run) => Buffer.from(textOf(run.map(cellsOf), newline))),
    );
    const seen = [];
    try {
      for await (const frame of csvFrames('a.csv', head, rest, options, scanners))
        seen.push(structuredClone({ ...frame, values: [...frame.values], lines: [...frame.lines] }));
    } catch (error) {
      seen.push(error.message);
    }
    return seen;
  }

  it('has the frames and the errors that it has when every run is declined', async () => {
    let accepted = 0;
    const declining = { count: 1, scan: async () => undefined };
    const scanning = {
      count: 2,
      async scan(_thread, ...job) {
        const scan = scanLines(...job);
        accepted += Number(scan !== undefined);
        return scan;
      },
    };
    await fc.assert(
      fc.asyncProperty(tables, async (table) => {
        const expected = await read(table, declining);
        expect(await read(table)).toEqual(expected);
        expect(await read(table, scanning)).toEqual(expected);
      }),
      { seed: 3, numRuns: 300 },
    );
    expect(accepted).toBeGreaterThan(100);
  });
});
