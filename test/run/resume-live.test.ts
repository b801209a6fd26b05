import { describe, expect, test } from 'vitest';
import { openNetwork, resume, resumeNetwork, train } from '../../src/index.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { HEADER, tableLines } from '../support/resuming.js';

const LINES = tableLines(100);
const rows = (top, end) => scratchFile('rows.csv', HEADER + LINES.slice(top, end).join(''));
const OPTIONS = {
  target: 'y',
  ignore: ['t'],
  nodes: 4,
  hidden: 5,
  c: 0.1,
  tol: 1e-9,
  rounds: 50_000,
  ...noThreads(),
};

/** The exact answer, from a network that is never saved. */
async function exactAfter(edit) {
  const network = await openNetwork(rows(0, 60), { ...OPTIONS, solver: 'tree' });
  await edit(network);
  const { model } = await network.run().finally(() => network.close());
  return [...model.beta].map((weight) => expect.closeTo(weight, 6));
}

const firstEdit = (network) => network.add(1, rows(60, 80));
const secondEdit = async (network) => {
  await network.add(2, rows(80, 100));
  await network.remove(1, rows(60, 65));
};

describe.each(['dcelm', 'admm', 'pushsum', 'tree'])('a live network of %s', (solver) => {
  test.each([
    ['after a run', true],
    ['before any run', false],
  ])('saves the edits made %s when it is closed', async (_when, runs) => {
    const folder = scratchFolder();
    const first = await openNetwork(rows(0, 60), { ...OPTIONS, solver, checkpoint: { folder } });
    if (runs) await first.run();
    await firstEdit(first);
    await first.close();

    const { model, result } = await resume(folder, {
      ...noThreads(),
      checkpoint: { folder: scratchFolder() },
    });
    expect(result.data.rows).toBe(80);
    expect([...model.beta]).toEqual(await exactAfter(firstEdit));

    const second = await resumeNetwork(folder, noThreads());
    await secondEdit(second);
    const run = await second.run().finally(() => second.close());
    const exact = await exactAfter((network) => firstEdit(network).then(() => secondEdit(network)));
    expect([...run.model.beta]).toEqual(exact);
    expect([...(await resume(folder, noThreads())).model.beta]).toEqual(exact);
  });
});

test.each([
  ['fixed rows', {}],
  ['a stream', { online: true, chunk: 20 }],
])('a run on %s can be opened as a live network', async (_name, given) => {
  const folder = scratchFolder();
  await train(rows(0, 60), {
    ...OPTIONS,
    ...given,
    solver: 'dcelm',
    testFraction: 0,
    rounds: 30,
    checkpoint: { folder },
  });
  const network = await resumeNetwork(folder, { ...noThreads(), rounds: 50_000 });
  await firstEdit(network);
  const { model } = await network.run().finally(() => network.close());
  const exact = await exactAfter(firstEdit);
  expect([...model.beta]).toEqual(exact);
  expect([...(await resume(folder, noThreads())).model.beta]).toEqual(exact);
});

test('a run on split columns cannot', async () => {
  const folder = scratchFolder();
  await train(rows(0, 60), { target: 'y', solver: 'dfog', nodes: 2, ...noThreads(), checkpoint: { folder } });
  await expect(resumeNetwork(folder)).rejects.toThrow('dfog cannot take a live network');
});
