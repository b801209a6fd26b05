// `--step auto` on split rows. A trial is the run itself, on the same workers and rows, with another step and fewer rounds.

import { CutOff } from '../../cluster/host-port.js';
import type { Workers } from '../../cluster/workers.js';
import { epochsOf } from '../../options/epochs.js';
import type { Hooks } from '../../options/hooks.js';
import type { Settings } from '../../options/options.js';
import type { PreparedRows } from '../../plan/row-job.js';
import { safeStep, steppingOf } from '../../plan/stepping.js';
import type { StepSearch, StepTrial } from '../../results/result.js';
import { type Step, stepSize } from '../../solvers/gradient/step.js';
import type { Ending } from '../loop.js';
import { onRung, searchStep, type Trial } from '../step-search.js';
import { RowEngine } from './engine.js';

/** Keeps no history, and so spends nothing on observing. */
class TrialEngine extends RowEngine {
  protected override get recordsEveryCheck(): boolean {
    return false;
  }
}

/** Returns the run with its step chosen. `carryOut` sets up an engine and runs it through the loop. */
export async function withBestStep(
  prepared: PreparedRows,
  workers: Workers,
  hooks: Hooks,
  carryOut: (engine: RowEngine, trial: number) => Promise<Ending>,
): Promise<PreparedRows> {
  const startedAt = performance.now();
  const { settings, network } = prepared.plan;
  const usual = stepSize(safeStep(settings, network), 1);
  const stepOn = (rung: number): Step => `${onRung(usual, rung)}/S`;
  const tried: StepTrial[] = [];
  let [bytes, gradientEvaluations] = [0, 0];

  async function attempt(rung: number, rounds: number): Promise<Trial> {
    const step = stepOn(rung);
    const engine = new TrialEngine(workers, changed(prepared, { step, rounds, reference: false }), hooks);
    const { status, isCutOff } = await carryOut(engine, tried.length + 1);
    if (isCutOff) throw new CutOff();
    hooks.signal?.throwIfAborted();
    const {
      cost = Number.NaN,
      gradientNorm = Number.NaN,
      spread,
    } = await engine.main.observe(undefined, true);
    const traffic = await engine.jobs.traffic();
    bytes += traffic.bytes + traffic.reduce.bytes;
    gradientEvaluations += traffic.gradientEvaluations ?? 0;
    tried.push({ step, rounds: engine.round, status });
    hooks.logger?.debug(`A step of ${step}: ${status} after ${engine.round} rounds, at a cost of ${cost}.`);
    // The network's cost curves by at least 1/C, which gives a price for disagreement, and a bound on distance.
    const c = settings.c as number;
    return {
      hasDiverged: status === 'diverged' || !Number.isFinite(cost),
      convergedAt: status === 'converged' ? engine.round : undefined,
      cost: cost + spread ** 2 / (2 * c),
      distance: c * gradientNorm + spread,
    };
  }

  const step = stepOn(await searchStep(attempt, settings.rounds, epochsOf(settings).at(-1)?.round));
  await workers.all((service) => service.restartTimings(0));
  const milliseconds = performance.now() - startedAt;
  const rounds = tried.reduce((sum, trial) => sum + trial.rounds, 0);
  const search: StepSearch = {
    trials: tried.length,
    rounds,
    bytes,
    gradientEvaluations,
    seconds: milliseconds / 1e3,
    tried,
  };
  const { plan, ...rest } = changed(prepared, { step });
  // The run's own times leave the search out.
  return { ...rest, plan: { ...plan, startedAt: plan.startedAt + milliseconds }, search };
}

function changed(prepared: PreparedRows, change: Partial<Settings>): PreparedRows {
  const { plan, job } = prepared;
  const settings = { ...plan.settings, ...change };
  const problem = { ...job.problem, stepping: steppingOf(settings, plan.network) };
  return { ...prepared, plan: { ...plan, settings }, job: { ...job, problem } };
}
