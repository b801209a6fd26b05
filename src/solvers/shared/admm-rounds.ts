// ADMM's round, in two forms: the quick one, and one that needs no message to arrive in any given round.

import type { Block } from '../../kernels/block.js';
import { SparseRows } from '../../kernels/sparse.js';
import type { Site } from '../site.js';
import type { SolverState } from '../solver.js';
import { differenceWeights, linksInto, mixer } from './mixing.js';

import { weightMessages, weightRows } from './weights.js';

/** r */
const RELAXATION = 1.9;

export interface Duals {
  readonly z: Block;
  readonly u: Block;
}

/** Finds each local node's answer to its pull, zᵢ − uᵢ. */
interface Responder {
  readonly site: Site;
  respond(out: Block, pulls: Block): void;
}

interface Rounds extends Required<Pick<SolverState, 'step' | 'state'>> {
  /** All that holds the agreement reached. */
  readonly duals: readonly Block[];
  /** Finds each node's b from the duals, and sends it. */
  respond(): void;
  answers(): Block;
}

/**
 * With sᵢ = Σⱼ aᵢⱼ bⱼ and dᵢ = Σⱼ aᵢⱼ:
 *
 *     uᵢ += r (dᵢbᵢ − sᵢ)/2        zᵢ = (1 − r) zᵢ + r (dᵢbᵢ + sᵢ)/2
 */
export function byNode(responses: Responder, { z, u }: Duals, degrees: Float64Array): Rounds {
  const { site } = responses;
  const { kernels, nodes } = site;
  const mail = site.openMail(weightMessages(site));
  const differences = mixer(site, mail, differenceWeights)();
  const ownDegree = new SparseRows(kernels.memory, nodes.length, nodes.length);
  nodes.forEach((node, local) => {
    ownDegree.add(local, degrees[node]);
    ownDegree.endRow();
  });
  const [pull, scratch] = [weightRows(site), weightRows(site)];
  const respond = (): void => responses.respond(mail.outbox, kernels.combine(scratch, 1, z, -1, u));

  return {
    step(): void {
      kernels.mix(pull, differences, mail.inbox);
      kernels.mix(scratch, ownDegree, mail.inbox);
      kernels.combine(u, 1, u, -RELAXATION / 2, pull);
      kernels.combine(scratch, RELAXATION, scratch, RELAXATION / 2, pull);
      kernels.combine(z, 1 - RELAXATION, z, 1, scratch);
      respond();
    },
    respond,
    answers: () => mail.outbox,
    duals: [z, u],
    state: { z, u },
  };
}

/**
 * Node i answers to Σⱼ aᵢⱼ zᵢⱼ. It hears m = 2bⱼ − zⱼᵢ from j, and sets zᵢⱼ ← (1 − r/2) zᵢⱼ + (r/2) m; a lost
 * message leaves zᵢⱼ as it was. Sending b alone would agree on a wrong answer under one-way loss.
 */
export function byLink(responses: Responder, { z, u }: Duals, degrees: Float64Array): Rounds {
  const { site } = responses;
  const { kernels, nodes, problem } = site;
  const { offsets, neighbours, weights } = problem.graph;
  const plan = weightMessages(site);
  const mail = site.openMail({ ...plan, per: 'link', toleratesOneWayLoss: true });
  const { links, rows: linkDuals, rowsOf } = linksInto(site, plan.width);
  const replySlots = links.map(({ from, to }) => mail.slotOf(neighbours.indexOf(to, offsets[from])));
  const totals = new SparseRows(kernels.memory, nodes.length, links.length);
  for (let local = 0, k = 0; local < nodes.length; local++) {
    const share = 1 / degrees[nodes[local]];
    for (; links[k]?.local === local; k++) {
      totals.add(k, weights[links[k].index]);
      kernels.combine(linkDuals.rowBlock(k), share, z.rowBlock(local), -share, u.rowBlock(local));
    }
    totals.endRow();
  }
  const [pulls, answers] = [weightRows(site), weightRows(site)];

  function respond(): void {
    responses.respond(answers, kernels.mix(pulls, totals, linkDuals));
    links.forEach(({ local }, k) => {
      const reply = mail.outbox.rowBlock(replySlots[k]);
      kernels.combine(reply, 2, answers.rowBlock(local), -1, linkDuals.rowBlock(k));
    });
  }

  return {
    step(): void {
      links.forEach(({ index, from, to }, k) => {
        if (!mail.arrived(from, to)) return;
        const [dual, heard] = [linkDuals.rowBlock(k), mail.inbox.rowBlock(mail.slotOf(index))];
        kernels.combine(dual, 1 - RELAXATION / 2, dual, RELAXATION / 2, heard);
      });
      respond();
    },
    respond,
    answers: () => answers,
    duals: [linkDuals],
    state: { answers, linkDuals: rowsOf },
  };
}
