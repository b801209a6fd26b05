// Seeded schedules of faults, edits, kills and resumes. Each must end at the optimum of the rows then present.
// COPPICE_SCHEDULES sets how many are run, and COPPICE_FIRST_SCHEDULE the seed of the first.
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import {
  createGraph,
  graphFromLinks,
  linksOf,
  openNetwork,
  resume,
  resumeNetwork,
  train,
} from '../../src/index.js';
import { Random } from '../../src/random.js';
import { traitsOf } from '../../src/solvers/catalogue.js';
import { scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { labelledRows, missOf, optimumOf } from '../support/optimum.js';

const { COPPICE_SCHEDULES = 400, COPPICE_FIRST_SCHEDULE = 1 } = process.env;
const OWN_SOLVER = fileURLToPath(new URL('../fixtures/own-named-state.js', import.meta.url));
const TOL = 1e-8;

class Killed extends Error {}

function drawSchedule(random) {
  const one = (...values) => values[random.integer(values.length)];
  const solver = one(
    'dcelm',
    'dcelm',
    'admm',
    'admm',
    'tree',
    'tree',
    'pushsum',
    'nids',
    'pushdiging',
    OWN_SOLVER,
  );
  const { refuses } = traitsOf(solver);
  const nodes = 1 + random.integer(8);
  const options = {
    solver,
    nodes,
    hidden: one(2, 5, 9),
    c: one(0.01, 0.05),
    seed: random.integer(1e6),
    linkLoss: one(0, 0, 0.2, 0.5),
  };
  if (!refuses.otherLoss && one(0, 0, 1)) options.loss = 'logistic';
  if (solver === 'tree') options.c = one(0.05, 100, 'auto');
  if (!refuses.redraw && nodes > 2 && one(0, 0, 0, 1))
    Object.assign(options, { topology: 'erdos-renyi', degree: 2, redraw: true });
  else {
    const graph = createGraph(one('ring', 'line', 'star', 'grid', 'complete', 'geometric'), {
      nodes,
      seed: options.seed,
    });
    options.topology = graphFromLinks(
      nodes,
      [...linksOf(graph)].map((link) => ({ ...link, weight: one(1, 1, 2) })),
    );
  }

  const isPresent = Array(nodes).fill(true);
  for (let round = 0, faults = random.integer(5); faults > 0; faults--) {
    const node = random.integer(nodes);
    if (isPresent[node] && isPresent.filter(Boolean).length === 1) continue;
    round += 1 + random.integer(15);
    const flag = isPresent[node] ? 'fail' : 'join';
    options[flag] = [...(options[flag] ?? []), `${node}@${round}`];
    isPresent[node] = !isPresent[node];
  }
  const present = [...isPresent.keys()].filter((node) => isPresent[node]);
  return {
    one,
    present,
    options: { ...options, target: 'y', tol: TOL, testFraction: 0, rounds: 100_000, ...noThreads() },
  };
}

/** Hooks that end a run after a few reports: in good order, or as a kill would, with only its last checkpoint left. */
function ending(random) {
  const controller = new AbortController();
  let reports = random.integer(25);
  const end = random.integer(2)
    ? () => controller.abort()
    : () => {
        throw new Killed();
      };
  return { signal: controller.signal, onProgress: () => reports-- === 0 && end() };
}

const survived = (running) =>
  running.catch((error) => (error instanceof Killed ? undefined : Promise.reject(error)));

async function inPieces(data, options, random) {
  const folder = scratchFolder();
  const more = { ...noThreads(), data: options.online ? data : undefined };
  const checkpoint = { folder, rounds: 5 + random.integer(40) };
  let run = await survived(train(data, { ...options, ...ending(random), checkpoint }));
  for (let piece = 0; !run || run.result.status === 'interrupted'; piece++)
    run = await survived(resume(folder, { ...more, ...(piece < 2 && ending(random)) }));
  return run;
}

/** Each returns its run, and the rows that each node then holds. */
const MODES = {
  async batch(held, { options }, random) {
    return [
      await inPieces(
        held.map((x) => ({ x })),
        options,
        random,
      ),
      held,
    ];
  },

  async online(held, { options, one }, random) {
    const [x, window] = [held.flat(), one(undefined, 7, 25)];
    const run = await inPieces({ x }, { ...options, online: true, chunk: one(6, 15), window }, random);
    const first = Math.max(0, x.length - (window ?? x.length));
    return [run, held.map((_, node) => x.filter((_, row) => row >= first && row % held.length === node))];
  },

  async live(held, { options, one }, random) {
    const folder = scratchFolder();
    let network = await openNetwork(
      held.map((x) => ({ x })),
      { ...options, checkpoint: { folder } },
    );
    for (let steps = random.integer(8); steps > 0; steps--) {
      const [node, restart] = [random.integer(held.length), one(false, false, true)];
      const step = one('add', 'remove', 'run', 'reopen');
      const x =
        step === 'add'
          ? labelledRows(one(1, 4, 40), random)
          : step === 'remove'
            ? held[node].splice(0, one(1, 4, 99))
            : [];
      if (step === 'add') held[node].push(...x);
      if (x.length > 0) await network[step](node, { x }, { restart });
      if (step === 'run') await network.run({ rounds: random.integer(20) });
      if (step === 'reopen') network = await network.close().then(() => resumeNetwork(folder, noThreads()));
    }
    return [await network.run().finally(() => network.close()), held];
  },
};

const seeds = Array.from({ length: Number(COPPICE_SCHEDULES) }, (_, i) => Number(COPPICE_FIRST_SCHEDULE) + i);

test.each(seeds)('schedule %d', async (seed) => {
  const random = new Random(seed, 'simulation');
  const schedule = drawSchedule(random);
  const { options, present, one } = schedule;
  const first = Array.from({ length: options.nodes }, () => labelledRows(one(3, 8, 20), random));
  const mode = one(...Object.keys(MODES));
  const [run, held] = await MODES[mode](first, schedule, random);

  const { status, parts = [{ nodes: present, status }] } = run.result;
  const shown = JSON.stringify({
    mode,
    ...options,
    topology: run.result.settings.topology,
    message: run.result.message,
  });
  expect(parts.flatMap(({ nodes }) => nodes).sort(), shown).toEqual(present);
  for (const part of parts) {
    const answer = optimumOf(
      run,
      part.nodes.flatMap((node) => held[node]),
    );
    // A stream makes no claim to converge, and rounding may keep a tree from proving it at a large C.
    expect(
      mode === 'online' || options.solver === 'tree' ? ['converged', 'finished'] : ['converged'],
      shown,
    ).toContain(part.status);
    for (const node of part.nodes)
      expect(missOf(run, node, answer), shown).toBeLessThan(part.status === 'converged' ? 20 * TOL : 1e-5);
  }
});
