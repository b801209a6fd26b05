// ADMM's round, in two forms: the quick one, and one that needs no message to arrive in any given round.

import { linkBetween, linksFrom } from '../../graph/graph.js';
import type { Block } from '../../kernels/block.js';
import { SparseRows } from '../../kernels/sparse.js';
import type { Mail, Site } from '../site.js';
import type { SolverState } from '../solver.js';
import { differenceWeights, linksInto, mixer } from './mixing.js';
import { putBackSleepers } from './sleepers.js';
import { weightMessages, weightRows } from './weights.js';

const MOST_RELAXATION = 1.9;
/** Relaxation magnifies the coding noise by r/(2 − r). Runs begin to diverge where the product nears 1. */
const MOST_MAGNIFIED_NOISE = 0.6;
/** A dual follows a late link more slowly, by this share of the lag, or echoes would ring on for a long time. */
const SMOOTHING_PER_LAG = 0.2;

/** r */
function relaxationFor(site: Site): number {
  return Math.min(
    MOST_RELAXATION,
    2 / (1 + site.links.noiseOf(weightMessages(site).size) / MOST_MAGNIFIED_NOISE),
  );
}

export interface Duals {
  readonly z: Block;
  readonly u: Block;
}

/** Finds each local node's answer to its pull, zᵢ − uᵢ. */
interface Responder {
  readonly site: Site;
  /** The last answers, if the next depend on them. */
  readonly betas?: Block;
  respond(out: Block, pulls: Block): void;
}

interface Rounds extends Required<Pick<SolverState, 'step' | 'state'>> {
  /** All that holds the agreement reached. */
  readonly duals: readonly Block[];
  /** Finds each node's b from the duals, and sends it. */
  respond(): void;
  readonly mail: Mail;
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
  const mail = site.openMail({ ...weightMessages(site), dampsItself: true });
  const r = relaxationFor(site);
  const differences = mixer(site, mail, differenceWeights)();
  const ownDegree = new SparseRows(kernels.memory, nodes.length, nodes.length);
  // Under compression the duals must follow the copies alone, a node's own among them.
  const linksOut = mail.copies && linksFrom(mail.graph, nodes);
  nodes.forEach((node, local) => {
    const link = linksOut?.[local][0];
    ownDegree.add(link && mail.copies ? mail.copies.slotOf(link.index) : local, degrees[node]);
    ownDegree.endRow();
  });
  const [pull, scratch] = [weightRows(site), weightRows(site)];
  const respond = (): void => responses.respond(mail.outbox, kernels.combine(scratch, 1, z, -1, u));

  return {
    step(): void {
      kernels.mix(pull, differences, mail.inbox);
      kernels.mix(scratch, ownDegree, mail.inbox);
      kernels.combine(u, 1, u, -r / 2, pull);
      kernels.combine(scratch, r, scratch, r / 2, pull);
      kernels.combine(z, 1 - r, z, 1, scratch);
      respond();
    },
    respond,
    mail,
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
  const { graph } = problem;
  const plan = weightMessages(site);
  const mail = site.openMail({ ...plan, per: 'link', toleratesOneWayLoss: true });
  const { links, rows: linkDuals, rowsOf } = linksInto(site, plan.width);
  const r = relaxationFor(site);
  const shares = links.map(({ index }) => r / 2 / (1 + SMOOTHING_PER_LAG * (mail.lagOf?.(index) ?? 0)));
  const replySlots = links.map(({ from, to }) => mail.slotOut(linkBetween(graph, to, from)));
  const totals = new SparseRows(kernels.memory, nodes.length, links.length);
  for (let local = 0, k = 0; local < nodes.length; local++) {
    const share = 1 / degrees[nodes[local]];
    for (; links[k]?.local === local; k++) {
      totals.add(k, graph.weights[links[k].index]);
      kernels.combine(linkDuals.rowBlock(k), share, z.rowBlock(local), -share, u.rowBlock(local));
    }
    totals.endRow();
  }
  const [pulls, answers] = [weightRows(site), weightRows(site)];

  const before = site.links.hasSleepers ? weightRows(site) : undefined;

  function respond(isRound = false): void {
    if (before) kernels.combine(before, 1, answers);
    responses.respond(answers, kernels.mix(pulls, totals, linkDuals));
    if (before && isRound)
      for (const rows of [answers, responses.betas]) if (rows) putBackSleepers(site, mail, rows, before);
    links.forEach(({ local }, k) => {
      const reply = mail.outbox.rowBlock(replySlots[k]);
      kernels.combine(reply, 2, answers.rowBlock(local), -1, linkDuals.rowBlock(k));
    });
  }

  return {
    step(): void {
      links.forEach(({ index, from, to }, k) => {
        if (!mail.arrived(from, to)) return;
        const [dual, heard] = [linkDuals.rowBlock(k), mail.inbox.rowBlock(mail.slotIn(index))];
        kernels.combine(dual, 1 - shares[k], dual, shares[k], heard);
      });
      respond(true);
    },
    respond,
    mail,
    answers: () => answers,
    duals: [linkDuals],
    state: { answers, linkDuals: rowsOf },
  };
}
