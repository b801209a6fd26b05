// `--step auto` on split rows. A trial is the run itself, on the same workers and rows, with another step and fewer rounds.

import { CutOff } from '../../cluster/host-port.js';
import type { Workers } from '../../cluster/workers.js';
import { epochsOf } from '../../options/epochs.js';
import type { Hooks } from '../../options/hooks.js';
import type { Settings } from '../../options/options.js';
import type { PreparedRows } from '../../plan/row-job.js';
import { safeStep, steppingOf } from '../../plan/stepping.js';
import { type Step, stepSize } from '../../solvers/gradient/step.js';
import type { Ending } from '../loop.js';
import { SearchCosts } from '../search-costs.js';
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
  const costs = new SearchCosts();
  const { settings, network } = prepared.plan;
  const usual = stepSize(safeStep(settings, network), 1);
  const stepOn = (rung: number): Step => `${onRung(usual, rung)}/S`;

  async function attempt(rung: number, rounds: number): Promise<Trial> {
    const step = stepOn(rung);
    const engine = new TrialEngine(workers, changed(prepared, { step, rounds, reference: false }), hooks);
    const { status, isCutOff } = await carryOut(engine, costs.nextTrial);
    if (isCutOff) throw new CutOff();
    hooks.signal?.throwIfAborted();
    const {
      cost = Number.NaN,
      gradientNorm = Number.NaN,
      spread,
    } = await engine.main.observe(undefined, true);
    const traffic = await engine.jobs.traffic();
    costs.add(
      { step, rounds: engine.round, status },
      traffic.bytes + traffic.reduce.bytes,
      traffic.gradientEvaluations,
    );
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
  return costs.settle(changed(prepared, { step }), workers);
}

function changed(prepared: PreparedRows, change: Partial<Settings>): PreparedRows {
  const { plan, job } = prepared;
  const settings = { ...plan.settings, ...change };
  const problem = { ...job.problem, stepping: steppingOf(settings, plan.network) };
  return { ...prepared, plan: { ...plan, settings }, job: { ...job, problem } };
}
