import { relative } from '../../arrays.js';
import type { Coordinator, NetworkReading } from '../../cluster/coordinator.js';
import type { Check, StoppingState } from '../../results/snapshot.js';

/** A run has converged when its distance is shown to be within this many times `--tol`. */
export const TOLERANCE_FACTOR = 20;

/** The cost is looked at once the spread has grown at this many checks in a row, to this many times its start. */
const RISING_CHECKS = 3;
const SPREAD_GROWTH = 10;
/** The run has diverged if the cost then keeps growing, to this many times its own start, and past that of β = 0. */
const COST_GROWTH = 10;
/** Below this share of ‖β̄‖ the spread is mostly rounding, and its growth means nothing. */
const NOISE = 1e-8;

const FRESH: StoppingState = {
  startSpread: 0,
  lastSpread: Infinity,
  rises: 0,
  startCost: 0,
  lastCost: Infinity,
  retryBelow: Infinity,
};

/** What the rule can ask of the nodes about the last check. Each answer takes at least one sum across the network. */
export type Evidence = Pick<Coordinator, 'costs' | 'estimateError' | 'boundError'>;

/** Decides, check by check, whether the nodes have converged or diverged. */
export class StoppingRule {
  /** The distance that the last failed bound pointed to, or left open. */
  doubt?: number;
  readonly #evidence: Evidence;

  constructor(
    evidence: Evidence,
    public state = FRESH,
  ) {
    this.#evidence = evidence;
  }

  /** Nodes may move far apart on their way to β*, above all after an edit. Only a cost that runs away too is proof. */
  async hasDiverged({ spread, meanLength }: NetworkReading, onlyAverages = false): Promise<boolean> {
    if (!Number.isFinite(spread + meanLength)) return true;
    if (onlyAverages) return false;
    const before = this.state;
    const startSpread = before.startSpread || (spread && Math.max(spread, NOISE * meanLength));
    const rises = spread > before.lastSpread ? before.rises + 1 : 0;
    this.state = { ...before, startSpread, rises, lastSpread: spread, lastCost: Infinity };
    if (rises < RISING_CHECKS || spread <= SPREAD_GROWTH * startSpread) return false;

    const { now, atZero } = await this.#evidence.costs();
    const startCost = before.startCost || now;
    this.state = { ...this.state, startCost, lastCost: now };
    return now > Math.max(before.lastCost, COST_GROWTH * startCost, atZero);
  }

  /** At the last check: whether the cost has run away, even if the nodes have not moved apart. */
  async hasOvershot(): Promise<boolean> {
    const { now, atZero } = await this.#evidence.costs();
    return !(now <= COST_GROWTH * atZero);
  }

  /** Whether the spread and ‖β̄‖ have changed by less than `tol` of ‖β̄‖ since the last check. It proves nothing. */
  hasSettled({ spread, meanLength }: Check, tol: number): boolean {
    const { lastSeen } = this.state;
    this.state = { ...this.state, lastSeen: { spread, meanLength } };
    if (!lastSeen) return false;
    const change = Math.abs(spread - lastSeen.spread) + Math.abs(meanLength - lastSeen.meanLength);
    return relative(change, meanLength) < tol;
  }

  /** The cheap test: the nodes agree, and a rough Newton step from their mean is short. Returns the two together. */
  async estimateWithin({ disagreement, meanLength }: Check, tol: number): Promise<number | undefined> {
    if (!(disagreement < tol)) return undefined;
    const estimate = disagreement + relative(await this.#evidence.estimateError(), meanLength);
    return estimate < tol ? estimate : undefined;
  }

  /** Follows the cheap test with a true bound. At the last round it is tried even if one has lately failed. */
  async hasConverged(check: Check, tol: number, isLastChance: boolean): Promise<boolean> {
    const cheap = await this.estimateWithin(check, tol);
    if (cheap === undefined || (cheap >= this.state.retryBelow && !isLastChance)) return false;
    const { spread, meanLength } = check;
    const allowed = TOLERANCE_FACTOR * tol;
    // The distance is relative to ‖β*‖, which may be less than ‖β̄‖ by as much as the bound.
    const limit = (allowed * meanLength - spread) / (1 + allowed);
    const { estimate, bound } = await this.#evidence.boundError(limit);
    if (bound <= limit) return true;
    const isRefuted = estimate > limit;
    this.doubt = relative(spread + (isRefuted ? estimate : bound), meanLength);
    // Another bound is worth its sums once the cheap estimate has fallen by as much as this one missed, or else by half.
    this.state = { ...this.state, retryBelow: cheap * (isRefuted ? (0.9 * limit) / estimate : 0.5) };
    return false;
  }
}
