// A spread of runs whose bits must not change. They use the WebAssembly kernels, which round alike on every machine.
import { createHash } from 'node:crypto';

const rows = (count, first = 0) =>
  Array.from({ length: count }, (_, row) => {
    const i = first + row;
    const [a, b] = [Math.sin(3 * i + 1), Math.cos(i * i)];
    return {
      a,
      b,
      c: (i % 11) / 4,
      d: a * a,
      kind: ['x', 'y', 'z'][(i * i) % 3],
      t: a * b + a + ((i * 7) % 5) / 20,
      label: a > b * b,
    };
  });

const ROWS = { target: 't', ignore: 'label', nodes: 7, hidden: 9, c: 1, rounds: 90, tol: 0, reference: true };
const COLUMNS = { target: 'label', ignore: 't', solver: 'dfog', nodes: 4, steps: 3, reference: true };
const FAULTS = { fail: '1@20,4@33', join: '1@60' };
const REDRAWN = { topology: 'erdos-renyi', degree: 3, redraw: true };

const TRAINED = [
  ...['dcelm', 'admm', 'tree', 'pushsum', 'local', 'average', 'subgradient', 'incremental'].map((solver) => ({
    solver,
  })),
  ...['dcelm', 'admm', 'tree', 'pushsum'].flatMap((solver) => [
    { solver, linkLoss: 0.3, rounds: 150 },
    { solver, ...FAULTS },
    { solver, fail: '1@20,4@33', linkLoss: 0.2, rounds: 150 },
  ]),
  ...['admm', 'pushsum', 'average'].map((solver) => ({ solver, tol: 1e-6, rounds: 5000 })),
  { solver: 'dcelm', hidden: 60, partition: 'sorted', topology: 'grid' },
  { solver: 'tree', c: 'auto' },
  { solver: 'pushsum', topology: 'exponential' },
  { solver: 'pushsum', ...REDRAWN },
  { solver: 'dcelm', loss: 'huber', fail: '2@30' },
  { solver: 'dcelm', loss: 'logistic', target: 'kind', rounds: 20 },
  ...['dcelm', 'admm', 'tree'].map((solver) => ({ solver, online: true, chunk: 40, window: 90, rounds: 20 })),
];

const STREAMED = [
  {},
  { solver: 'sgd' },
  { penalty: 'l1', regret: true, batch: 3, chebyshev: true },
  { penalty: 'kl', loss: 'hinge', ...REDRAWN, degree: 2 },
];

const digestOf = (run) => {
  const weights = Array.from({ length: run.graph.nodes }, (_, node) => [...run.betaOf(node)]);
  const { status, rounds, traffic } = run.result;
  const history = run.history.map(({ round, disagreement, distance }) => [round, disagreement, distance]);
  const hash = createHash('sha256').update(JSON.stringify([weights, history]));
  return `${status} ${rounds} ${traffic.bytes} ${hash.digest('hex').slice(0, 16)}`;
};

async function editedLive({ openNetwork }, options) {
  const network = await openNetwork({ x: rows(140) }, { ...ROWS, ...options, rounds: 30 });
  await network.run();
  await network.add(2, { x: rows(5, 500) });
  await network.run();
  await network.add(3, { x: rows(200, 600) });
  await network.remove(2, { x: rows(3, 500) });
  return network.run().finally(() => network.close());
}

/** Each gives its run's digest, from a copy of the library. */
export const PINNED_RUNS = new Map(
  [
    ...TRAINED.map((own) => [own, (api, more) => api.train({ x: rows(210) }, { ...ROWS, ...own, ...more })]),
    ...STREAMED.map((own) => [
      { solver: 'dfog', ...own },
      (api, more) => api.train({ x: rows(300) }, { ...COLUMNS, ...own, ...more }),
    ]),
    ...['dcelm', 'admm', 'tree'].map((solver) => [
      { live: solver },
      (api, more) => editedLive(api, { solver, ...more }),
    ]),
  ].map(([name, run]) => [
    JSON.stringify(name).replaceAll('"', ''),
    async (api, more) => digestOf(await run(api, { kernels: 'wasm', ...more })),
  ]),
);
