import { linkBetween, linksTo, type PlacedLink } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import type { Block } from '../kernels/block.js';
import type { Memory } from '../kernels/memory.js';
import type { Segments } from '../kernels/segments.js';
import type { Copies } from '../solvers/site.js';
import type { Timetable } from './timetable.js';
import type { WorkerMail } from './worker-mail.js';

/** What the receiver keeps for one link. */
interface Queue {
  readonly link: PlacedLink;
  /** The newest message that has landed, and then a row for each that can be on its way. */
  readonly rows: Block;
}

/**
 * Mail for nodes that do not wait. Messages still cross in step, which keeps the bits the same on any number of
 * workers. Each is then held back at its receiver until it is due, and a node that wakes reads the newest.
 */
export class LateMail implements WorkerMail {
  messages = 0;
  readonly copies?: Copies;
  readonly #prompt: WorkerMail;
  readonly #timetable: Timetable;
  readonly #memory: Memory;
  readonly #byNode: readonly Queue[][];
  readonly #queues: readonly Queue[];
  /** By link: its place among the queues. */
  readonly #places: Map<number, number>;
  readonly #firstRow: number;

  /** `prompt` has a spare row for each link into these nodes. */
  constructor(memory: Memory, nodes: Int32Array, prompt: WorkerMail, timetable: Timetable) {
    this.#prompt = prompt;
    this.#timetable = timetable;
    this.#memory = memory;
    this.copies = prompt.copies;
    this.#byNode = linksTo(prompt.graph, nodes).map((links) =>
      links.map((link) => ({
        link,
        rows: memory.block(1 + timetable.capacityOf(link.index), prompt.inbox.columns),
      })),
    );
    this.#queues = this.#byNode.flat();
    this.#places = new Map(this.#queues.map(({ link }, place) => [link.index, place]));
    this.#firstRow = prompt.inbox.rows - this.#queues.length;
  }

  get inbox(): Block {
    return this.#prompt.inbox;
  }

  get outbox(): Block {
    return this.#prompt.outbox;
  }

  get graph(): Graph {
    return this.#prompt.graph;
  }

  get round(): number {
    return this.#prompt.round;
  }

  get messageBytes(): number {
    return this.#prompt.messageBytes;
  }

  get sharedLength(): number {
    return this.#prompt.sharedLength;
  }

  slotIn(link: number): number {
    return this.#firstRow + (this.#places.get(link) as number);
  }

  slotOut(link: number): number {
    return this.#prompt.slotOut(link);
  }

  /** Once a link has brought one message, there is always a newest to read. */
  arrived(from: number, to: number): boolean {
    return this.isAwake(to) && this.round >= this.#timetable.firstLandings[linkBetween(this.graph, from, to)];
  }

  lagOf(link: number): number {
    return this.#timetable.lags[link];
  }

  isAwake(node: number): boolean {
    return this.#prompt.isAwake(node);
  }

  send(slot: number): void {
    this.#prompt.send(slot);
  }

  connect(mailboxes: Float64Array): void {
    this.#prompt.connect(mailboxes);
  }

  post(): void {
    this.#prompt.post();
  }

  collect(): void {
    this.#prompt.collect();
    const [{ round, inbox }, timetable] = [this, this.#timetable];
    this.#queues.forEach(({ link, rows }, place) => {
      const lag = timetable.lags[link.index];
      const fresh = this.#prompt.slotIn(link.index);
      if (timetable.carries(round - lag, link)) {
        if (lag === 0) this.#copy(inbox, fresh, rows, 0);
        else this.#copy(rows, 1 + timetable.placeOf(round - lag, link.index), rows, 0);
      }
      if (timetable.departs(round, link)) {
        this.messages++;
        if (lag > 0) this.#copy(inbox, fresh, rows, 1 + timetable.placeOf(round, link.index));
      }
      this.#copy(rows, 0, inbox, this.#firstRow + place);
    });
  }

  states(): Segments[] {
    return this.#prompt
      .states()
      .map((own, local) => [...own, ...this.#byNode[local].map(({ rows }) => rows.values)]);
  }

  #copy(from: Block, row: number, to: Block, place: number): void {
    const start = from.indexOf(row, 0);
    this.#memory.numbers.copyWithin(to.indexOf(place, 0), start, start + from.rowStep);
  }
}
