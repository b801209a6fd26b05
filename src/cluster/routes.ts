import type { Graph } from '../graph/types.js';
import type { MessagePlan } from '../solvers/site.js';
import type { Placement } from './placement.js';

/** `slots` messages side by side, from `slot` in a worker's rows and from `position` in the mailboxes. */
export interface SlotRange {
  readonly slot: number;
  readonly position: number;
  readonly writer: number;
  slots: number;
}

/** Where one worker keeps each message, and which it must copy out and in. */
export interface Routes {
  /** Each message in the whole network, by sending node or by link, in the order of their positions. */
  readonly messages: Int32Array;
  writerOf(message: number): number;
  /** The worker's rows: its own messages, then those that it hears from other workers. */
  readonly slots: number;
  /** Gives the slot of each sending node or link, or −1 if this worker never sees that message. */
  readonly slotOf: Int32Array;
  /** The sending node or link of each of its own messages. */
  readonly own: Int32Array;
  /** How many links each of its own messages goes down. */
  readonly fanOut: Int32Array;
  readonly exports: readonly SlotRange[];
  readonly imports: readonly SlotRange[];
}

/**
 * Messages take positions in the placement order of their senders. Every worker derives the same
 * positions, so none has to be told another's layout.
 */
export function planRoutes(
  graph: Graph,
  placement: Placement,
  worker: number,
  per: MessagePlan['per'],
  isRedrawn = false,
): Routes {
  const { offsets, neighbours } = graph;
  const { order, workerOf } = placement;
  const perLink = per === 'link';
  const messages = perLink ? linksBySender(graph, order) : order;
  const writerOf = (message: number): number => workerOf[perLink ? neighbours[message] : message];

  // Where links change, any message may be wanted anywhere.
  const everywhere = Number(isRedrawn && (placement.starts.length > 2 || placement.hosting !== undefined));
  const wantedHere = new Uint8Array(messages.length).fill(everywhere);
  const wantedElsewhere = new Uint8Array(messages.length).fill(everywhere);
  const links = new Int32Array(messages.length);
  for (let node = 0; node < graph.nodes; node++) {
    const wanted = workerOf[node] === worker ? wantedHere : wantedElsewhere;
    for (let link = offsets[node]; link < offsets[node + 1]; link++) {
      const message = perLink ? link : neighbours[link];
      wanted[message] = 1;
      links[message]++;
    }
  }

  const slotOf = new Int32Array(messages.length).fill(-1);
  const fanOut: number[] = [];
  const exports: SlotRange[] = [];
  const imports: SlotRange[] = [];
  let slots = 0;
  messages.forEach((message, position) => {
    if (writerOf(message) !== worker) return;
    if (wantedElsewhere[message]) extend(exports, slots, position, worker);
    fanOut.push(links[message]);
    slotOf[message] = slots++;
  });
  messages.forEach((message, position) => {
    if (writerOf(message) === worker || !wantedHere[message]) return;
    extend(imports, slots, position, writerOf(message));
    slotOf[message] = slots++;
  });
  const own = messages.filter((message) => writerOf(message) === worker);
  return { messages, writerOf, slots, slotOf, own, fanOut: Int32Array.from(fanOut), exports, imports };
}

function extend(runs: SlotRange[], slot: number, position: number, writer: number): void {
  const last = runs.at(-1);
  if (last?.writer === writer && last.position + last.slots === position) last.slots++;
  else runs.push({ slot, position, writer, slots: 1 });
}

function linksBySender({ nodes, neighbours }: Graph, order: Int32Array): Int32Array {
  const sent = new Int32Array(nodes);
  for (const sender of neighbours) sent[sender]++;
  const next = new Int32Array(nodes);
  for (let rank = 1; rank < nodes; rank++) next[order[rank]] = next[order[rank - 1]] + sent[order[rank - 1]];
  const links = new Int32Array(neighbours.length);
  for (let link = 0; link < neighbours.length; link++) links[next[neighbours[link]]++] = link;
  return links;
}
