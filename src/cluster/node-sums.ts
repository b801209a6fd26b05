import { placeIn } from '../arrays.js';
import { rowsOfNode } from '../data/partition.js';
import { addToPacked } from '../kernels/segments.js';
import type { Features } from '../model/features.js';
import { Shard } from '../model/shard.js';
import { SquaredError } from '../objectives/squared-error.js';
import type { HeldRows } from './job.js';

/** Some rows of a pass: `train` holds those numbered from `top` on. */
export interface PassChunk extends HeldRows {
  readonly top: number;
}

/** The length of a node's P and Q, packed as a message, and of the ½‖T‖² that follows them. */
export function sumsLength(hidden: number, outputs: number): number {
  return (hidden * (hidden + 1)) / 2 + hidden * outputs + 1;
}

/** Adds a chunk's rows to their nodes' P and Q. Each node is one worker's alone, so the bits do not depend on how many. */
export function addToSums(
  features: Features,
  { train, shards, top }: PassChunk,
  sums: readonly Float64Array[],
  { worker, workers }: { worker: number; workers: number },
): void {
  for (let node = worker; node < sums.length; node += workers) {
    const all = rowsOfNode(shards, node);
    const rows = all
      .subarray(placeIn(all, top), placeIn(all, top + train.inputs.rows))
      .map((row) => row - top);
    if (rows.length === 0) continue;
    const objective = new SquaredError(new Shard(features, train, rows));
    features.kernels.memory.scoped(() =>
      addToPacked([...objective.moments().segments, Float64Array.of(objective.valueAtZero())], sums[node]),
    );
  }
}
