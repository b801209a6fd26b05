import { linksFrom, linksTo, type PlacedLink } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import type { Kernels } from '../kernels/kernels.js';
import type { MessagePlan } from '../solvers/site.js';
import { CodedMail } from './coded-mail.js';
import type { HostChannel } from './host-channel.js';
import { LateMail } from './late-mail.js';
import type { LinkModel } from './links.js';
import { type Carriage, Mailboxes } from './mailboxes.js';
import { MessageCoder } from './message-coder.js';
import { nodesOf, type Placement } from './placement.js';
import { Timetable } from './timetable.js';
import type { WorkerMail } from './worker-mail.js';

export interface MailContext {
  readonly kernels: Kernels;
  readonly graph: Graph;
  readonly placement: Placement;
  readonly worker: number;
  readonly links: LinkModel;
  readonly channel?: HostChannel;
  /** The rounds after which this job begins, and after which its nodes became a network. */
  readonly firstRound: number;
  readonly startRound: number;
}

/** The mailboxes, inside a layer for compression and one for late mail where the links call for those. */
export function openMail(context: MailContext, plan: MessagePlan): WorkerMail {
  const { kernels, graph, placement, worker, links, channel, firstRound, startRound } = context;
  const { memory } = kernels;
  const mailboxes = (carried: Carriage): Mailboxes =>
    new Mailboxes(memory, graph, placement, worker, carried, links, firstRound, channel);
  // A solver that needs no reply can read what came while it slept.
  const isLate = links.isAsynchronous || (links.hasSleepers && plan.toleratesOneWayLoss && !plan.occasional);
  const { compression } = links;
  if (!isLate && !compression) return mailboxes(plan);

  const nodes = nodesOf(placement, worker);
  const coder = compression && new MessageCoder(plan, compression.coding, compression.seed);
  const timetable = isLate
    ? new Timetable(graph, links, coder?.bytes ?? 8 * plan.size, startRound)
    : undefined;
  const keepsCopies = !plan.toleratesOneWayLoss && !plan.toleratesLateMail;
  const ends = isLate ? [linksTo, ...(keepsCopies ? [linksFrom] : [])] : [];
  const spareRows = ends.reduce((sum, linksAt) => sum + linksAt(graph, nodes).flat().length, 0);
  // Copies that lag behind their messages would make the nodes overshoot.
  const lag = (coder?.noise ?? 0) + links.delayOf(coder?.bytes ?? 8 * plan.size);
  const damping = plan.dampsItself ? 1 : 1 / (1 + lag);

  function coded(coder: MessageCoder): CodedMail {
    const { bytes } = coder;
    const words = Math.ceil(bytes / 8);
    const per = links.isLossy ? 'link' : plan.per;
    const { toleratesOneWayLoss } = plan;
    const codes = mailboxes({ per, size: words, width: words, bytes, toleratesOneWayLoss });
    const carries = (round: number, link: PlacedLink): boolean =>
      timetable ? timetable.carries(round, link) : codes.arrived(link.from, link.to);
    // If one-way links went down and up, the nodes' shares would never settle, and so the differences would not shrink.
    const usesOldCopies = graph.directed;
    return new CodedMail({ kernels, nodes, plan, coder, codes, damping, spareRows, carries, usesOldCopies });
  }

  const prompt = coder ? coded(coder) : mailboxes({ ...plan, spareRows });
  if (!timetable) return prompt;
  return new LateMail({ memory, nodes, prompt, timetable, damping: keepsCopies ? damping : undefined });
}
