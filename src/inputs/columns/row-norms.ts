import { addScaled, shared } from '../../arrays.js';
import type { LabelledRows } from '../../data/labelled-rows.js';
import type { Collective } from '../../preprocessing/collective.js';

/** ‖x‖² for each row, in shared memory. `hosts` is for rows that have only this host's columns. */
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
  return norms;
}

export async function sumOverHosts(own: Float64Array, hosts: Collective): Promise<Float64Array> {
  const total = new Float64Array(own.length);
  for (const part of await hosts.gather(own)) addScaled(total, 1, part);
  return total;
}
