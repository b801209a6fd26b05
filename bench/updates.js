import { sequence } from '../dist/src/arrays.js';
import { Coordinator } from '../dist/src/cluster/coordinator.js';
import { dealNodes } from '../dist/src/cluster/placement.js';
import { Threads } from '../dist/src/cluster/threads.js';
import { shardsOf } from '../dist/src/data/partition.js';
import { openNetwork } from '../dist/src/index.js';
import { findBackend } from '../dist/src/kernels/load.js';
import { Random } from '../dist/src/random.js';
import { duration } from '../dist/src/text.js';
import { interleave, requireAgreement, secondsOf, startTable } from './measure.js';
import { backends, generateJob } from './problem.js';

const CHANGED = 10;

export async function updates() {
  const row = startTable(`${CHANGED} rows change on a node, L = 500`, [
    'Rows × inputs',
    'Kernels',
    'Refactoring',
    'Adding',
    'Removing',
  ]);
  for (const [rowsEach, inputs] of [
    [600, 8],
    [600, 784],
    [5000, 8],
  ]) {
    for (const kernels of backends) {
      const { time, speedUp } = await againstRefactoring(rowsEach, inputs, findBackend(kernels));
      row(
        `${rowsEach} × ${inputs}`,
        kernels,
        duration(time('refactor')),
        speedUp('add', 'refactor'),
        speedUp('remove', 'refactor'),
      );
    }
  }
  await warmAgainstCold();
}

/** Both sides go through the coordinator, on a warm thread. */
async function againstRefactoring(rowsEach, inputs, backend) {
  const whole = {
    ...generateJob({ nodes: 1, hidden: 500, rowsEach, inputs }),
    placement: dealNodes(sequence(1), 1),
  };
  const [all, none] = [sequence(rowsEach), new Int32Array()];
  const [kept, changed] = [all.slice(0, -CHANGED), all.slice(-CHANGED)];
  const [own, peer] = [new Threads(1), new Threads(1)];
  const editable = { ...whole, shards: shardsOf([kept]), problem: { ...whole.problem, editable: true } };
  const live = await Coordinator.start(own, editable, backend);
  const edit = (rows, added, removed) =>
    secondsOf(() =>
      live.edit(
        { train: whole.train, held: new Map([[0, rows]]), edits: [{ node: 0, added, removed }] },
        false,
      ),
    );
  let fresh;
  const times = await interleave(
    {
      refactor: () =>
        secondsOf(async () => {
          fresh = await Coordinator.start(peer, whole, backend);
        }),
      async add() {
        const seconds = await edit(all, changed, none);
        requireAgreement('Refactoring', await fresh.betas(), await live.betas());
        return seconds;
      },
      remove: () => edit(kept, none, changed),
    },
    41,
  );
  await Promise.all([own.close(), peer.close()]);
  return times;
}

async function warmAgainstCold() {
  const row = startTable(`Rounds of admm to 1e-6, once a node gains ${CHANGED} of 10,000 rows`, [
    'Network',
    'Keeping the agreement',
    'From cold',
  ]);
  const random = new Random(1, 'bench');
  const draw = (count) => {
    const x = Array.from({ length: count }, () => Array.from({ length: 8 }, () => random.uniform(-1, 1)));
    return { x, y: x.map(([a, b]) => Math.sin(3 * a) * b + random.normal() / 10) };
  };
  const [first, more] = [draw(10_000), draw(CHANGED)];
  for (const [topology, nodes] of [
    ['ring', 10],
    ['geometric', 100],
  ]) {
    const rounds = [];
    for (const restart of [false, true]) {
      const network = await openNetwork(first, { solver: 'admm', topology, nodes, hidden: 50 });
      await network.run();
      await network.add(3, more, { restart });
      rounds.push((await network.run()).result.rounds);
      await network.close();
    }
    row(`${topology}, ${nodes}`, ...rounds);
  }
}
