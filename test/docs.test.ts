import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { resultOf } from './support/command.js';
import { scratchFile, scratchFolder } from './support/files.js';
import { found } from './support/found.js';
import { train } from './support/library.js';
import { thinFile, thinRows } from './support/linear.js';
import { HOMES_SCHEMA } from './support/schemas.js';
import { homes } from './support/tables.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const examplesIn = (page, language) =>
  [
    ...readFileSync(join(ROOT, page), 'utf8').matchAll(
      new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'),
    ),
  ].map((match) => match[1]);
const pages = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const programs = pages.flatMap((page) =>
  examplesIn(page, 'js').flatMap((code) => (code.includes("from 'coppice'") ? { page, code } : [])),
);

test.each(found(programs, 'programs in the docs'))(
  'an example in $page prints what its comments say',
  ({ code }) => {
    const cwd = scratchFolder();
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(ROOT, join(cwd, 'node_modules', 'coppice'), 'junction');
    writeFileSync(join(cwd, 'example.mjs'), code);
    const promised = [...code.matchAll(/console\.log\(.*\); \/\/ (.*\n)/g)].map((match) => match[1]).join('');
    expect(spawnSync(process.execPath, ['example.mjs'], { cwd, encoding: 'utf8' })).toMatchObject({
      stdout: promised,
      stderr: '',
      status: 0,
    });
  },
);

test('the solver in the docs is DC-ELM, as they say', async () => {
  const file = scratchFile('mine.mjs', examplesIn('docs/solvers.md', 'js').at(-1));
  const [own, builtIn] = await Promise.all(
    [file, 'dcelm'].map((solver) => resultOf(`run sinc --hidden 20 --rounds 100 --solver ${solver}`)),
  );
  expect(own.distance).toBeCloseTo(builtIn.distance, 6);
});

test('the gradient method in the docs is EXTRA, as they say', async () => {
  const file = scratchFile('mine.mjs', examplesIn('docs/gradient-methods.md', 'js').at(-1));
  const [own, builtIn] = await Promise.all(
    [file, 'extra'].map((solver) =>
      resultOf(`run sinc --hidden 20 --rounds 100 --step 0.5/S --solver ${solver}`),
    ),
  );
  expect(own.distance).toBe(builtIn.distance);
});

const lacksNumpy = spawnSync('python3', ['-c', 'import numpy']).status !== 0;

test.skipIf(lacksNumpy)('the NumPy page reads gaps and other spellings as predict does', async () => {
  const cwd = scratchFolder();
  const { model } = await train(
    { x: homes(40) },
    { target: 'price', hidden: 10, nodes: 1, missing: ['-999'] },
  );
  mkdirSync(join(cwd, 'run'));
  await model.save(join(cwd, 'run', 'model.safetensors'));
  const rows = [
    { Area: 50, rooms: '', town: ' HULL.' },
    { Area: -999, rooms: 'NaN', town: 'málaga' },
    { Area: '-999.0', rooms: '2', town: 'NA' },
  ];
  const code = `${examplesIn('docs/numpy.md', 'python')[0]}print([predict(row)[0] for row in ${JSON.stringify(rows)}])`;
  const printed = execFileSync('python3', ['-c', code], { cwd, encoding: 'utf8' }).split('\n')[1];
  expect(JSON.parse(printed)).toEqual(model.predict(rows).map((price) => expect.closeTo(price, 6)));
});

test.skipIf(lacksNumpy).each([
  [
    'a table',
    () => ({ x: homes(40) }),
    'price',
    '{"area": 50, "town": "Ely"}',
    [{ area: 50, rooms: null, town: 'Ely' }],
  ],
  ['LIBSVM rows', () => thinFile(thinRows(40, 3), 'quantity'), undefined, '{1: 2, 3: 0.5}', [[2, 0, 0.5]]],
])('the NumPy page predicts as a linear model of %s does', async (_, data, target, row, rows) => {
  const cwd = scratchFolder();
  const { model } = await train(data(), { target, hidden: 0, nodes: 1 });
  mkdirSync(join(cwd, 'run'));
  await model.save(join(cwd, 'run', 'model.safetensors'));
  const code = `${examplesIn('docs/numpy.md', 'python')[0]}print(predict(${row})[0])`;
  const printed = execFileSync('python3', ['-c', code], { cwd, encoding: 'utf8' }).split('\n')[1];
  expect(Number(printed)).toBeCloseTo(model.predict(rows)[0], 6);
});

test.skipIf(lacksNumpy).each([2, 3])(
  'the NumPy page gives the probabilities of %i classes',
  async (count) => {
    const cwd = scratchFolder();
    const x = homes(60).map(({ price, ...row }) => ({
      ...row,
      band: 'abc'[Math.floor(price / 900) % count],
    }));
    const { model } = await train({ x }, { target: 'band', hidden: 10, nodes: 1 });
    mkdirSync(join(cwd, 'run'));
    await model.save(join(cwd, 'run', 'model.safetensors'));
    const code = `${examplesIn('docs/numpy.md', 'python')[0]}print(probabilities(${JSON.stringify(x[4])}))`;
    const printed = execFileSync('python3', ['-c', code], { cwd, encoding: 'utf8' }).split('\n')[1];
    expect(JSON.parse(printed)).toEqual(model.probabilities([x[4]])[0].map((p) => expect.closeTo(p, 9)));
  },
);

test.skipIf(lacksNumpy).each([0, 10])(
  'the NumPy page follows a private model of %i units',
  async (hidden) => {
    const cwd = scratchFolder();
    const { model } = await train(
      { x: homes(60) },
      { target: 'town', hidden, epsilon: 9, schema: HOMES_SCHEMA },
    );
    mkdirSync(join(cwd, 'run'));
    await model.save(join(cwd, 'run', 'model.safetensors'));
    const row = { area: 900, rooms: 2, price: 700 };
    const code = `${examplesIn('docs/numpy.md', 'python')[0]}print(probabilities(${JSON.stringify(row)}))`;
    const printed = execFileSync('python3', ['-c', code], { cwd, encoding: 'utf8' }).split('\n')[1];
    expect(JSON.parse(printed)).toEqual(model.probabilities([row])[0].map((p) => expect.closeTo(p, 9)));
  },
);

test.skipIf(lacksNumpy)('the NumPy page deskews as predict does', async () => {
  const cwd = scratchFolder();
  const x = Array.from({ length: 12 }, (_, i) =>
    Object.fromEntries(Array.from({ length: 16 }, (_, at) => [`p${at}`, (i + 3) ** 2 % (at + 2)])),
  );
  const { model } = await train({ x, y: x.map((_, i) => i + 0.5) }, { hidden: 10, nodes: 1, deskew: true });
  mkdirSync(join(cwd, 'run'));
  await model.save(join(cwd, 'run', 'model.safetensors'));
  const code = `${examplesIn('docs/numpy.md', 'python')[0]}print(predict(${JSON.stringify(x[4])})[0])`;
  const printed = execFileSync('python3', ['-c', code], { cwd, encoding: 'utf8' }).split('\n')[1];
  expect(Number(printed)).toBeCloseTo(model.predict([x[4]])[0], 6);
});

test.skipIf(lacksNumpy).each(['sigmoid', 'gaussian', 'tanh', 'relu', 'fourier'])(
  'the NumPy page predicts as a %s model does',
  async (activation) => {
    const cwd = scratchFolder();
    const run = await train({ x: homes(80) }, { target: 'price', hidden: 20, activation });
    mkdirSync(join(cwd, 'run'));
    await run.model.save(join(cwd, 'run', 'model.safetensors'));
    const printed = execFileSync('python3', ['-c', examplesIn('docs/numpy.md', 'python')[0]], {
      cwd,
      encoding: 'utf8',
    });
    expect(JSON.parse(printed)[0]).toBeCloseTo(
      run.model.predict([{ area: 85.5, rooms: null, town: 'Hull' }])[0],
      6,
    );
  },
);
