import { keptRound, keptRounds, type Phases, type WorkerTimings, wallTime } from '../cluster/timings.js';
import type { Run } from '../training/run.js';

/** A line for each kept round: its times as means over the workers, and the observations where taken. */
export function* roundsCsv(run: Run, timings: readonly WorkerTimings[]): Iterable<string> {
  const measure = run.model.architecture.output.classes ? 'accuracy' : 'rmse';
  const observations = new Map(run.history.map((observation) => [observation.round, observation]));
  const online = run.result.online ? (['loss', 'error', 'regret'] as const) : [];
  yield `${['round,wall_us,compute_us,mail_us,wait_us,disagreement,distance', `test_${measure}`, ...online].join(',')}\n`;
  for (let index = 0; index < keptRounds(timings[0]); index++) {
    const byWorker = timings.map((worker) => keptRound(worker, index));
    const mean = (time: (phases: Phases) => number): string =>
      (byWorker.reduce((sum, phases) => sum + time(phases), 0) / byWorker.length).toFixed(3);
    const times = [mean(wallTime), mean((p) => p.compute), mean((p) => p.mail), mean((p) => p.wait)];
    const { round } = byWorker[0];
    const seen = observations.get(round);
    yield `${[round, ...times, seen?.disagreement, seen?.distance, seen?.test?.[measure], ...online.map((key) => seen?.[key])].join(',')}\n`;
  }
}
