import { RunError } from '../errors.js';
import type { Graph } from '../graph/types.js';
import type { Block } from '../kernels/block.js';
import { packSegments, segmentsLength, unpackSegments } from '../kernels/segments.js';
import { Moments } from '../objectives/moments.js';
import { linksInto, mixer, pushWeights } from './shared/mixing.js';
import { weightRows, weightsIn } from './shared/weights.js';
import type { Mail, Site } from './site.js';
import { localRidge } from './site.js';
import type { SolverDefinition, SolverState } from './solver.js';

/** A mass this much smaller than the running totals that it is a difference of is mostly rounding. */
const FAINTEST_MASS = 1e-8;

interface Spreading extends Pick<SolverState, 'step' | 'state'> {
  massOf(local: number): Float64Array;
}

/**
 * Push-sum (Kempe, Dobra and Gehrke, 2003) on the mass (P, Q, w). Each round a node keeps one share and
 * sends one down each of its links, so the links may be one-way, and may change. P/w and Q/w tend to the
 * network's means, and βᵢ = (I/(VC) + P/w)⁻¹ Q/w.
 */
export const pushsum: SolverDefinition = {
  name: 'pushsum',
  endsAt: 'optimum',
  refuses: { otherLoss: 'it works on P and Q, which describe only the squared error' },
  onlyAverages: true,
  solvesLoneNodes: true,
  whenSlow: 'Raise --rounds, or use --solver tree, which is exact on fixed two-way links.',
  memory({ beta, triangle, isLossy }) {
    const mass = triangle + beta;
    return { node: () => (isLossy ? mass : beta), link: isLossy ? mass : 0, slot: mass, squares: 3 };
  },
  start(site) {
    const { kernels, nodes, problem, links } = site;
    const moments = new Moments(site.features);
    const weight = kernels.memory.floats(1);
    const mass = [...moments.segments, weight];
    const size = segmentsLength(mass);
    // Running totals are kept link by link, so they need links that last. They also never settle, as coded messages must.
    const sendsTotals = links.isLossy && !links.isRedrawn && !links.isCompressed;
    const parts = [
      { start: 0, rows: 1, columns: size - 1 },
      { start: size - 1, rows: 1, columns: 1, isExact: true },
    ];
    const mail = site.openMail({ per: 'node', size, width: size, parts, toleratesOneWayLoss: sendsTotals });
    const betas = weightRows(site);

    for (let local = 0; local < nodes.length; local++) {
      for (const piece of mass) piece.fill(0);
      weight[0] = 1;
      site.squaredError(local).moments(moments);
      packSegments(mass, mail.outbox.row(local));
    }

    const { step, state, massOf } = (sendsTotals ? byRunningTotals : byShares)(site, mail);
    return {
      step,
      state,
      estimates(): Block {
        for (let local = 0; local < nodes.length; local++) {
          unpackSegments(massOf(local), mass);
          const beta = weightsIn(site, betas, local);
          try {
            kernels.memory.scoped(() => moments.solve(weight[0] * localRidge(problem), beta));
          } catch (error) {
            // Until the coding error has faded, P may not be positive definite, and the node then has no answer yet.
            if (!(links.isCompressed && error instanceof RunError)) throw error;
            beta.values.fill(0);
          }
        }
        return betas;
      },
    };
  },
};

/** A slot holds the sender's whole mass. Each link takes its share as it is read, and a link that is down takes none. */
function byShares(site: Site, mail: Mail): Spreading {
  const sharing = mixer(site, mail, pushWeights(mail));
  return {
    step: () => site.kernels.mix(mail.outbox, sharing(), mail.inbox),
    massOf: (local) => mail.outbox.row(local),
  };
}

/** A slot holds the total of all the shares sent, so the next message to arrive makes up for any that did not. */
function byRunningTotals(site: Site, mail: Mail): Spreading {
  const { kernels, nodes, problem } = site;
  const shares = sharesOf(problem.graph);
  const held = kernels.memory.copy(mail.outbox.window(0, 0, nodes.length));
  const { links, rows: lastHeard, rowsOf } = linksInto(site, held.columns);

  /** Keeps one share, and adds another to the total so far. */
  function shareOut(isRound = false): void {
    nodes.forEach((node, local) => {
      const [own, total, before] = [held, mail.outbox, mail.inbox].map((rows) => rows.rowBlock(local));
      if (isRound && !mail.isAwake(node)) total.copyFrom(before);
      else kernels.combine(total, 1, before, 1, kernels.combine(own, 1 / shares[node], own));
    });
  }

  shareOut();
  return {
    step(): void {
      links.forEach(({ index, local, from, to }, k) => {
        if (!mail.arrived(from, to)) return;
        const [total, last, own] = [
          mail.inbox.rowBlock(mail.slotIn(index)),
          lastHeard.rowBlock(k),
          held.rowBlock(local),
        ];
        kernels.combine(own, 1, own, 1, kernels.combine(last, 1, total, -1, last));
        last.values.set(total.values);
      });
      shareOut(true);
    },
    state: { held, lastHeard: rowsOf },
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
