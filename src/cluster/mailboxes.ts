import { placeIn } from '../arrays.js';
import { reversed } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import { beat } from '../heartbeat.js';
import { PADDING } from '../kernels/backend.js';
import type { Block } from '../kernels/block.js';
import type { Memory } from '../kernels/memory.js';
import type { Segments } from '../kernels/segments.js';
import type { MessagePlan } from '../solvers/site.js';
import { Gateway } from './gateway.js';
import type { HostChannel } from './host-channel.js';
import type { LinkModel } from './links.js';
import { nodesOf, type Placement } from './placement.js';
import { planRoutes, type Routes, type SlotRange } from './routes.js';
import type { WorkerMail } from './worker-mail.js';

/** Numbers left unused between two workers' mailboxes, so that they share no cache line. */
const GAP = 16;

/** What the mailboxes carry, for a solver or for a layer between it and them. */
export interface Carriage extends MessagePlan {
  /** In a message, if that is not a whole count of numbers. */
  readonly bytes?: number;
  /** Rows at the end of each block, which the mailboxes leave alone. */
  readonly spareRows?: number;
}

interface Copy {
  readonly from: Float64Array;
  readonly to: Float64Array;
}

/** The rows of even or of odd rounds, and the copies that carry them between workers. */
interface Side {
  readonly rows: Block;
  posts: readonly Copy[];
  collections: readonly Copy[];
  half: Float64Array;
}

/**
 * One worker's end of the mailboxes. They have two halves, used in turn, so a quick worker can post the
 * next round's messages while a slow one still collects the last's: one barrier a round is enough.
 */
export class Mailboxes implements WorkerMail {
  graph: Graph;
  /** Counts the messages delivered to local nodes so far or, if messages are occasional, those sent by them. */
  messages = 0;
  round: number;
  onHop?: WorkerMail['onHop'];
  readonly #links: LinkModel;
  readonly #routes: Routes;
  readonly #nodes: Int32Array;
  /** Each worker writes to the mailboxes, and all the other hosts count as one more writer. */
  readonly #writers: number;
  readonly #gateway?: Gateway;
  /** Tells the gateway where each message begins in a half of the mailboxes. */
  #starts = new Float64Array();
  #reading: Side;
  #writing: Side;
  readonly #undelivered: number[] = [];
  #linksIn: number;

  constructor(
    memory: Memory,
    graph: Graph,
    placement: Placement,
    worker: number,
    readonly plan: Carriage,
    links: LinkModel,
    firstRound = 0,
    channel?: HostChannel,
  ) {
    this.#links = links;
    this.round = firstRound;
    this.graph = graph;
    this.#nodes = nodesOf(placement, worker);
    this.#writers = placement.starts.length - (channel ? 0 : 1);
    this.#routes = planRoutes(graph, placement, worker, plan.per, links.isRedrawn);
    this.#linksIn = this.#countLinksIn();
    // An occasional message ends with the round that it is for.
    const width = plan.width + (plan.occasional ? PADDING : 0);
    [this.#reading, this.#writing] = [0, 1].map(() => ({
      rows: memory.block(this.#routes.slots + (plan.spareRows ?? 0), width),
      posts: [],
      collections: [],
      half: new Float64Array(),
    }));
    this.#gateway = channel && new Gateway(channel, plan.per === 'link', plan.bytes ?? 8 * width);
  }

  get inbox(): Block {
    return this.#reading.rows;
  }

  get outbox(): Block {
    return this.#writing.rows;
  }

  get messageBytes(): number {
    return this.plan.bytes ?? 8 * this.plan.size;
  }

  /** Only the parts that cross workers are ever touched. */
  get sharedLength(): number {
    return this.#writers > 1
      ? 2 * (this.#routes.messages.length * this.inbox.rowStep + this.#writers * GAP)
      : 0;
  }

  slotIn(link: number, graph = this.graph): number {
    return this.#routes.slotOf[this.plan.per === 'link' ? link : graph.neighbours[link]];
  }

  slotOut(link: number): number {
    return this.slotIn(link);
  }

  isAwake(node: number): boolean {
    return this.#links.isAwake(this.round, node);
  }

  send(slot: number): void {
    this.outbox.set(slot, this.plan.width, this.round + 1);
    this.#undelivered.push(slot);
  }

  arrived(from: number, to: number): boolean {
    // Where a link must fail both ways at once, the fate of one direction settles both.
    if (from > to && !this.plan.toleratesOneWayLoss) return this.#links.delivers(this.round, to, from);
    return this.#links.delivers(this.round, from, to);
  }

  wasSent(slot: number): boolean {
    return this.inbox.get(slot, this.plan.width) === this.round;
  }

  connect(mailboxes: Float64Array): void {
    const width = this.inbox.rowStep;
    const startOf = (position: number, writer: number): number => position * width + writer * GAP;
    if (this.#gateway) {
      const { messages, writerOf } = this.#routes;
      this.#starts = new Float64Array(messages.length);
      for (const [position, message] of messages.entries())
        this.#starts[message] = startOf(position, writerOf(message));
    }
    [this.#reading, this.#writing].forEach((side, half) => {
      side.half = mailboxes.subarray((half * mailboxes.length) / 2, ((half + 1) * mailboxes.length) / 2);
      const own = ({ slot, slots }: SlotRange): Float64Array => side.rows.window(slot, 0, slots).values;
      const common = ({ position, writer, slots }: SlotRange): Float64Array =>
        side.half.subarray(startOf(position, writer), startOf(position + slots, writer));
      side.posts = this.#routes.exports.map((run) => ({ from: own(run), to: common(run) }));
      side.collections = this.#routes.imports.map((run) => ({ from: common(run), to: own(run) }));
    });
  }

  /** The part of the outbox that each local node writes. */
  states(): Segments[] {
    const listeners = reversed(this.graph).offsets;
    let slot = 0;
    return Array.from(this.#nodes, (node) => {
      const slots = this.plan.per === 'link' ? listeners[node + 1] - listeners[node] : 1;
      slot += slots;
      return [this.outbox.window(slot - slots, 0, slots).values];
    });
  }

  post(): void {
    copyAll(this.#writing.posts);
  }

  collect(): void {
    beat();
    const written = this.#writing;
    if (this.#links.isRedrawn) {
      this.graph = this.#links.graphAt(this.round + 1);
      this.#linksIn = this.#countLinksIn();
    }
    // This comes first, so that if the run is cut off here, the outbox still has the last round's messages.
    this.#gateway?.carry(this.graph, written.half, this.#starts);
    this.#writing = this.#reading;
    this.#reading = written;
    copyAll(written.collections);
    this.round++;
    if (this.plan.occasional) this.#countHops();
    else this.messages += this.#links.hasSleepers ? this.#countWakingSenders() : this.#linksIn;
  }

  /** Has the effect of that many calls of `collect`, for a lone worker whose links are fixed. */
  skip(rounds: number): void {
    if (rounds % 2 === 1) [this.#reading, this.#writing] = [this.#writing, this.#reading];
    this.round += rounds;
    this.messages += rounds * this.#linksIn;
  }

  #countHops(): void {
    const { offsets, neighbours } = this.graph;
    for (const slot of this.#undelivered.splice(0)) {
      const index = this.#routes.own[slot];
      const from = this.plan.per === 'link' ? neighbours[index] : index;
      if (this.isAwake(from)) this.messages += this.#routes.fanOut[slot];
      this.onHop?.({ index, from, to: placeIn(offsets, index + 1) - 1 });
    }
  }

  #countWakingSenders(): number {
    const { offsets, neighbours } = this.graph;
    let count = 0;
    for (const node of this.#nodes)
      for (let link = offsets[node]; link < offsets[node + 1]; link++)
        count += Number(this.isAwake(neighbours[link]));
    return count;
  }

  #countLinksIn(): number {
    const { offsets } = this.graph;
    return this.#nodes.reduce((sum, node) => sum + offsets[node + 1] - offsets[node], 0);
  }
}

function copyAll(copies: readonly Copy[]): void {
  for (let i = 0; i < copies.length; i++) copies[i].to.set(copies[i].from);
}
