import { norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import type { Cholesky } from '../kernels/cholesky.js';
import { unpackSegments } from '../kernels/segments.js';
import { Moments } from '../objectives/moments.js';
import { Random } from '../random.js';
import { KeptMoments } from './shared/kept-moments.js';
import { chooseC } from './shared/leave-one-out.js';
import { newtonTrips, tripMemory } from './shared/newton-trips.js';
import { privateGradients } from './shared/private-gradients.js';
import { privateSquares } from './shared/private-squares.js';
import { startingWeights, weightsIn } from './shared/weights.js';
import type { Site } from './site.js';
import type { Solution, SolvedSystem, SolverDefinition } from './solver.js';
import { NEEDS_REPLIES } from './solver.js';

/**
 * Exact: nodes add up (P, Q) towards the root of a spanning tree, which solves for β* and passes it back down. Under
 * another loss, or where P is too large, it takes a step towards β* in each of many such trips.
 */
export const tree: SolverDefinition = {
  name: 'tree',
  endsAt: 'exact',
  usesTree: true,
  needsOnlySums: true,
  sendsOnlySums: true,
  // A node waits only for its own children, and sends each sum once.
  ignores: ['asynchronous', 'compress'],
  refuses: {
    oneWayLinks: NEEDS_REPLIES,
    redraw: 'its sums follow one spanning tree, up and down',
  },
  usualRounds: 0,
  solvesLoneNodes: true,
  memory(sizes) {
    if (sizes.isPrivate)
      return { node: (rows) => sizes.beta + (sizes.isQuadratic ? 0 : rows * sizes.row), slot: 0, squares: 5 };
    if (sizes.takesTrips) return tripMemory(sizes);
    const { beta, triangle, editable } = sizes;
    return { node: () => beta + (editable ? triangle + beta : 0), slot: 0, squares: 1 };
  },
  start(site) {
    if (site.problem.noise) return site.loss ? privateGradients(site) : privateSquares(site);
    if (site.problem.takesTrips) return newtonTrips(site);
    const betas = startingWeights(site);
    const kept = site.problem.editable
      ? Array.from(site.nodes, (_, local) => new KeptMoments(site, local))
      : undefined;
    const lasting = site.problem.isMinorPart ? undefined : new Moments(site.features);
    let solved: SolvedSystem | undefined;
    return {
      solve: (c) =>
        site.kernels.memory.scoped(() => {
          const { factor, ...solution } = exchange(
            site,
            c,
            betas,
            lasting ?? new Moments(site.features),
            kept,
          );
          solved = lasting && { factor, q: lasting.q };
          return solution;
        }),
      estimates: () => betas,
      system: () => solved,
      edit(edits): void {
        solved = undefined;
        for (const edit of edits) kept?.[edit.local].edit(edit);
      },
    };
  },
};

function exchange(
  site: Site,
  givenC: number | 'auto',
  betas: Block,
  moments: Moments,
  kept?: readonly KeptMoments[],
): Solution & { factor?: Cholesky } {
  const { kernels, features, sums } = site;
  const { segments } = moments;
  sums.tree.sumUp(segments, (local) => {
    if (kept) unpackSegments(kept[local].packed, segments);
    else site.squaredError(local).moments(moments);
  });
  const c = givenC === 'auto' ? chooseC(site, moments) : givenC;

  const beta = kernels.memory.block(features.outputs, features.size);
  const notes = Float64Array.of(c, 0);
  let factor: Cholesky | undefined;
  if (sums.tree.holdsRoot) {
    const trace = moments.p.trace + features.size / c;
    factor = moments.solve(1 / c, beta);
    notes[1] = roundingError(site, factor, trace, norm(beta.values));
  }
  sums.tree.passDown([...beta.rowViews, notes]);
  for (let local = 0; local < site.nodes.length; local++) weightsIn(site, betas, local).copyFrom(beta);
  return { c: notes[0], error: notes[1], factor };
}

/**
 * Rounding in A = I/C + P is at most the unit roundoff times its trace, and rounding in Q at most that times ‖H‖ ‖T‖.
 * The second matters where the targets nearly cancel. Both reach β through ‖A⁻¹‖, found by inverse iteration.
 */
function roundingError(
  { kernels, problem, features }: Site,
  factor: Cholesky,
  trace: number,
  betaLength: number,
): number {
  const random = new Random(0, 'inverse iteration');
  const x = kernels.memory.block(factor.upper.rows, 1);
  for (let i = 0; i < x.rows; i++) x.set(i, 0, random.uniform(-1, 1));
  for (let pass = 0; pass < 2; pass++) factor.solve(kernels.combine(x, 1 / norm(x.values), x));
  // Targets are ±1 or standardised, so ‖T‖² is about NM.
  const fromQ = betaLength > 0 ? Math.sqrt(trace * problem.rows * features.outputs) / betaLength : 0;
  return (Number.EPSILON / 2) * (trace + fromQ) * norm(x.values);
}
