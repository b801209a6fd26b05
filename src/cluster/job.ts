import type { Shards } from '../data/partition.js';
import type { Examples } from '../data/table.js';
import type { SpanningTree } from '../graph/spanning-tree.js';
import type { Architecture } from '../model/architecture.js';
import type { Problem } from '../solvers/solver.js';
import type { Placement } from './placement.js';

/** All that the workers are told before a run. Its large arrays are shared, not copied. */
export interface Job {
  /** A built-in solver's name, or a module's path. */
  readonly solver: string;
  readonly problem: Problem;
  readonly architecture: Architecture;
  readonly train: Examples;
  readonly test?: Examples;
  readonly shards: Shards;
  readonly placement: Placement;
  /** For solvers that send along one. */
  readonly tree?: SpanningTree;
}

export interface Traffic {
  messages: number;
  bytes: number;
}

export function totalTraffic(reports: readonly { readonly traffic: Traffic }[]): Traffic {
  const total = (part: keyof Traffic): number => reports.reduce((sum, { traffic }) => sum + traffic[part], 0);
  return { messages: total('messages'), bytes: total('bytes') };
}
