import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFrame } from '../../src/index.js';
import { refusal } from '../files/refusal.js';
import { scratchFile } from '../support/files.js';
import { cellsOf } from '../support/tables.js';
import { contentOf } from './fixtures.js';

const read = (content, options) => readFrame(scratchFile('a.arff', content), options);

const HEADER = `% Invented homes.
@RELATION 'some homes'

@Attribute 'floor area' REAL % in m²
@attribute\trooms integer [1,9]
@ATTRIBUTE town{Ely, 'Hull, East', "St Mary's", Milton Keynes}
@attribute band {3,1,2}
@attribute listed date "yyyy"
@attribute note STRING
@Data
`;
const ROWS = [
  [50.5, 2, 'Hull, East', '1', null, "it's 5%"],
  [null, 0, 'Ely', '3', null, null],
  [-1e-3, 4, 'Milton Keynes', null, null, '{a}'],
];
const DENSE = `${HEADER}50.5, 2, 'Hull, East', 1, 2024, 'it\\'s 5%' % a remark
% Between the rows.

?,0,Ely,3,?,?
-1E-3,4,Milton Keynes,?,"2021","{a}",{1}
`;

test.each([
  ['dense', DENSE],
  ['gzipped', gzipSync(DENSE)],
  ['from Windows', `\ufeff${DENSE.replaceAll('\n', '\r\n').trim()}`],
  ['under a long preamble', `${'% A line of the licence.\n'.repeat(20_000)}${DENSE}`],
  [
    'parted by blanks',
    `${HEADER}50.5\t2\t'Hull, East'\t1\t2024\t"it's 5%"\n? 0 Ely 3 ? ?\n-.001  4 'Milton Keynes' ? 2021 '{a}'\n`,
  ],
  [
    'sparse',
    `${HEADER}{0 50.5, 1 2, 2 'Hull, East', 3 1, 5 "it's 5%"}\n{0 ?}\n{5 '{a}',0 -0.001,1 4,2 'Milton Keynes',3 ?}, {1.0}\n`,
  ],
])('a file may be %s', async (_, content) => {
  const frame = await read(content);
  expect(frame.fields.map(({ name, kind }) => `${name}: ${kind}`)).toEqual([
    'floor area: number',
    'rooms: number',
    'town: text',
    'band: text',
    'listed: date',
    'note: text',
  ]);
  expect(cellsOf(frame)).toEqual(ROWS);
});

test('the options come before the declared types, but the decimal mark is always a point', async () => {
  const frame = await read(DENSE, {
    numbers: ['band'],
    text: ['listed'],
    ignore: ['town'],
    decimal: 'comma',
  });
  expect(cellsOf(frame)[0]).toEqual([50.5, 2, null, 1, '2024', "it's 5%"]);
  expect([...frame.lines]).toEqual([11, 14, 15]);
});

test('any table reads as its CSV, dense or sparse', async () => {
  const word = fc
    .string({ unit: fc.constantFrom(...`ab ,'"%{}\\é?`), maxLength: 6 })
    .map((text) => `w${text}w`);
  const number = fc.oneof(fc.constant(0), fc.double({ noNaN: true, noDefaultInfinity: true }));
  const row = fc.tuple(fc.option(number), fc.option(word), fc.integer());
  const quote = (text) => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const arffCell = (cell) => (typeof cell === 'string' ? quote(cell) : (cell ?? '?'));
  const csvCell = (cell) => (typeof cell === 'string' ? `"${cell.replaceAll('"', '""')}"` : (cell ?? ''));
  await fc.assert(
    fc.asyncProperty(fc.array(row, { minLength: 1 }), fc.boolean(), async (rows, isSparse) => {
      const words = [...new Set(rows.flatMap((cells) => cells[1] ?? []))];
      const lines = rows.map((cells) =>
        isSparse
          ? `{${cells.flatMap((cell, i) => (cell === 0 || cell === words[0] ? [] : `${i} ${arffCell(cell)}`))}}`
          : cells.map(arffCell),
      );
      const arff = `@relation r\n@attribute x real\n@attribute c {${words.map(quote)}}\n@attribute y numeric\n@data\n`;
      const csv = `x,c,y\n${rows.map((cells) => cells.map(csvCell)).join('\n')}`;
      expect(contentOf(await read(arff + lines.join('\n')))).toEqual(
        contentOf(await read(csv, { text: ['c'] })),
      );
    }),
  );
});

const SMALL = '@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n1,a\n2,b\n';

test('rows are read across many runs of lines', async () => {
  const frame = await read(SMALL + '3,b\n'.repeat(100_000));
  expect([frame.rows, frame.lines.at(-1), ...frame.values.slice(-2)]).toEqual([100_002, 100_006, 3, 1]);
});

test.each([
  [`${SMALL}3\n`, /a.arff, line 7 has 1 value, and the file 2 attributes/],
  [`${SMALL}3,a,4\n`, /line 7 has 3 values/],
  [`${SMALL}x,a\n`, /line 7, column 1 \("x"\): "x" is not a number/],
  [`${SMALL}3,z\n`, /line 7, column 2 \("c"\): "z" is not among the attribute's values, "a", "b"/],
  [`${SMALL}3,'a\n`, /line 7: a quote is not closed/],
  [`${SMALL}3,a,{2}\n`, /line 7 has the weight "2"/],
  [`${SMALL}{2 1}\n`, /"2" is not an index from 0 to 1/],
  [`${SMALL}{0 1, 0 2}\n`, /index 0 twice/],
  [`${SMALL}{0}\n`, /"0" is not an index and a value/],
  [`${SMALL}{0 1\n`, /does not end with }/],
  [SMALL.replace('numeric', 'RELATIONAL'), /line 2: "x" is a relational attribute, which is not supported/],
  [SMALL.replace('x numeric', 'floor area numeric'), /"floor" has the type "area"/],
  [SMALL.replace('x numeric', 'x'), /line 2: an attribute needs a name and a type/],
  [SMALL.replace('x numeric', 'c numeric'), /two columns named "c"/],
  [SMALL.replace('@data\n', ''), /line 4: "1,a" is not @relation, @attribute or @data/],
  [SMALL.split('@data')[0], /no @data line/],
  [SMALL.split('1,a')[0], /no rows/],
  ['@relation r\n@data\n1\n', /before any @attribute/],
])('case %# is refused with its cause', async (content, cause) =>
  expect(await refusal(read(content))).toMatch(cause),
);
