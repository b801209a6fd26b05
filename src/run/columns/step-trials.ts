// `--step auto` on split columns. A trial is the run itself, with another μ and fewer rounds.

import { CutOff } from '../../cluster/host-port.js';
import type { Workers } from '../../cluster/workers.js';
import type { Hooks } from '../../options/hooks.js';
import type { ColumnSettings } from '../../options/options.js';
import type { PreparedColumns } from '../../plan/column-job.js';
import type { Ending } from '../loop.js';
import { SearchCosts } from '../search-costs.js';
import { onRung, searchStep, type Trial } from '../step-search.js';
import { ColumnEngine } from './engine.js';

/** Returns the run with its μ chosen. `carryOut` sets up an engine and runs it through the loop. */
export async function withBestMu(
  prepared: PreparedColumns,
  workers: Workers,
  hooks: Hooks,
  carryOut: (engine: ColumnEngine, trial: number) => Promise<Ending>,
): Promise<PreparedColumns> {
  const costs = new SearchCosts();
  const { settings, feed } = prepared.plan;
  const usual = prepared.job.rule.mu;

  async function attempt(rung: number, rounds: number): Promise<Trial> {
    const mu = onRung(usual, rung);
    const own = changed(prepared, { mu, rounds, reference: false, regret: false });
    const engine = new ColumnEngine(workers, { ...own, plan: { ...own.plan, isRaced: false } }, hooks);
    const ending = await carryOut(engine, costs.nextTrial);
    if (ending.isCutOff) throw new CutOff();
    hooks.signal?.throwIfAborted();
    const status = (await engine.observe(true, true)) ?? ending.status;
    const { cost = Number.NaN, gradientNorm = Infinity } = engine.scores.history.at(-1) ?? {};
    const { bytes, reduce } = engine.traffic(engine.round);
    costs.add(
      { step: mu, rounds: engine.round, status },
      bytes + reduce.bytes,
      engine.scores.rowsLearnt(engine.round),
    );
    return {
      hasDiverged: status === 'diverged' || !Number.isFinite(cost),
      convergedAt: status === 'converged' ? engine.round : undefined,
      cost,
      distance: gradientNorm,
    };
  }

  const onePass = Math.ceil((feed.whole?.rows.rows ?? 0) / settings.batch);
  const mu = onRung(usual, await searchStep(attempt, settings.rounds ?? onePass));
  return costs.settle(changed(prepared, { mu, step: undefined }), workers);
}

function changed(
  prepared: PreparedColumns,
  change: Partial<ColumnSettings> & { mu: number },
): PreparedColumns {
  const { plan, job } = prepared;
  const settings = { ...plan.settings, ...change };
  return {
    ...prepared,
    plan: { ...plan, settings },
    job: { ...job, rule: { ...job.rule, mu: change.mu }, sumsPenalties: settings.regret },
  };
}
