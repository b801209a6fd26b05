import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { refusal } from '../files/refusal.js';
import { scratchFile } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { fixture } from './fixtures.js';

const CSV = fixture('homes.csv');
const [HEADER, ...LINES] = readFileSync(CSV, 'utf8').trim().split('\n');
const ARFF = `@relation homes
@attribute listed date yyyy-MM-dd
@attribute area real
@attribute rooms integer
@attribute town {Ely, 'Hull, East', Málaga}
@attribute garden {True, False}
@attribute price real
@data
${LINES.join('\n').replace(/,(?=,)/g, ',?')}
`;
const FILES = {
  Parquet: () => fixture('homes.parquet'),
  workbook: () => fixture('homes.xlsx'),
  ARFF: () => scratchFile('homes.arff', ARFF),
};

async function outcomeOf(data, options) {
  const { model, history } = await train(data, { target: 'price', ...noThreads(), ...options });
  return { beta: model.beta, history, outputs: model.outputs(await model.read(CSV)) };
}

const ROWS = { hidden: 8, nodes: 3 };
const RUNS = {
  'rows that are held': () => ROWS,
  'rows in passes': () => ({ ...ROWS, passRows: 16 }),
  'a test file': (test) => ({ ...ROWS, test }),
  'a stream': () => ({ ...ROWS, online: true, chunk: 20 }),
  'split columns': () => ({ solver: 'dfog', target: 'garden', nodes: 2 }),
};

for (const [format, fileOf] of Object.entries(FILES)) {
  test.each(Object.entries(RUNS))(`${format}: %s`, async (_, optionsFor) => {
    const file = fileOf();
    expect(await outcomeOf(file, optionsFor(file))).toEqual(await outcomeOf(CSV, optionsFor(CSV)));
  });
}

test('sheets of one workbook may be the sites and the test rows', async () => {
  const [first, later] = [LINES.slice(0, 40), LINES.slice(40)].map((lines) =>
    scratchFile('a.csv', [HEADER, ...lines].join('\n')),
  );
  const book = fixture('sheets.xlsx');
  expect(
    await outcomeOf([`${book}#1`, `${book}#Later homes`], { hidden: 8, test: book, sheet: 'Titled' }),
  ).toEqual(await outcomeOf([first, later], { hidden: 8, test: CSV }));
});

test('--memory reaches the readers', async () =>
  expect(await refusal(outcomeOf(fixture('homes.xlsx'), { memory: '120MB' }))).toMatch(/read whole/));
