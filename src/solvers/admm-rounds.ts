// ADMM's round, in two forms: the quick one, and one that survives lost messages.

import type { Block } from '../kernels/block.js';
import { SparseRows } from '../kernels/sparse.js';
import { isLost } from './link-loss.js';
import { differenceMatrix, linksInto, weightMessages, weightRows } from './mixing.js';
import type { Responses } from './responses.js';
import type { SolverState } from './solver.js';

/** r */
const RELAXATION = 1.9;

export interface Duals {
  readonly z: Block;
  readonly u: Block;
}

interface Rounds extends Required<Pick<SolverState, 'step' | 'kept'>> {
  /** Finds each node's b from the duals, and sends it. */
  respond(): void;
  answers(): Block;
}

/**
 * With sᵢ = Σⱼ aᵢⱼ bⱼ and dᵢ = Σⱼ aᵢⱼ:
 *
 *     uᵢ += r (dᵢbᵢ − sᵢ)/2        zᵢ = (1 − r) zᵢ + r (dᵢbᵢ + sᵢ)/2
 */
export function byNode(responses: Responses, { z, u }: Duals, degrees: Float64Array): Rounds {
  const { site } = responses;
  const { kernels, nodes } = site;
  const mail = site.openMail(weightMessages(site));
  const differences = differenceMatrix(site, mail);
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
    kept: (local) => [z.row(local), u.row(local)],
  };
}

/**
 * Node i answers to Σⱼ aᵢⱼ zᵢⱼ. It hears m = 2bⱼ − zⱼᵢ from j, and sets zᵢⱼ ← (1 − r/2) zᵢⱼ + (r/2) m; a lost
 * message leaves zᵢⱼ as it was. Sending b alone would agree on a wrong answer under one-way loss.
 */
export function byLink(responses: Responses, { z, u }: Duals, degrees: Float64Array): Rounds {
  const { site } = responses;
  const { kernels, nodes, problem } = site;
  const { offsets, neighbours, weights } = problem.graph;
  const plan = weightMessages(site);
  const mail = site.openMail({ ...plan, per: 'link' });
  const { links, starts } = linksInto(site);
  const replySlots = links.map(({ from, to }) => mail.slotOf(neighbours.indexOf(to, offsets[from])));
  const linkDuals = kernels.memory.block(links.length, plan.width);
  const totals = new SparseRows(kernels.memory, nodes.length, links.length);
  nodes.forEach((node, local) => {
    for (let k = starts[local]; k < starts[local + 1]; k++) {
      totals.add(k, weights[links[k].index]);
      kernels.combine(
        linkDuals.rowBlock(k),
        1 / degrees[node],
        z.rowBlock(local),
        -1 / degrees[node],
        u.rowBlock(local),
      );
    }
    totals.endRow();
  });
  const [pulls, answers] = [weightRows(site), weightRows(site)];

  function respond(): void {
    responses.respond(answers, kernels.mix(pulls, totals, linkDuals));
    links.forEach(({ local }, k) => {
      kernels.combine(
        mail.outbox.rowBlock(replySlots[k]),
        2,
        answers.rowBlock(local),
        -1,
        linkDuals.rowBlock(k),
      );
    });
  }

  return {
    step(round: number): void {
      links.forEach(({ index, from, to }, k) => {
        if (isLost(problem, round, from, to)) return;
        const dual = linkDuals.rowBlock(k);
        kernels.combine(
          dual,
          1 - RELAXATION / 2,
          dual,
          RELAXATION / 2,
          mail.inbox.rowBlock(mail.slotOf(index)),
        );
      });
      respond();
    },
    respond,
    answers: () => answers,
    kept: (local) => [
      answers.row(local),
      linkDuals.window(starts[local], 0, starts[local + 1] - starts[local]).values,
    ],
  };
}
