import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFrame } from '../../src/index.js';
import { refusal } from '../files/refusal.js';
import { scratchFile } from '../support/files.js';
import { cellsOf } from '../support/tables.js';

const read = (content, options) => readFrame(scratchFile('a.csv', content), options);
const CLEAN = 'size,town,price\n1.5,Ely,1200.25\n,Hull,-3\n20,Ely,0\n';
const CELLS = [
  [1.5, 'Ely', 1200.25],
  [null, 'Hull', -3],
  [20, 'Ely', 0],
];

test.each([
  ['as it is', CLEAN],
  ['gzipped', gzipSync(CLEAN)],
  ['with a byte-order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with CR alone, and none at the end', CLEAN.trim().replaceAll('\n', '\r')],
  ['with tabs', CLEAN.replaceAll(',', '\t')],
  ['with bars', CLEAN.replaceAll(',', '|')],
  ['with semicolons and decimal commas', CLEAN.replaceAll(',', ';').replaceAll('.', ',')],
  ['with grouped digits and currency', 'size;town;price\n1,5;Ely;1.200,25 €\n;Hull;(3)\n20;Ely;0\n'],
  [
    'with spaces before quotes',
    'size, "town", price\n1.5, "Ely", "1,200.25"\nNA, "Hull", -3\n20, "Ely", 0\n',
  ],
  ['aligned by blanks', '# size town price\n 1.5  Ely   1200.25\n   ?  Hull  -3\n  20  Ely   0\n'],
  ['under titles', `sep=,\nSales, 2024\n\n${CLEAN}`],
  ['under a padded title', `Sales,,\n,,\nExported,today,\n${CLEAN}`],
  ['with empty rows', CLEAN.replaceAll('\n', '\n,,\n\n')],
  ['with a separator after each row', CLEAN.replace(/(\d)\n/g, '$1,\n')],
  ['with its header again', CLEAN.replace('20,', 'size,town,price\n20,')],
])('a table %s reads the same', async (_, content) => {
  const frame = await read(content);
  expect(frame.fields.map(({ name }) => name)).toEqual(['size', 'town', 'price']);
  expect(cellsOf(frame)).toEqual(CELLS);
});

test.each([
  [
    "R's row names",
    '"a","b"\n"1",0.5,7\n"2",1.5,8\n',
    {},
    [
      [1, 0.5, 7],
      [2, 1.5, 8],
    ],
    ['Unnamed: 0', 'a', 'b'],
  ],
  [
    "R's row names, by blanks",
    '"a" "b"\n"x y" 0.5 7\n"z" 1.5 8\n',
    {},
    [
      ['x y', 0.5, 7],
      ['z', 1.5, 8],
    ],
    ['Unnamed: 0', 'a', 'b'],
  ],
  [
    'blanks, then a tab',
    ' 4.5  1\t"a  b"\n-2.5  ?\t"c"\n',
    {},
    [
      [4.5, 1, 'a  b'],
      [-2.5, null, 'c'],
    ],
    ['column1', 'column2', 'column3'],
  ],
  [
    'a space before quotes in quotes',
    'a,b\n1,"big, ""XL"""\n2,  "x, y"\n',
    {},
    [
      [1, 'big, "XL"'],
      [2, 'x, y'],
    ],
    ['a', 'b'],
  ],
  [
    'a code for a gap',
    'a,b\n-999.0,x\n1.5,-999.00\n-9.99e2,y\n',
    { missing: ['-999'] },
    [
      [null, 'x'],
      [1.5, null],
      [null, 'y'],
    ],
    ['a', 'b'],
  ],
  [
    'a code with a decimal comma',
    'a;b\n-999,0;1\n1,5;2\n',
    { missing: ['-999'] },
    [
      [null, 1],
      [1.5, 2],
    ],
    ['a', 'b'],
  ],
  [
    'a word for a gap in its first row',
    'unknown,1\n2,3\n',
    { missing: ['unknown'] },
    [
      [null, 1],
      [2, 3],
    ],
    ['column1', 'column2'],
  ],
])('a table with %s is read', async (_, content, options, cells, names) => {
  const frame = await read(content, options);
  expect(frame.fields.map(({ name }) => name)).toEqual(names);
  expect(cellsOf(frame)).toEqual(cells);
});

test('a separator after each row adds no column to a table with no header', async () =>
  expect(cellsOf(await read('1,2,\n3,4,\n'))).toEqual([
    [1, 2],
    [3, 4],
  ]));

test('a first row of numbers is data, even if most of it is missing', async () => {
  const frame = await read('7,,\n1,2,3\n4,5,6\n');
  expect(frame.named).toBe(false);
  expect(cellsOf(frame)).toEqual([
    [7, null, null],
    [1, 2, 3],
    [4, 5, 6],
  ]);
  expect((await read('2019,2020\n1,2\n', { header: true })).rows).toBe(1);
});

test.each([
  '2024-01-31',
  '31/01/2024',
  '31.1.24',
  '31 Jan 2024',
  'January 31, 2024',
  '2024-01-31T10:00:00Z',
  '20240131',
])('%s is a date', async (date) =>
  expect((await read(`date;y\n${date};1\n${date};2\n`)).fields[0].kind).toBe('date'),
);

test.each([
  ['a,b\n1,2\n3,oops\n5,6\n', /a.csv, line 3, column 2 \("b"\): "oops" is not a number/],
  ['a,b\n"x\ny",2\n\nz,0x1F\nw,3\n', /line 5, column 2/],
  ['a,b\n1,1e999\n2,3\n4,5\n', /"1e999" is not a number/],
  [`a,b\n${'1,unknown\n'.repeat(9)}1,2\n1,3\n`, /line 2, column 2.*"unknown".*--missing/],
  ['a;b\n1,234;1\n2,500;2\n', /line 2, column 1.*could be 1234 or 1.234.*--decimal/],
  ['a;b\n1,5;1,5\n2.5;2\n', /line 3, column 1.*decimal comma/],
  ['a,b,c\n1,2,3\n4,5,6\n7,8', /line 4 has 2 cells/],
  ['a,b\n1,2\n3,4\n5,6,7\n', /line 4 has 3 cells/],
  ['a,b\n1,x\n2,"y\n3,z\n', /line 3: a quote is not closed/],
  ['a,a\n1,2\n', /two columns named "a"/],
  ['1,oops,3\n4,5,6\n7,8,9\n', /"oops" among 2 numbers.*--header/],
  ['a,b\n', /no rows/],
  ['', /no rows/],
  [Buffer.from('a,b\n1,é\n', 'latin1'), /not UTF-8/],
  [Buffer.from('PK\x03\x04'), /zip archive/],
  [Buffer.from('BZh91AY&SY'), /bzip2/],
  [Buffer.from('\xfd7zXZ\0', 'latin1'), /compressed with xz/],
  [gzipSync(`${'a.csv'.padEnd(257, '\0')}ustar\0`), /tar archive/],
  ['1,3 1:0.5 2:1\n2 1:1\n', /line 1.*multi-label SVMlight/],
  ['2 1:1\n1,234 1:0.5\n', /line 2.*multi-label SVMlight/],
  ['a,b\n0.5,1,2\n1.5,3,4\n', /2 names over more columns/],
  [gzipSync(CLEAN).subarray(0, 30), /cut short/],
  [`${Array(20_001).fill(1)}\n`, /20,001 columns.*limit/],
])('%j is refused with its cause', async (content, cause) =>
  expect(await refusal(read(content))).toMatch(cause),
);

test('the fixes that messages name do work', async () => {
  expect(cellsOf(await read('a;b\n1,234;x\n', { decimal: 'comma' }))).toEqual([[1.234, 'x']]);
  expect(
    cellsOf(await read('a,b\n1.5,-999\n2,Unknown\n3,4\n', { missing: ['unknown', '-999'] })).map(
      (row) => row[1],
    ),
  ).toEqual([null, null, 4]);
  expect(cellsOf(await read('a,b\n1,2\n3,oops\n', { text: ['B'] }))[0]).toEqual([1, '2']);
});

test('a stray word far down a large file is found on its line', async () => {
  const row = '0.5,"two\r\nlines, é"\r\n';
  expect(await refusal(read(`a,b\r\n${row.repeat(60_000)}x,y\r\n`))).toMatch(/line 120002, column 1/);
});

test('any table survives being written and read', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.tuple(
          fc.double({ noNaN: true, noDefaultInfinity: true }),
          fc.stringMatching(/^w[a-z,;"\n ]{0,6}w$/),
        ),
        { minLength: 1 },
      ),
      fc.constantFrom(',', ';', '\t'),
      async (rows, separator) => {
        const lines = rows.map(([x, word]) => `${x}${separator}"${word.replaceAll('"', '""')}"\n`);
        const frame = await read(`x${separator}word\n${lines.join('')}`, { decimal: 'point' });
        expect(cellsOf(frame)).toEqual(rows.map(([x, word]) => [x + 0, word]));
      },
    ),
  ));
