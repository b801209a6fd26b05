import type { Shards } from '../data/partition.js';
import { type Examples, isSparse } from '../data/table.js';
import type { SpanningTree } from '../graph/spanning-tree.js';
import type { Architecture } from '../model/architecture.js';
import { MOST_SQUARE_UNITS } from '../objectives/curvature.js';
import type { Masking } from '../privacy/masking.js';
import type { Problem } from '../solvers/site.js';
import type { LinkSettings } from './links.js';
import type { Placement } from './placement.js';

/** Training rows, and which node holds each. Some may be held by none. */
export interface HeldRows {
  readonly train: Examples;
  readonly shards: Pick<Shards, 'offsets' | 'rows'>;
  /** For rows that are read in passes: each node's P and Q, packed; and the numbers of the only rows that `train` has. */
  readonly summed?: { readonly sums: readonly Float64Array[]; readonly sampled: Int32Array };
}

/** All that the workers are told about one connected network with split rows. Its large arrays are shared, not copied. */
export interface Job extends HeldRows {
  /** A built-in solver's name, or a module's path. */
  readonly solver: string;
  readonly problem: Problem;
  readonly links: LinkSettings;
  readonly architecture: Architecture;
  readonly test?: Examples;
  readonly placement: Placement;
  /** Whether each host has only its own nodes' rows. */
  readonly areRowsApart?: boolean;
  /** This is given only to solvers that send along a tree. */
  readonly tree?: SpanningTree;
  readonly masking?: Masking;
  /** Rounds that came before this job's first. */
  readonly firstRound: number;
  /** A warm start gives its weights, V × M × L, and the rows that led to them if those have changed since. */
  readonly earlier?: { readonly betas: Float64Array; readonly rows?: HeldRows };
  /** Whether nodes keep their P, which makes each step of the stopping rule as cheap as a round. */
  readonly keepsHessians?: boolean;
  /** Whether no L × L matrix will be summed, so that the sums need no room for one. */
  readonly isMatrixFree?: boolean;
  /** The checks that measure the cost: all, those after 1, 2, 4, … rounds, or only the last. */
  readonly costChecks: 'all' | 'doubling' | 'last';
}

/** Whether β* must be found in steps from the pooled rows, and not from their P and Q. */
export function needsPooledRows(loss: Problem['loss'], { inputs }: Examples): boolean {
  return loss !== undefined || (isSparse(inputs) && inputs.columns > MOST_SQUARE_UNITS);
}

/** Rows that have come and gone, by their numbers in `train`. */
export interface RowChanges {
  readonly train: Examples;
  /** Lists all the rows of each node whose rows have changed or been renumbered. */
  readonly held: ReadonlyMap<number, Int32Array>;
  readonly edits: readonly {
    readonly node: number;
    readonly added: Int32Array;
    readonly removed: Int32Array;
  }[];
}

/** Node i's messages and named state are `values[offsets[i] … offsets[i + 1])`. */
export interface NodeStates {
  readonly offsets: Float64Array;
  readonly values: Float64Array;
}
