import type { MeanCost } from '../../objectives/mean-cost.js';
import { parameter } from '../parameters.js';
import { NEEDS_REPLIES, type Parameter, type SolverTraits } from '../solver.js';
import type { ColumnSite, ColumnState } from './site.js';

/** Everything about a solver on split columns. To add one, write its file and list it in catalogue.ts. */
export type ColumnSolver = OnlineSolver | BatchSolver;

interface ColumnTraits extends SolverTraits {
  /** How the agents add up a margin: by consensus steps, by an exact sum along a tree, or not at all. */
  readonly exchange: 'consensus' | 'sum' | 'none';
  /** Absent if it takes no gradient steps. */
  readonly steps?: {
    /** Whether step t is μ/√t, and not μ. */
    readonly shrink: boolean;
    /** The longest that is safe, times the κ‖x‖² of its row. */
    safe(circumstances: StepCircumstances): number;
  };
  /** Defaults that suit this λ, in place of the parameters' own. */
  defaultsFor?(lambda: number): Record<string, number>;
  /** Why it cannot minimise this cost, if it cannot: what it is that it cannot take, and a reason. */
  whyNot?(cost: Partial<MeanCost>): string | undefined;
}

export interface StepCircumstances {
  /** How many times too strongly an agent may feel its own step, since its consensus is not exact. It is 1 to K. */
  readonly overweight: number;
  readonly parameters: Readonly<Record<string, number>>;
}

/** It learns each row once, in order, and keeps none. Its rounds are kernels: see ../dfog. */
export interface OnlineSolver extends ColumnTraits {
  readonly endsAt: 'last row';
}

/** It keeps the whole table, and goes over it many times. */
export interface BatchSolver extends ColumnTraits {
  /** `optimum`: rounds run until the weights are shown to be near w*. `limit`: it only drifts towards them. */
  readonly endsAt: 'optimum' | 'limit';
  /** The rows that a round learns from, out of a table of `rows`. A message has a number for each. */
  rowsPerRound(sizes: { rows: number; batch: number; parameters: Readonly<Record<string, number>> }): number;
  /** The numbers that an agent keeps besides its columns: in plain arrays, for each row of a round, and in kernel memory. */
  memory(sizes: { rows: number; width: number }): { arrays: number; perRound?: number; matrices?: number };
  start(site: ColumnSite): ColumnState;
}

export function isBatch(solver: ColumnSolver): solver is BatchSolver {
  return solver.endsAt !== 'last row';
}

/** For steps that shrink: the most that a row's step may be, in safe steps. 0 sets no limit. */
export const CAP: Parameter = parameter({ default: 1, least: 0 });

/** The limit on rounds, as a number of passes over the table. */
export function passes(usual: number): Parameter {
  return parameter({ default: usual, above: 0, most: 1e6 });
}

const ALL_AGENTS = "a row's margin needs every agent's part of it at once";

export const COLUMN_REFUSALS = {
  asynchronous: ALL_AGENTS,
  awake: ALL_AGENTS,
  oneWayLinks: NEEDS_REPLIES,
  membership: "an agent's columns are part of the model, which cannot predict without them",
};

export const BATCH_REFUSALS = {
  ...COLUMN_REFUSALS,
  online: 'it goes over the same rows many times',
  live: 'it goes over the same rows many times',
  regret: 'it does not predict each row before learning it',
};

export const NEEDS_ONE_TREE = 'its sums follow one spanning tree, up and down';

/** The batch solvers all rest on the L2 penalty. */
export function whyNotPenalty({ penalty = 'l2' }: Partial<MeanCost>): string | undefined {
  return penalty === 'l2' ? undefined : `--penalty ${penalty}, since its update is derived for ½‖w‖²`;
}
