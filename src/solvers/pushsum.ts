import type { Graph } from '../graph/graph.js';
import { redrawnGraph } from '../graph/topologies.js';
import type { Block } from '../kernels/block.js';
import type { SparseRows } from '../kernels/sparse.js';
import { mixingMatrix, weightRows, weightsIn } from './mixing.js';
import { Moments } from './moments.js';
import { packParcel, parcelLength, unpackParcel } from './parcel.js';
import { localRidge, solveMoments } from './ridge.js';
import type { Site, SolverState } from './solver.js';

/**
 * Push-sum (Kempe, Dobra and Gehrke, 2003) on the mass (P, Q, w). Each round a node keeps one share and
 * sends one down each of its links, so the links may be one-way, and may change. P/w and Q/w tend to the
 * network's means, and βᵢ = (I/(VC) + P/w)⁻¹ Q/w.
 */
export function pushsum(site: Site): SolverState {
  const { kernels, nodes, problem } = site;
  const { memory } = kernels;
  const { redraw, seed, graph } = problem;
  const moments = new Moments(site.features);
  const weight = memory.floats(1);
  const mass = [...moments.parcel, weight];
  const size = parcelLength(mass);
  const graphAt =
    redraw &&
    ((round: number) => redrawnGraph(redraw.topology, { ...redraw, nodes: graph.nodes, seed }, round));
  const mail = site.openMail({ per: 'node', size, width: size, graphAt });
  const betas = weightRows(site);

  for (let local = 0; local < nodes.length; local++) {
    for (const piece of mass) piece.fill(0);
    weight[0] = 1;
    site.shard(local).addMoments(moments.p, moments.q);
    packParcel(mass, mail.outbox.row(local));
  }

  // A slot holds the sender's whole mass, of which each link's share is taken as it is read.
  const shareMatrix = (): SparseRows => {
    const shares = sharesOf(mail.graph);
    return mixingMatrix(
      site,
      mail,
      (_, sender) => 1 / shares[sender],
      (node) => 1 / shares[node],
    );
  };
  const fixedShares = redraw ? undefined : shareMatrix();

  return {
    step(): void {
      if (fixedShares) kernels.mix(mail.outbox, fixedShares, mail.inbox);
      else memory.scoped(() => kernels.mix(mail.outbox, shareMatrix(), mail.inbox));
    },
    estimates(): Block {
      for (let local = 0; local < nodes.length; local++) {
        unpackParcel(mail.outbox.row(local), mass);
        const ridge = weight[0] * localRidge(problem);
        memory.scoped(() =>
          solveMoments(kernels, moments.p, moments.q, ridge, weightsIn(site, betas, local)),
        );
      }
      return betas;
    },
  };
}

/** One for each link that a node sends down, and one to keep. */
function sharesOf({ nodes, neighbours }: Graph): Int32Array {
  const shares = new Int32Array(nodes).fill(1);
  for (const sender of neighbours) shares[sender]++;
  return shares;
}
