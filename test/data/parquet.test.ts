import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shortestDecimal } from '../../src/data/readers/parquet-types.js';
import { openStream } from '../../src/data/readers/read.js';
import { readFrame } from '../../src/index.js';
import { extentOf, mostCellsIn } from '../../src/inputs/room.js';
import { refusal } from '../files/refusal.js';
import { scratchFile } from '../support/files.js';
import { cellsOf } from '../support/tables.js';
import { contentOf, fixture } from './fixtures.js';

const bytesOf = (name) => readFileSync(fixture(`${name}.parquet`));
const read = (content, options) => readFrame(scratchFile('a.parquet', content), options);
const csvContent = async (name, options) => contentOf(await readFrame(fixture(`${name}.csv`), options));

/** Thrift's form of a count. */
function varint(count) {
  const bytes = [];
  for (let rest = 2n * BigInt(count); bytes.length === 0 || rest > 0n; rest >>= 7n)
    bytes.push(Number(rest & 127n) | (rest > 127n ? 128 : 0));
  return Buffer.from(bytes);
}

/** The file with each count of `from` rows in its footer changed to `to`. */
function claiming(name, from, to) {
  const bytes = bytesOf(name);
  const start = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
  const [old, claimed] = [from, to].map((count) => `\x16${varint(count).toString('latin1')}`);
  const footer = Buffer.from(
    bytes.toString('latin1', start, bytes.length - 8).replaceAll(old, claimed),
    'latin1',
  );
  const end = Buffer.from(bytes.subarray(-8));
  end.writeUInt32LE(footer.length);
  return Buffer.concat([bytes.subarray(0, start), footer, end]);
}

test.each(['', '-none', '-gzip', '-brotli', '-zstd', '-lz4', '-v2', '-delta', '-checksums'])(
  'homes%s.parquet reads as its CSV',
  async (kind) => expect(contentOf(await read(bytesOf(`homes${kind}`)))).toEqual(await csvContent('homes')),
);

test('a gzipped file reads as its CSV', async () =>
  expect(contentOf(await read(gzipSync(bytesOf('homes'))))).toEqual(await csvContent('homes')));

test.each([
  ['types', {}],
  ['types-plain', {}],
  ['types', { text: ['int64', 'uint64', 'stamp', 'clock', 'digits'] }],
  ['types-plain', { text: ['stamp', 'clock'], missing: ['0.3', 'low'], ignore: ['wide'] }],
  ['homes', { text: ['listed'], labels: ['rooms'] }],
])('%s.parquet reads as its CSV under %j', async (name, options) =>
  expect(contentOf(await read(bytesOf(name), options))).toEqual(
    await csvContent(name.split('-')[0], options),
  ),
);

test('a decimal comma does not change stored numbers', async () =>
  expect(contentOf(await read(bytesOf('homes'), { decimal: 'comma' }))).toEqual(await csvContent('homes')));

test('a float32 is read as a decimal that gives it back, and as the one typed if that was short', () => {
  fc.assert(
    fc.property(fc.float(), (single) => Object.is(Math.fround(shortestDecimal(single)), single)),
    { numRuns: 2000 },
  );
  fc.assert(
    fc.property(
      fc.integer({ min: -999_999, max: 999_999 }),
      fc.integer({ min: -30, max: 30 }),
      (digits, power) => {
        const typed = Number(`${digits}e${power}`);
        return shortestDecimal(Math.fround(typed)) === typed;
      },
    ),
    { numRuns: 2000 },
  );
});

test('a pandas index comes first if it has a name, and is left out if not', async () => {
  for (const name of ['index-named', 'index-unnamed']) {
    const frame = await read(bytesOf(name));
    expect(frame.dialect.names).toEqual(['site', 'x', 'y']);
    expect(cellsOf(frame)[2]).toEqual(['c', 3.5, 0]);
  }
});

test('a nested column is named, unless it is left out', async () => {
  const bytes = bytesOf('nested');
  expect(await refusal(read(bytes))).toMatch(/column "tags" is nested: it holds lists.*--ignore/);
  expect(await refusal(read(bytes, { ignore: ['tags'] }))).toMatch(/"place" is nested: it holds records/);
  expect(cellsOf(await read(bytes, { ignore: ['tags', 'place'] }))).toEqual([
    [null, 1, null, 3],
    [null, 2, null, 4],
  ]);
});

test('bytes are read as text only if they are UTF-8', async () => {
  const bytes = bytesOf('bytes');
  expect(await refusal(read(bytes))).toMatch(/column "indexed" holds bytes that are not UTF-8.*--ignore/);
  expect(await refusal(read(bytes, { ignore: ['indexed'] }))).toMatch(/column "plain" holds bytes/);
  expect(cellsOf(await read(bytes, { ignore: ['indexed', 'plain'] }))).toEqual([
    ['Müller', null, null],
    [null, null, null],
  ]);
});

test('a stream gives the rows before the first bad cell, and then names its row', async () => {
  const { head, frames, close } = await openStream(fixture('infinite.parquet'), {});
  expect(cellsOf(head)).toEqual([[1, 1]]);
  const drain = async () => {
    for await (const frame of frames) expect(frame).toBe(head);
  };
  expect(await refusal(drain())).toMatch(/row 2, column 2 \("y"\): "-Infinity" is not a number/);
  await close();
});

test('the footer, and not the size of the file, says whether the rows fit in memory', async () => {
  const path = fixture('one-page.parquet');
  expect(mostCellsIn(path)).toBeGreaterThanOrEqual(50e6);
  expect(await extentOf(path, {}, 1000, true)).toEqual({ cells: 50e6 });
});

test('the open pages must fit in their share of --memory, where a dictionary page takes a byte for each cell', async () => {
  const path = fixture('wide.parquet');
  expect(await readFrame(path, { memory: 2e6 })).toMatchObject({ rows: 5000, columns: 40 });
  expect(await refusal(readFrame(path, { memory: 5e5 }))).toMatch(
    /wide.parquet is too large: a page of each column.*100 kB.*raise --memory/,
  );
});

test('a dictionary of 256 values keeps its last value apart from null', async () => {
  const cells = cellsOf(await readFrame(fixture('wide.parquet'))).map(([cell]) => cell);
  expect(cells).toEqual(cells.map((_, row) => (row % 257 < 256 ? row % 257 : null)));
});

test.each([
  ['no rows', () => bytesOf('empty'), /has no rows/],
  ['no end', () => bytesOf('homes').subarray(0, 3000), /a.parquet is cut short/],
  ['only a start', () => bytesOf('homes').subarray(0, 5), /cut short/],
  ['a trillion rows', () => claiming('homes-none', 60, 1e12), /too large: the limit is 100,000,000 rows/],
  ['a billion rows', () => claiming('homes-none', 60, 1e9), /too large/],
  ['more rows than it has', () => claiming('homes-none', 60, 61), /damaged: column "listed" of row group 1/],
  ['row groups that do not add up', () => claiming('homes', 60, 61), /damaged: its footer.*61 rows/],
  ['a huge page', () => bytesOf('one-page'), /too large: a page of column "x" unpacks to 400 MB/],
  ['a changed byte', () => bytesOf('homes-checksums').fill(9, 100, 101), /"listed".*checksum/],
  [
    'a run of a billion values',
    () => {
      const bytes = bytesOf('homes-none');
      // These bytes say that none of the first column's 60 values is null.
      bytes.set([0xfe, 0xff, 0xff, 0xff, 0x07], bytes.indexOf(Buffer.of(2, 0, 0, 0, 120, 1)) + 4);
      return bytes;
    },
    /a run is longer than its page/,
  ],
])('a file with %s is refused', async (_, content, cause) =>
  expect(await refusal(read(content()))).toMatch(cause),
);

test('a damaged file is read or refused by name, and never crashes', async () => {
  const names = fc.constantFrom('homes', 'homes-none', 'homes-v2', 'homes-delta', 'homes-lz4', 'types');
  await fc.assert(
    fc.asyncProperty(
      names,
      fc.nat(),
      fc.uint8Array({ minLength: 1, maxLength: 6 }),
      async (name, at, junk) => {
        const bytes = bytesOf(name);
        bytes.set(junk, 5 + (at % (bytes.length - 11)));
        await read(bytes).catch((error) =>
          expect(error).toMatchObject({
            name: 'InputError',
            message: expect.stringMatching(/^[^\n]*a\.parquet[^\n]*$/),
          }),
        );
      },
    ),
    { numRuns: 150 },
  );
});

test('a CSV whose first column is PAR1 is still a CSV', async () =>
  expect(cellsOf(await read('PAR1,PAR2\n1,2\n'))).toEqual([[1, 2]]));
