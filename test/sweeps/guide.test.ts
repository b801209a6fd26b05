// The figures that docs/research.md quotes. Its whole race takes minutes, so the rivals run at the steps that it found.
import { expect, test } from 'vitest';
import { lacksData } from '../support/files.js';
import { followGuide, GUIDE, GUIDE_COMMANDS } from '../support/guide.js';

test.skipIf(lacksData('a9a'))('on a9a, momentum beats NIDS and trails APAPC', async () => {
  const { run } = followGuide();
  const { status, rounds, settings } = await run(GUIDE_COMMANDS[0]);
  expect(status).toBe('converged');
  expect(GUIDE).toContain(`after ${rounds} rounds, with a step of ${settings.step}`);

  const toGoal = [];
  for (const flags of [`./momentum.mjs --step ${settings.step}`, 'nids --step 3.8/S', 'apapc --step 10/S']) {
    const { runs, goal } = await run(`coppice compare a9a --config problem.json --solver ${flags}`);
    toGoal.push(runs[0].curve.find(({ distance }) => distance <= goal).round);
  }
  expect(toGoal).toEqual([448, 1024, 416]);
});
