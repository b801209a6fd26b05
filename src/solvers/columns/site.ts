// All that a batch solver on split columns may see of the network. It knows no thread, clock, host or file.

import type { Block } from '../../kernels/block.js';
import type { Kernels } from '../../kernels/kernels.js';
import type { Rule } from '../dfog/agents.js';
import type { AgentColumns } from './agent-columns.js';

/** One worker's share of the agents. */
export interface ColumnSite {
  readonly kernels: Kernels;
  readonly rule: Rule;
  /** The values of those that the solver declares. */
  readonly parameters: Readonly<Record<string, number>>;
  /** K, over all workers and hosts. */
  readonly agents: number;
  /** The columns of the agents held here. A place in this list is called `local`. */
  readonly columns: readonly AgentColumns[];
  readonly labels: Float64Array;
  /** The longest step that each row may be given, if there is a limit. */
  readonly caps?: Float64Array;
  /** The random rows of a round, on which all the agents agree by the seed. */
  draw(round: number): Int32Array;
  /** z, with a row for each local agent and a column for each row of a batch. */
  estimates(): Block;
  /** z ← A z, B times. Returns the new estimates. */
  average(): Block;
  /** The sum over all agents of what each puts in its zeroed part, which has a number for each row of a round. */
  sum(contribute: (local: number, part: Float64Array) => void): Float64Array;
}

/** Numbers that rounds change. A checkpoint saves them in the order given. */
export type NamedState = Readonly<Record<string, Float64Array>>;

/** A batch solver at work on one site. */
export interface ColumnState {
  /** Takes every local agent through one round. Rounds count from 1. */
  step(round: number): void;
  weights(local: number): Float64Array;
  state(local: number): NamedState;
  /** What every agent works out alike, and a worker therefore keeps once. */
  readonly commonState?: NamedState;
}
