import type { Graph } from '../graph/graph.js';
import { redrawnGraph } from '../graph/topologies.js';
import type { Block } from '../kernels/block.js';
import type { SparseRows } from '../kernels/sparse.js';
import { isLost } from './link-loss.js';
import { linksInto, mixingMatrix, weightRows, weightsIn } from './mixing.js';
import { Moments } from './moments.js';
import { packParcel, parcelLength, unpackParcel } from './parcel.js';
import { localRidge, solveMoments } from './ridge.js';
import type { Mail, Site, SolverState } from './solver.js';

/** A mass this much smaller than the running totals that it is a difference of is mostly rounding. */
const FAINTEST_MASS = 1e-8;

interface Spreading extends Pick<SolverState, 'step' | 'kept'> {
  massOf(local: number): Float64Array;
}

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

  const { step, kept, massOf } = (problem.linkLoss ? byRunningTotals : byShares)(site, mail);
  return {
    step,
    kept,
    estimates(): Block {
      for (let local = 0; local < nodes.length; local++) {
        unpackParcel(massOf(local), mass);
        const ridge = weight[0] * localRidge(problem);
        memory.scoped(() =>
          solveMoments(kernels, moments.p, moments.q, ridge, weightsIn(site, betas, local)),
        );
      }
      return betas;
    },
  };
}

/** A slot holds the sender's whole mass, of which each link's share is taken as it is read. */
function byShares(site: Site, mail: Mail): Spreading {
  const { kernels, problem } = site;
  const shareMatrix = (): SparseRows => {
    const shares = sharesOf(mail.graph);
    return mixingMatrix(
      site,
      mail,
      (_, sender) => 1 / shares[sender],
      (node) => 1 / shares[node],
    );
  };
  const fixedShares = problem.redraw ? undefined : shareMatrix();
  return {
    step(): void {
      if (fixedShares) kernels.mix(mail.outbox, fixedShares, mail.inbox);
      else kernels.memory.scoped(() => kernels.mix(mail.outbox, shareMatrix(), mail.inbox));
    },
    massOf: (local) => mail.outbox.row(local),
  };
}

/** A slot holds the total of all the shares sent, so the next message to arrive makes up for any that were lost. */
function byRunningTotals(site: Site, mail: Mail): Spreading {
  const { kernels, nodes, problem } = site;
  const shares = sharesOf(problem.graph);
  const { links, starts } = linksInto(site);
  const held = kernels.memory.copy(mail.outbox.window(0, 0, nodes.length));
  const lastHeard = kernels.memory.block(links.length, held.columns);

  /** Keeps one share, and adds another to the total so far. */
  function shareOut(): void {
    nodes.forEach((node, local) => {
      const own = kernels.combine(held.rowBlock(local), 1 / shares[node], held.rowBlock(local));
      kernels.combine(mail.outbox.rowBlock(local), 1, mail.inbox.rowBlock(local), 1, own);
    });
  }

  shareOut();
  return {
    step(round: number): void {
      links.forEach(({ local, from, to }, k) => {
        if (isLost(problem, round, from, to)) return;
        const [total, last] = [mail.inbox.rowBlock(mail.slotOf(from)), lastHeard.rowBlock(k)];
        kernels.combine(
          held.rowBlock(local),
          1,
          held.rowBlock(local),
          1,
          kernels.combine(last, 1, total, -1, last),
        );
        last.values.set(total.values);
      });
      shareOut();
    },
    kept: (local) => [
      held.row(local),
      lastHeard.window(starts[local], 0, starts[local + 1] - starts[local]).values,
    ],
    massOf(local: number): Float64Array {
      const [own, total] = [held.row(local), mail.outbox.row(local)];
      return own[own.length - 1] > FAINTEST_MASS * total[total.length - 1] ? own : total;
    },
  };
}

/** One for each link that a node sends down, and one to keep. */
function sharesOf({ nodes, neighbours }: Graph): Int32Array {
  const shares = new Int32Array(nodes).fill(1);
  for (const sender of neighbours) shares[sender]++;
  return shares;
}
