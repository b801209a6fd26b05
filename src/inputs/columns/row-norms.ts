import { addScaled, shared } from '../../arrays.js';
import type { LabelledRows } from '../../data/labelled-rows.js';
import type { Collective } from '../../preprocessing/collective.js';

const RUNGS_PER_DOUBLING = 32;
/** It puts the rungs between any numbers that data is likely to hold. */
const OFFSET = 1 / Math.PI;

/**
 * ‖x‖² for each row, in shared memory. `hosts` is for rows that have only this host's columns. They add in another
 * order than one machine does, so each is rounded up, by at most 3%, to a ladder on which both get the same bits.
 */
export async function squaredNorms(
  { rows, offsets, values }: LabelledRows,
  hosts?: Collective,
  norms: Float64Array = shared(Float64Array, rows),
): Promise<Float64Array> {
  for (let row = 0; row < rows; row++) {
    let sum = 0;
    for (let k = offsets[row]; k < offsets[row + 1]; k++) sum += values[k] * values[k];
    norms[row] = sum;
  }
  if (hosts) norms.set(await sumOverHosts(norms.slice(0, rows), hosts));
  for (let row = 0; row < rows; row++)
    norms[row] = 2 ** (Math.ceil(RUNGS_PER_DOUBLING * Math.log2(norms[row]) + OFFSET) / RUNGS_PER_DOUBLING);
  return norms;
}

export async function sumOverHosts(own: Float64Array, hosts: Collective): Promise<Float64Array> {
  const total = new Float64Array(own.length);
  for (const part of await hosts.gather(own, 'norms of rows')) addScaled(total, 1, part);
  return total;
}
