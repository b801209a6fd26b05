import type { ColumnSettings } from '../../options/options.js';
import type { Observation, Status } from '../../results/result.js';
import type { BatchSolver } from '../../solvers/columns/definition.js';
import type { CostMeter } from './cost-meter.js';

/** After its first pass, a gradient method whose cost is this many times that of w = 0 has diverged. */
const COST_GROWTH = 10;

/** Decides, check by check, whether a batch solver has converged or diverged. */
export class BatchStopping {
  /** On ‖w − w*‖ / ‖w*‖, at the last check that was tested. */
  bound = Infinity;

  /** `firstPass` is the round in which the first pass ends. */
  constructor(
    readonly solver: BatchSolver,
    readonly settings: ColumnSettings,
    readonly meter: CostMeter,
    readonly firstPass: number,
  ) {}

  /** The status of a run that reaches its last round. Only one that has a `tol` aims to converge. */
  get atLimit(): Status {
    return this.settings.tol ? 'max-rounds' : 'finished';
  }

  /** Whether the agents would add up their margins at this check, to find their gradient. */
  tests({ round, cost }: Observation): boolean {
    return Boolean(this.settings.tol) && round >= this.firstPass && cost !== undefined;
  }

  verdict(seen: Observation, weights: Float64Array): Status | undefined {
    const { round, cost = 0, gradientNorm } = seen;
    // ADMM converges from anywhere, however high its cost may climb on the way.
    const mayRunAway = this.solver.steps && round >= this.firstPass;
    if (!Number.isFinite(cost) || (mayRunAway && cost > COST_GROWTH * this.meter.atZero)) return 'diverged';
    if (!this.tests(seen)) return undefined;
    this.bound = this.meter.boundOnDistance(weights, gradientNorm);
    return this.bound <= (this.settings.tol as number) ? 'converged' : undefined;
  }
}
