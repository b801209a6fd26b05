import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readFrame } from '../../src/index.js';
import { refusal } from '../files/refusal.js';
import { scratchFile } from '../support/files.js';
import { cellsOf } from '../support/tables.js';
import { contentOf, fixture } from './fixtures.js';

const [HOMES, SHEETS, CELLS] = ['homes', 'sheets', 'cells'].map((name) => fixture(`${name}.xlsx`));
const read = (content, options) => readFrame(scratchFile('a.xlsx', content), options);
const csvContent = async (options) => contentOf(await readFrame(fixture('homes.csv'), options));

/** A workbook with one piece of a sheet's XML replaced. */
function edited(path, sheet, from, to) {
  const parts = unzipSync(readFileSync(path));
  const name = `xl/worksheets/sheet${sheet}.xml`;
  const xml = strFromU8(parts[name]);
  expect(xml).toMatch(from);
  return Buffer.from(zipSync({ ...parts, [name]: strToU8(xml.replace(from, to)) }));
}

test.each([{}, { text: ['listed', 'rooms'] }, { missing: ['Ely', '5'], ignore: ['area'] }])(
  'the only sheet that is not empty reads as its CSV under %j',
  async (options) => expect(contentOf(await readFrame(HOMES, options))).toEqual(await csvContent(options)),
);

test('a workbook may be gzipped', async () =>
  expect(contentOf(await read(gzipSync(readFileSync(HOMES))))).toEqual(await csvContent()));

test('titles, empty rows and a repeated header are passed over, and rows keep their numbers', async () => {
  const frame = await readFrame(SHEETS, { sheet: 'Titled' });
  expect(contentOf(frame)).toEqual(await csvContent());
  expect([frame.lines[0], frame.lines[30]]).toEqual([5, 38]);
});

test.each([
  ['', 'later_HOMES', 20],
  ['', '4', 20],
  ['', '1', 40],
  ['#Later homes', undefined, 20],
  ['#2', 'Later homes', 60],
])('the path ending %j and the sheet %j give %i rows', async (ending, sheet, rows) =>
  expect((await readFrame(SHEETS + ending, { sheet })).rows).toBe(rows),
);

test.each([
  [undefined, /has the sheets "Notes", "Titled", "1", "Later homes"\. Choose one with --sheet/],
  ['March', /has no sheet "March"\. Its sheets are "Notes"/],
  ['0', /has no sheet "0"/],
  ['7', /has no sheet "7"/],
  ['5', /nothing in its sheet "Empty"/],
  ['Chart', /nothing in its sheet "Chart"/],
])('the sheet %j is refused', async (sheet, cause) =>
  expect(await refusal(readFrame(SHEETS, { sheet }))).toMatch(cause),
);

test('other formats ignore the option, but cannot have a sheet in their path', async () => {
  expect((await readFrame(fixture('homes.csv'), { sheet: 'Homes' })).rows).toBe(60);
  expect(await refusal(readFrame(`${fixture('homes.csv')}#Homes`))).toMatch(/not a workbook/);
  expect((await readFrame(scratchFile('a#1.xlsx', readFileSync(HOMES)))).rows).toBe(60);
});

test('dates and times are left out, or read as text if that is asked for', async () => {
  const { fields } = await readFrame(CELLS, { sheet: 'Times' });
  expect(fields.map(({ kind }) => kind)).toEqual(['date', 'date', 'number']);
  expect(cellsOf(await readFrame(CELLS, { sheet: 'Times', text: ['at', 'opens'] }))).toEqual([
    ['2024-03-01 00:00:00', '08:10:00', 1],
    ['2024-03-01 13:20:01', '17:45:30', 2],
  ]);
});

test('numbers typed as text have their own decimal mark', async () =>
  expect(cellsOf(await readFrame(CELLS, { sheet: 'Typed' }))).toEqual([
    [1.234, 1.5],
    [2.5, 1234.5],
    [3, 0.125],
  ]));

test('a sheet may have no header', async () =>
  expect(await readFrame(CELLS, { sheet: 'No header' })).toMatchObject({
    named: false,
    rows: 2,
    columns: 3,
  }));

test('#N/A is a gap, and another error is named, as in a CSV', async () => {
  expect(await refusal(readFrame(CELLS, { sheet: 'Errors' }))).toMatch(/row 3, column 3 \("c"\): "#DIV\/0!"/);
  expect(cellsOf(await readFrame(CELLS, { sheet: 'Errors', missing: ['#DIV/0!'] })).slice(0, 2)).toEqual([
    [1, null, 3],
    [4, 5, null],
  ]);
});

test('a formula gives its saved value, and is named if it has none', async () => {
  const sheet = 'Formulas';
  const saved = edited(CELLS, 4, /(<f>2\*A(\d)<\/f>)<v ?(\/>|><\/v>)/g, '$1<v>$2.5</v>');
  expect(cellsOf(await read(saved, { sheet }))).toEqual([
    [1, 2.5],
    [4, 3.5],
  ]);
  expect(await refusal(readFrame(CELLS, { sheet }))).toMatch(
    /row 2, column 2 \("twice"\): its formula has no saved value/,
  );
  expect((await readFrame(CELLS, { sheet, ignore: ['twice'] })).rows).toBe(2);
});

const withRow = (row) => edited(HOMES, 1, '</sheetData>', `${row}</sheetData>`);

test('a long sheet is read in pieces, and its rows keep their numbers', async () => {
  const lines = [49_999, 50_000, 50_002, 50_003, 100_010];
  const rows = lines.map((line) => `<row r="${line}"><c r="B${line}"><v>${line}</v></c></row>`);
  const frame = await read(withRow(rows.join('')));
  expect([...frame.lines.slice(59)]).toEqual([61, ...lines]);
  expect(cellsOf(frame).slice(60)).toEqual(lines.map((line) => [null, line, null, null, null, null]));
});

test('rows and cells may leave out their places', async () => {
  const sheet = 'No header';
  const bare = edited(CELLS, 5, / r="\w+"/g, '');
  expect(contentOf(await read(bare, { sheet }))).toEqual(contentOf(await readFrame(CELLS, { sheet })));
  const frame = await read(withRow('<row><c/><c><v>7</v></c><c r="F62"><v>8</v></c></row>'));
  expect([frame.lines[60], cellsOf(frame)[60]]).toEqual([62, [null, 7, null, null, null, 8]]);
});

test('a workbook that would not fit in --memory is refused', async () =>
  expect(await refusal(readFrame(HOMES, { memory: 100e6 }))).toMatch(
    /homes.xlsx needs about 140 MB, since a workbook is read whole, and --memory is 100 MB/,
  ));

test('a far cell that has only a style takes no room', async () =>
  expect((await read(withRow('<row r="9000"><c r="XFD9000" s="1"/></row>'))).rows).toBe(60));

test.each([
  [
    'a far cell',
    () => withRow('<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
    /too large.*XFD1048576/,
  ],
  ['an impossible row', () => withRow('<row r="2000000000"></row>'), /damaged.*"2000000000"/],
  [
    'too many rows with no places',
    () => withRow('<row/>'.repeat(2 ** 20)),
    /more rows or columns than the format/,
  ],
  [
    'a sheet that packs too tightly',
    () => withRow(' '.repeat(11e6)),
    /too large: it unpacks to 11 MB.*of its size is 10 MB/,
  ],
  ['broken XML', () => withRow('<row r="70"><c r="A70"'), /a.xlsx is a damaged workbook/],
  ['no end', () => readFileSync(HOMES).subarray(0, 4000), /damaged workbook/],
  [
    'a changed digit',
    () => {
      const stored = Buffer.from(zipSync(unzipSync(readFileSync(HOMES)), { level: 0 }));
      stored.write('9', stored.indexOf('<v>174.064') + 3);
      return stored;
    },
    /damaged.*sheet1.xml" does not match its checksum/,
  ],
  [
    'only a CSV in it',
    () => zipSync({ 'a.csv': strToU8('a,b\n1,2\n') }),
    /zip archive, and not an .xlsx.*Unzip/,
  ],
  ['the parts of an .ods', () => zipSync({ 'content.xml': strToU8('<a/>') }), /OpenDocument/],
  [
    'a part that unpacks to 400 MB',
    () => {
      const bytes = Buffer.from(zipSync({ 'xl/workbook.xml': new Uint8Array(4e5) }, { level: 0 }));
      bytes.writeUInt32LE(4e8, bytes.lastIndexOf('PK\x01\x02') + 24);
      return bytes;
    },
    /too large: it unpacks to 400 MB/,
  ],
])('a file with %s is refused', async (_, content, cause) =>
  expect(await refusal(read(content()))).toMatch(cause),
);

test('a damaged workbook is refused by name, or still has the same table', async () => {
  const expected = await csvContent();
  await fc.assert(
    fc.asyncProperty(fc.nat(), fc.uint8Array({ minLength: 1, maxLength: 4 }), async (at, junk) => {
      const bytes = readFileSync(HOMES);
      bytes.set(junk, 4 + (at % (bytes.length - 8)));
      await read(bytes).then(
        (frame) => expect(contentOf(frame)).toEqual(expected),
        (error) =>
          expect(error).toMatchObject({ name: 'InputError', message: expect.stringContaining('a.xlsx') }),
      );
    }),
    { numRuns: 100 },
  );
});
