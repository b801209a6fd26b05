import { join } from 'node:path';
import { Coordinator } from '../dist/src/cluster/coordinator.js';
import { runExperiment, train } from '../dist/src/index.js';
import { spreadOf } from '../dist/src/statistics.js';
import { duration } from '../dist/src/text.js';
import { startTable } from './measure.js';

const TURNS = 5;
const table = (path, target) => (options) =>
  train(join(process.env.COPPICE_DATA ?? '', path), {
    target,
    task: target === 'y' ? 'auto' : 'regression',
    ...options,
  });
const CASES = {
  mnist: (options) => runExperiment('mnist', options),
  wine: table('wine-quality/winequality-white.csv', 'quality'),
  bank: table('bank/bank.csv', 'y'),
  California: table('california-housing/housing.csv', 'median_house_value'),
};

/** Times the conjugate gradients that end the stopping rule, against the rest of the same run. */
export async function stopping() {
  const row = startTable('The true bound, at the defaults', [
    'Data',
    'Solver',
    'Rounds',
    'Run',
    'Bound',
    'Added',
  ]);
  const { boundError } = Coordinator.prototype;
  let spent = 0;
  Coordinator.prototype.boundError = async function (limit) {
    const start = performance.now();
    return boundError.call(this, limit).finally(() => {
      spent += (performance.now() - start) / 1e3;
    });
  };
  for (const [name, learn] of Object.entries(CASES)) {
    for (const solver of ['admm', 'pushsum']) {
      const turns = [];
      while (turns.length < TURNS) {
        spent = 0;
        const { rounds, seconds } = (await learn({ solver })).result;
        turns.push({ rounds, total: seconds.total, spent, added: spent / (seconds.total - spent) });
      }
      const median = (key) => spreadOf(turns.map((turn) => turn[key])).median;
      row(
        name,
        solver,
        median('rounds'),
        duration(median('total')),
        duration(median('spent')),
        `${(100 * median('added')).toFixed(1)}%`,
      );
    }
  }
  Coordinator.prototype.boundError = boundError;
}
