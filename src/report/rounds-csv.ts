import { keptRound, keptRounds, type Phases, type WorkerTimings, wallTime } from '../cluster/timings.js';
import type { ReportSource } from './run/report-data.js';

const COST_COLUMNS = [
  ['cost', 'cost'],
  ['gradientNorm', 'gradient_norm'],
  ['costGap', 'cost_gap'],
  ['gradientEvaluations', 'gradient_evaluations'],
] as const;

/** A line for each kept round and each observation: the times are means over the workers. */
export function* roundsCsv({ model, history, result, timings }: ReportSource): Iterable<string> {
  const measure = model.architecture.output.classes ? 'accuracy' : 'rmse';
  const observations = new Map(history.map((observation) => [observation.round, observation]));
  const { online } = result;
  const miss = online?.rmse === undefined ? 'error' : 'rmse';
  const hasLoss = miss === 'error' || online?.loss !== undefined;
  const running = !online ? [] : hasLoss ? (['loss', miss, 'regret'] as const) : (['rmse'] as const);
  const costs = COST_COLUMNS.filter(([key]) => history.some((seen) => seen[key] !== undefined));
  const places = new Map(
    Array.from({ length: keptRounds(timings[0]) }, (_, index) => [keptRound(timings[0], index).round, index]),
  );
  yield `${['round,wall_us,compute_us,mail_us,wait_us,disagreement,distance', `test_${measure}`, ...running, ...costs.map(([, name]) => name)].join(',')}\n`;
  for (const round of Float64Array.from(new Set([...places.keys(), ...observations.keys()])).sort()) {
    if (round === 0) continue;
    const seen = observations.get(round);
    const observed = [
      seen?.disagreement,
      seen?.distance,
      seen?.test?.[measure],
      ...running.map((key) => seen?.[key]),
      ...costs.map(([key]) => seen?.[key]),
    ];
    yield `${[round, ...timesOf(timings, places.get(round)), ...observed].join(',')}\n`;
  }
}

function timesOf(timings: readonly WorkerTimings[], index?: number): string[] {
  if (index === undefined) return ['', '', '', ''];
  const byWorker = timings.map((worker) => keptRound(worker, index));
  const mean = (time: (phases: Phases) => number): string =>
    (byWorker.reduce((sum, phases) => sum + time(phases), 0) / byWorker.length).toFixed(3);
  return [mean(wallTime), mean((p) => p.compute), mean((p) => p.mail), mean((p) => p.wait)];
}
