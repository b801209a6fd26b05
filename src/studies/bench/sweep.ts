import { runPlan } from '../../api/train.js';
import { InputError, RunError } from '../../errors.js';
import type { Hooks } from '../../options/hooks.js';
import type { RunPlan } from '../../plan/run-plan.js';
import { phaseShares } from '../../results/profile.js';
import type { Result } from '../../results/result.js';
import { rowSolver } from '../../solvers/catalogue.js';
import { type Spread, spreadOf } from '../../statistics.js';
import { counted } from '../../text.js';

/** Rounds are counted out to last about this long, so that the median is of warm code. */
const RUN_SECONDS = 0.4;
const TRIAL_ROUNDS = 20;
const LEAST_ROUNDS = 10;

/** What stays the same while the workers vary. Under weak scaling, `nodes` is for each worker. */
export interface SweepSeries {
  readonly scaling: 'strong' | 'weak';
  readonly nodes?: number;
  readonly hidden?: number;
  readonly topology?: string;
  readonly solver?: string;
}

export interface Sweep {
  readonly series: readonly SweepSeries[];
  /** The worker counts to time, in ascending order. */
  readonly workers: readonly number[];
  readonly warmUps: number;
  readonly repeats: number;
  readonly rounds?: number;
  planFor(options: Omit<SweepSeries, 'scaling'> & { workers: number; rounds?: number }): Promise<RunPlan>;
}

export interface Measurement extends Required<SweepSeries> {
  readonly workers: number;
  readonly rows: number;
  readonly rounds: number;
  readonly kernels: string;
  /** The spread of each run's median round, over the repeats. */
  readonly roundMicros: Spread;
  readonly setupSeconds: Spread;
  /** Work done in a second, against the fewest workers of the series. */
  readonly speedUp: number;
  /** `speedUp` over the growth in workers. */
  readonly efficiency: number;
  /** The share of the rounds' time spent at the barrier. */
  readonly waiting: number;
}

/** Yields each series' measurements as they are finished. A signal ends the sweep early. */
export async function* runSweep(sweep: Sweep, { signal }: Hooks): AsyncIterable<Measurement[]> {
  for (const series of sweep.series) {
    try {
      yield await measureSeries(sweep, series, signal);
    } catch (error) {
      if (signal?.aborted) return;
      throw error;
    }
  }
}

async function measureSeries(
  sweep: Sweep,
  { scaling, ...series }: SweepSeries,
  signal?: AbortSignal,
): Promise<Measurement[]> {
  const run = async (workers: number, rounds?: number): Promise<Result> => {
    const nodes = scaling === 'weak' && series.nodes ? series.nodes * workers : series.nodes;
    const { result } = await runPlan(await sweep.planFor({ ...series, nodes, workers, rounds }), { signal });
    signal?.throwIfAborted();
    if (result.status === 'diverged')
      throw new RunError(`${result.settings.solver} cannot be timed. ${result.message}`);
    return result;
  };

  const { settings } = await sweep.planFor({ ...series, workers: 1 });
  const counts = sweep.workers.filter((workers) => scaling === 'weak' || workers <= settings.nodes);
  if (counts.length === 0)
    throw new InputError(`--workers is more than the ${counted(settings.nodes, 'node')}. Lower it.`);
  const takesRounds = rowSolver(settings.solver).endsAt !== 'exact';
  const cases: { workers: number; rounds?: number; results: Result[] }[] = [];
  for (const workers of counts) {
    let rounds = takesRounds ? sweep.rounds : undefined;
    if (takesRounds && rounds === undefined) {
      const { roundMicros } = await run(workers, TRIAL_ROUNDS);
      rounds = Math.max(LEAST_ROUNDS, Math.round((1e6 * RUN_SECONDS) / Math.max(1, roundMicros.p50)));
    }
    cases.push({ workers, rounds, results: [] });
  }

  // Worker counts take turns, so that a busy moment falls on all alike.
  for (let turn = -sweep.warmUps; turn < sweep.repeats; turn++) {
    for (const { workers, rounds, results } of cases) {
      const result = await run(workers, rounds);
      if (turn >= 0) results.push(result);
    }
  }
  return cases.map(({ results }) => summarise(scaling, results, cases[0].results));
}

function summarise(
  scaling: SweepSeries['scaling'],
  results: readonly Result[],
  baseline: readonly Result[],
): Measurement {
  const [{ settings, workers, data, rounds, instructionSet, kernels }] = results;
  // A tree's hops differ from graph to graph, so its exchange is timed whole, as one round.
  const isTree = rowSolver(settings.solver).endsAt === 'exact';
  const timeOf = (runs: readonly Result[]): Spread =>
    spreadOf(runs.map(({ seconds, roundMicros }) => (isTree ? 1e6 * seconds.rounds : roundMicros.p50)));
  const growth = workers / baseline[0].workers;
  const speedUp = ((scaling === 'weak' ? growth : 1) * timeOf(baseline).median) / timeOf(results).median;
  return {
    scaling,
    solver: settings.solver,
    topology: settings.topology,
    nodes: settings.nodes,
    hidden: settings.hidden ?? 0,
    workers,
    rows: data.rows,
    rounds,
    kernels: instructionSet ?? kernels,
    roundMicros: timeOf(results),
    setupSeconds: spreadOf(results.map(({ seconds }) => seconds.setup)),
    speedUp,
    efficiency: speedUp / growth,
    waiting: spreadOf(results.map(({ profile }) => phaseShares(profile).wait)).median,
  };
}
