import { linkBetween, linksFrom, linksTo, type PlacedLink } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import type { Block } from '../kernels/block.js';
import type { Memory } from '../kernels/memory.js';
import type { Segments } from '../kernels/segments.js';
import type { Copies } from '../solvers/site.js';
import type { Timetable } from './timetable.js';
import type { WorkerMail } from './worker-mail.js';

export interface LateMailParts {
  readonly memory: Memory;
  readonly nodes: Int32Array;
  /** It has a spare row for each queue. */
  readonly prompt: WorkerMail;
  readonly timetable: Timetable;
  /** With this, a sender also follows what its hearers have of it, and the solver sees that as `copies`. */
  readonly damping?: number;
}

/** What one end of a link keeps. */
interface Queue {
  readonly link: PlacedLink;
  readonly isHeard: boolean;
  /** The rows of the inbox in which a message that sets out is found, and in which the newest is shown. */
  readonly source: number;
  readonly shown: number;
  /** The newest message that has landed, and then a row for each that can be on its way. */
  readonly rows: Block;
}

/**
 * Mail for nodes that do not wait. Messages still cross in step, which keeps the bits the same on any number of
 * workers. Each is then held back until it is due, and a node that wakes reads the newest.
 */
export class LateMail implements WorkerMail {
  messages = 0;
  readonly copies?: Copies;
  readonly #prompt: WorkerMail;
  readonly #timetable: Timetable;
  readonly #byNode: readonly Queue[][];
  readonly #queues: readonly Queue[];
  readonly #heard: ReadonlyMap<number, number>;

  constructor({ memory, nodes, prompt, timetable, damping }: LateMailParts) {
    const { graph, inbox } = prompt;
    const linksOut = damping === undefined ? [] : linksFrom(graph, nodes);
    let shown = inbox.rows;
    const queueOf = (link: PlacedLink, isHeard: boolean): Queue => ({
      link,
      isHeard,
      shown: --shown,
      source: isHeard
        ? prompt.slotIn(link.index)
        : (prompt.copies?.slotOf(link.index) ?? prompt.slotOut(link.index)),
      rows: memory.block(1 + timetable.capacityOf(link.index), inbox.columns),
    });
    this.#prompt = prompt;
    this.#timetable = timetable;
    this.#byNode = linksTo(graph, nodes).map((links, local) => [
      ...links.map((link) => queueOf(link, true)),
      ...(linksOut[local] ?? []).map((link) => queueOf(link, false)),
    ]);
    this.#queues = this.#byNode.flat();
    const [heard, told] = [true, false].map(
      (wanted) =>
        new Map(
          this.#queues.filter(({ isHeard }) => isHeard === wanted).map((own) => [own.link.index, own.shown]),
        ),
    );
    this.#heard = heard;
    this.copies = damping === undefined ? undefined : { damping, slotOf: (link) => told.get(link) as number };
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
    return this.#heard.get(link) as number;
  }

  slotOut(link: number): number {
    return this.#prompt.slotOut(link);
  }

  /** Once a link has brought one message, there is always a newest to read. With copies, both ends act or neither does. */
  arrived(from: number, to: number): boolean {
    if (!(this.isAwake(to) && this.#hasLanded(from, to))) return false;
    return !this.copies || (this.isAwake(from) && (this.graph.directed || this.#hasLanded(to, from)));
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
    for (const { link, isHeard, source, shown, rows } of this.#queues) {
      const lag = timetable.lags[link.index];
      if (timetable.carries(round - lag, link)) {
        if (lag === 0) copyRow(inbox, source, rows, 0);
        else copyRow(rows, 1 + timetable.placeOf(round - lag, link.index), rows, 0);
      }
      if (timetable.departs(round, link)) {
        this.messages += Number(isHeard);
        if (lag > 0) copyRow(inbox, source, rows, 1 + timetable.placeOf(round, link.index));
      }
      copyRow(rows, 0, inbox, shown);
    }
  }

  states(): Segments[] {
    return this.#prompt
      .states()
      .map((own, local) => [...own, ...this.#byNode[local].map(({ rows }) => rows.values)]);
  }

  #hasLanded(from: number, to: number): boolean {
    return this.round >= this.#timetable.firstLandings[linkBetween(this.graph, from, to)];
  }
}

function copyRow(from: Block, row: number, to: Block, place: number): void {
  const start = from.indexOf(row, 0);
  from.memory.numbers.copyWithin(to.indexOf(place, 0), start, start + from.rowStep);
}
