import { norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import type { Cholesky } from '../kernels/cholesky.js';
import type { Kernels } from '../kernels/kernels.js';
import { Random } from '../random.js';
import { KeptMoments } from './kept-moments.js';
import { chooseC } from './leave-one-out.js';
import { weightRows, weightsIn } from './mixing.js';
import { Moments } from './moments.js';
import { unpackParcel } from './parcel.js';
import { solveMoments } from './ridge.js';
import type { Site, Solution, TreeState } from './solver.js';

/** Exact: nodes add up (P, Q) towards the root of a spanning tree, which solves for β* and passes it back down. */
export function tree(site: Site): TreeState {
  const { kernels, features, problem } = site;
  const mail = site.openTree();
  const betas = weightRows(site);
  const kept = problem.editable
    ? Array.from(site.nodes, (_, local) => new KeptMoments(site, local))
    : undefined;
  let { c, choosesC } = problem;

  function solve(): Solution {
    const moments = new Moments(features);
    const { parcel } = moments;
    mail.sumUp(parcel, (local) => {
      if (kept) unpackParcel(kept[local].packed, parcel);
      else site.shard(local).addMoments(moments.p, moments.q);
    });
    if (choosesC) c = chooseC(site, mail, moments);
    // Later exchanges keep the C first chosen.
    choosesC = false;

    const beta = kernels.memory.block(features.outputs, features.size);
    let error = 0;
    if (mail.holdsRoot) {
      const trace = moments.p.trace + features.size / c;
      error = roundingError(kernels, solveMoments(kernels, moments.p, moments.q, 1 / c, beta), trace);
    }
    const notes = Float64Array.of(c, error);
    mail.passDown([...beta.rowViews, notes]);
    [c, error] = notes;
    for (let local = 0; local < site.nodes.length; local++) weightsIn(site, betas, local).copyFrom(beta);
    return { c, error };
  }

  return {
    solve: () => kernels.memory.scoped(solve),
    estimates: (): Block => betas,
    edit(edits): void {
      for (const edit of edits) kept?.[edit.local].edit(edit);
    },
  };
}

/** The unit roundoff times the condition number, with ‖A⁻¹‖ found by inverse iteration and ‖A‖ bounded by the trace. */
function roundingError(kernels: Kernels, factor: Cholesky, trace: number): number {
  const random = new Random(0, 'inverse iteration');
  const x = kernels.memory.block(factor.upper.rows, 1);
  for (let i = 0; i < x.rows; i++) x.set(i, 0, random.uniform(-1, 1));
  for (let pass = 0; pass < 2; pass++) factor.solve(kernels.combine(x, 1 / norm(x.values), x));
  return (Number.EPSILON / 2) * trace * norm(x.values);
}
