import { performance } from 'node:perf_hooks';
import { RoundLog } from '../dist/src/cluster/timings.js';
import { byteSize, duration, grouped } from '../dist/src/text.js';
import { coppiceCommand, outputOf, peakBytes, timed } from './command.js';
import { interleave, median, secondsOf, startTable } from './measure.js';
import { generateJob, startCluster } from './problem.js';

export async function scale() {
  await growth();
  overheads();
}

/** Each run's own account of its time: the median of its turns. */
function overheads() {
  const row = startTable('Loading and observing, beside the work itself', [
    'coppice run',
    'Load',
    'Set-up',
    'Rounds',
    'Observing',
    'Load and observing v set-up and rounds',
    'Observing v rounds',
  ]);
  for (const [words, turns] of [
    ['mnist --nodes 1000000 --rounds 20', 3],
    // This is `npm start`.
    ['sinc --nodes 100 --topology geometric --rounds 1000 --solver admm', 15],
  ]) {
    const command = coppiceCommand('run', ...words.split(' '));
    const runs = Array.from({ length: turns }, () => outputOf(command).seconds);
    const ratio = (of) => `${median(runs.map(of)).toFixed(2)}×`;
    row(
      words,
      ...['load', 'setup', 'rounds', 'observe'].map((part) => duration(median(runs.map((run) => run[part])))),
      ratio(({ load, setup, rounds, observe }) => (load + observe) / (setup + rounds)),
      ratio(({ rounds, observe }) => observe / rounds),
    );
  }
}

/** Large networks: the whole command up to its first round, and a little beyond. */
async function growth() {
  const row = startTable('coppice run mnist --rounds 1 on a large geometric graph', [
    'V',
    'Process start to exit',
    'Load and set-up',
    'Peak memory',
  ]);
  for (const nodes of [10_000, 100_000]) {
    const command = coppiceCommand('run', 'mnist', '--nodes', String(nodes), '--rounds', '1');
    const { time } = await interleave({ command: timed(command) }, 3);
    const { seconds } = outputOf(command);
    row(
      grouped(nodes),
      duration(time('command')),
      duration(seconds.load + seconds.setup),
      byteSize(peakBytes(command)),
    );
  }
}

/** What a round spends on being timed: four clock reads and an entry in the log. */
export async function timingCost() {
  const row = startTable('The cost of timing, at V = 100 and L = 25', [
    'Workers',
    'Round',
    'Timing',
    'Share',
  ]);
  const job = generateJob({ nodes: 100, hidden: 25 });
  const ROUNDS = 20_000;
  const timeOnly = () => {
    const log = new RoundLog();
    for (let round = 1, start = performance.now(); round <= ROUNDS; round++) {
      const [collected, computed, posted, end] = [
        performance.now(),
        performance.now(),
        performance.now(),
        performance.now(),
      ];
      log.add(round, start, computed - collected, collected - start + posted - computed, end - posted);
      start = end;
    }
  };
  for (const workers of [1, 2]) {
    const cluster = await startCluster(job, workers, 'auto');
    const { time } = await interleave(
      { round: () => secondsOf(() => cluster.advance(ROUNDS)), timing: () => secondsOf(timeOnly) },
      11,
    );
    await cluster.close();
    const share = `${((100 * time('timing')) / time('round')).toFixed(1)}%`;
    row(workers, duration(time('round') / ROUNDS), duration(time('timing') / ROUNDS), share);
  }
}
