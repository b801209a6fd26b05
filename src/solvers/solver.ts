import type { Block } from '../kernels/block.js';
import type { Cholesky } from '../kernels/cholesky.js';
import type { Logger } from '../logger.js';
import type { Shard } from '../model/shard.js';
import type { Mixing } from './gradient/mixing-rates.js';
import type { Site } from './site.js';

/** The features of a run that a solver's mathematics may rule out. */
export type SolverFeature =
  | 'oneWayLinks'
  | 'redraw'
  | 'linkLoss'
  | 'asynchronous'
  | 'awake'
  | 'compress'
  | 'membership'
  | 'otherLoss'
  | 'batch'
  | 'localSteps'
  | 'online'
  | 'regret'
  | 'live'
  | 'hosts';

export type IgnorableOption = 'asynchronous' | 'awake' | 'compress';

/** What the flags and the checks need to know of any solver. */
export interface SolverTraits {
  readonly name: string;
  /** Each feature that it cannot take, with a reason that completes "… since". */
  readonly refuses: Partial<Record<SolverFeature, string>>;
  /** Options about links that make no difference to it. */
  readonly ignores?: readonly IgnorableOption[];
  /** Whether it needs of a node only its P and Q, and a sample. Its rows can then be read in passes, and not held. */
  readonly needsOnlySums?: boolean;
  /** Whether all that a node sends is its part of a sum, which masks can hide. */
  readonly sendsOnlySums?: boolean;
  /** Each is set by `--param name=value`, and is recorded in the settings. */
  readonly parameters?: Readonly<Record<string, Parameter>>;
}

/** Everything about a solver on split rows. To add one, write its file and list it in catalogue.ts. */
export interface SolverDefinition extends SolverTraits {
  /**
   * `optimum`: rounds run until the nodes are shown to be at β*. `agreement`: until they agree, on whatever.
   * `near`: until they stop moving, short of β*. `exact`: it solves in one exchange, or in trips, and bounds its own error.
   * `start`: there are no rounds at all.
   */
  readonly endsAt: 'optimum' | 'agreement' | 'near' | 'exact' | 'start';
  /** A gradient method's default α, times S. Only a solver with this takes `--step`, `--batch` and `--local-steps`. */
  safeStep?(mixing: Mixing): number;
  /** Whether its rounds only take means, and so cannot diverge, however far its early estimates stray. */
  readonly onlyAverages?: boolean;
  /** Whether it has state that it does not name, and that a checkpoint would miss. */
  readonly hidesState?: boolean;
  /** Whether it needs `sums.tree`. */
  readonly usesTree?: boolean;
  /** Whether a node with no links is at the optimum of its own rows from the start. */
  readonly solvesLoneNodes?: boolean;
  /** How many times it steps a node in a usual run, if that is seldom the limit. */
  readonly usualRounds?: number;
  memory(sizes: Sizes): MemoryNeeds;
  /** Sets up the site's nodes, and leaves their first messages in the outbox. */
  start(site: Site): SolverState | Promise<SolverState>;
  /** What to try when the rounds run out, in place of the usual advice. */
  readonly whenSlow?: string;
}

/** A number that tunes a solver. `parameter`, in parameters.ts, makes one with a fixed default. */
export interface Parameter {
  /** For one that also has a flag of its own. */
  readonly help?: string;
  accepts(value: number): boolean;
  /** It completes "… is not". */
  readonly expects: string;
  /** The value to use. `given` is the user's, and `preset` is an experiment's. */
  choose(request: { given?: number; preset?: number; maxDegree: number }, logger?: Logger): number;
  /** Advice for a run that diverged with this value. It completes "Diverged after 9 rounds, …". */
  blame?(value: number, maxDegree: number): string;
}

/** What a solver's memory depends on. */
export interface Sizes {
  /** Bytes in one β, and in the packed triangle of an L × L matrix. */
  readonly beta: number;
  readonly triangle: number;
  /** Bytes that an objective takes for each row, if it holds its rows. */
  readonly row: number;
  readonly hidden: number;
  readonly outputs: number;
  readonly isLossy: boolean;
  readonly isQuadratic: boolean;
  readonly takesTrips?: boolean;
  readonly isPrivate?: boolean;
  readonly isBatched?: boolean;
  readonly editable: boolean;
}

/** In bytes. */
export interface MemoryNeeds {
  /** For a node with this many rows. */
  node(rows: number): number;
  /** For each link that a node hears over. */
  readonly link?: number;
  /** For each message that a worker holds or hears. */
  readonly slot: number;
  /** The number of L × L matrices that a worker has at once. */
  readonly squares: number;
}

/** A block with a row for each local node, or a function that gives one node's numbers in place. */
export type NodeState = Block | ((local: number) => Float64Array);

/** A solver at work on one site. */
export interface SolverState {
  /** Takes every local node through one round. Rounds count from 1. */
  step?(round: number): void;
  /** An exact solver does its whole exchange here instead, or its next trip if the problem takes several. */
  solve?(c: number | 'auto'): Solution;
  /** Row `local` holds that node's β: M padded vectors of L, end to end. */
  estimates(): Block;
  /** All that rounds change at a node, besides its messages. A checkpoint saves these in the order given. */
  readonly state?: Readonly<Record<string, NodeState>>;
  /** For a solver that works on copies of `state`: fills it from them, and them from it. */
  storeState?(): void;
  loadState?(): void;
  /**
   * Takes in rows that the shards already show. `restart` drops the agreement reached. A solver without this is
   * started again when its rows change.
   */
  edit?(edits: readonly Edit[], restart: boolean): void;
  /** Ĝ, if the solver has built it, which spares the stopping rule from building its own. */
  readonly hessian?: Block;
  /** S, if the solver has found it: the most that any node's cost can curve. */
  readonly smoothness?: number;
  /** How many rows' gradients the local nodes have taken, in the rounds since `start`. */
  gradientEvaluations?(): number;
  /** What a tree's root solved for the present rows, if it has kept that. It spares observers a pass over the rows. */
  system?(): SolvedSystem | undefined;
}

/** (I/C + P) β = Q. Only the root's worker has the factor, and a Q that means anything. */
export interface SolvedSystem {
  readonly factor?: Cholesky;
  readonly q: Block;
}

export interface Solution {
  readonly c: number;
  /** How far from β* the answer may be, relative to its size. */
  readonly error: number;
  /** Whether another trip could cut that. Otherwise it is all rounding. */
  readonly canImprove?: boolean;
}

/** Rows that have joined and left one node. */
export interface Edit {
  readonly local: number;
  readonly added: Shard;
  readonly removed: Shard;
}

/** A running sum that removals have cut to less than this share of itself has lost digits. */
export const LEAST_SHARE_LEFT = 1e-3;

/** Reasons that several solvers give. */
export const NEEDS_REPLIES = 'it needs a reply over every link';
const SAME_MIXING = 'its correction is stable only if the nodes mix in the same way at every step';
export const NEEDS_FIXED_MIXING = {
  redraw: SAME_MIXING,
  linkLoss: SAME_MIXING,
  asynchronous: SAME_MIXING,
  awake: SAME_MIXING,
  localSteps: SAME_MIXING,
};
