import type { Workers } from '../cluster/workers.js';
import type { RunPlan } from '../plan/run-plan.js';
import type { StepSearch, StepTrial } from '../results/result.js';

/** Adds up what the trials of `--step auto` spend, and keeps that out of the run's own figures. */
export class SearchCosts {
  readonly #startedAt = performance.now();
  readonly #tried: StepTrial[] = [];
  readonly #spent = { rounds: 0, bytes: 0, gradientEvaluations: 0 };

  /** Trials count from 1. */
  get nextTrial(): number {
    return this.#tried.length + 1;
  }

  add(trial: StepTrial, bytes: number, gradientEvaluations = 0): void {
    this.#tried.push(trial);
    this.#spent.rounds += trial.rounds;
    this.#spent.bytes += bytes;
    this.#spent.gradientEvaluations += gradientEvaluations;
  }

  /** Returns the run that is to follow, with the search's costs, and with its clocks set to leave them out. */
  async settle<Prepared extends { readonly plan: RunPlan }>(
    prepared: Prepared,
    workers: Workers,
  ): Promise<Prepared & { search: StepSearch }> {
    await workers.all((service) => service.restartTimings(0));
    const milliseconds = performance.now() - this.#startedAt;
    const { plan } = prepared;
    return {
      ...prepared,
      plan: { ...plan, startedAt: plan.startedAt + milliseconds },
      search: { trials: this.#tried.length, ...this.#spent, seconds: milliseconds / 1e3, tried: this.#tried },
    };
  }
}
