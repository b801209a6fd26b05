import type * as MlMatrix from 'ml-matrix';
import type { Matrix } from 'ml-matrix';
import type { ParameterRange } from '../parameters.js';

/** A node's own rows, after the hidden layer. */
export interface NodeData {
  /** N × L. N may be 0. */
  readonly h: Matrix;
  /** N × M */
  readonly t: Matrix;
  /** L */
  readonly features: number;
  /** M */
  readonly outputs: number;
}

export interface NodeContext {
  readonly id: number;
  /**
   * The nodes that this one hears from, in ascending order, each with the weighted degree that it has. Where links are
   * lost or redrawn, this and the next two fields describe the links that are up in the round under way.
   */
  readonly links: readonly { readonly from: number; readonly weight: number; readonly degree: number }[];
  /** The summed weight of `links`. */
  readonly degree: number;
  /** How many nodes hear this one. */
  readonly listeners: number;
  /** V */
  readonly nodes: number;
  readonly c: number;
  /** `--gamma`; by default 0.9 / d_max. */
  readonly gamma: number;
  /** The values of those that the solver declares. */
  readonly parameters: Readonly<Record<string, number>>;
  /** Uniform in [0, 1), from a stream fixed by the seed and the node. */
  random(): number;
  /** The ml-matrix package, so that a solver needs no install of its own. */
  readonly linalg: typeof MlMatrix;
}

export interface Message {
  readonly from: number;
  readonly weight: number;
  /** The receiver's own copy. */
  readonly value: Matrix;
}

/** One node of your own algorithm. Make it the default export of a module, and give `--solver` the path. */
export interface Solver<State> {
  /** The fields of the state that rounds change, each a number or a Matrix. Naming them allows checkpoints. */
  readonly state?: readonly string[];
  /** Each is set by `--param name=value`. A number is the default of one that may have any value. */
  readonly parameters?: Readonly<Record<string, number | ParameterRange>>;
  init(data: NodeData, node: NodeContext): State;
  /** What this node sends to all its neighbours. Its shape is the same for every node and round. */
  message(state: State): Matrix;
  /** Advances one round, counted from 1. The inbox is in the order of `node.links`. */
  update(state: State, inbox: readonly Message[], round: number): State;
  /** This node's current β, L × M. */
  estimate(state: State): Matrix;
}

/** The fields that a user's solver names as its state. Anything but a list of names there is the module's own affair. */
export function stateNamesOf({ state }: Solver<unknown>): readonly string[] | undefined {
  return Array.isArray(state) && state.every((name) => typeof name === 'string') ? state : undefined;
}
