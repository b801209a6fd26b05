import { expect, test } from 'vitest';
import { dryRun } from '../../src/plan/dry-run.js';
import { experimentNamed, planExperiment } from '../../src/plan/experiment.js';
import { runSideBySide } from '../../src/studies/compare/side-by-side.js';

const planOf = (options) =>
  planExperiment('sinc', experimentNamed('sinc'), { hidden: 4, rounds: 3, ...options });

/** The most runs that were under way at once. */
async function mostAtOnce(cores, workers, options = {}) {
  let [running, most] = [0, 0];
  const debug = (message) => {
    if (message.startsWith('Setting up')) most = Math.max(most, ++running);
  };
  async function* tasks() {
    const plan = await planOf({ workers, ...options });
    for (let i = 0; i < 3; i++) yield { plan, workers, mayStartWarm: true, onEnd: () => void running-- };
  }
  await runSideBySide(tasks(), { logger: { debug } }, cores);
  expect(running).toBe(0);
  return most;
}

test('as many runs go at once as the cores and the memory allow', async () => {
  const { memory } = await dryRun(await planOf({ workers: 1, memory: '1GB' }), {});
  expect(await mostAtOnce(2, 1)).toBe(2);
  expect(await mostAtOnce(2, 2)).toBe(1);
  expect(await mostAtOnce(2, 1, { memory: Math.round(1.5 * memory.bytes) })).toBe(1);
});
