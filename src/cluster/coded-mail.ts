import { linksFrom, linksTo, type PlacedLink } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Segments } from '../kernels/segments.js';
import type { Copies, MessagePlan } from '../solvers/site.js';
import type { Mailboxes } from './mailboxes.js';
import type { MessageCoder } from './message-coder.js';
import type { WorkerMail } from './worker-mail.js';

export interface CodedMailParts {
  readonly kernels: Kernels;
  readonly nodes: Int32Array;
  readonly plan: MessagePlan;
  readonly coder: MessageCoder;
  /** They carry the codes: one for each link, wherever one hearer may miss what another gets. */
  readonly codes: Mailboxes;
  readonly damping: number;
  readonly spareRows: number;
  /** Whether the code that sets out over this link in this round gets through. */
  carries(round: number, link: PlacedLink): boolean;
  /** Whether a link whose code is lost goes on with the copy that both its ends have. */
  readonly usesOldCopies: boolean;
}

/**
 * Compressed mail. A sender and its hearers each keep a copy of its message, and it sends only a code for how the
 * message differs from that copy. The differences shrink as the nodes converge, so the answer stays exact. A code that
 * is lost changes neither end's copy.
 *
 * The inbox shows the worker's own messages as they are, and then the copies.
 */
export class CodedMail implements WorkerMail {
  inbox: Block;
  outbox: Block;
  readonly copies: Copies;
  readonly #parts: CodedMailParts;
  readonly #ownRows: number;
  readonly #linksIn: readonly PlacedLink[][];
  /** For each slot of `codes`: a link that it serves, and its message's row if the sender is here. */
  readonly #slots: { readonly link: PlacedLink; readonly message?: number }[] = [];
  readonly #outgoing = new Map<number, number>();
  readonly #bytes: Uint8Array;
  /** A row for each slot of `codes`. */
  readonly #copies: Block;

  constructor(parts: CodedMailParts) {
    const {
      kernels: { memory },
      nodes,
      plan,
      codes,
      spareRows,
    } = parts;
    const linksOut = linksFrom(codes.graph, nodes);
    this.#parts = parts;
    this.#linksIn = linksTo(codes.graph, nodes);
    this.#ownRows = plan.per === 'node' ? nodes.length : linksOut.flat().length;
    for (const link of this.#linksIn.flat()) this.#slots[codes.slotIn(link.index)] = { link };
    linksOut.forEach((links, local) => {
      for (const link of links) {
        const slot = codes.slotOut(link.index);
        const message = plan.per === 'node' ? local : slot;
        this.#slots[slot] = { link, message };
        this.#outgoing.set(link.index, message);
      }
    });
    const rows = this.#ownRows + codes.inbox.rows + spareRows;
    this.inbox = memory.block(rows, plan.width);
    this.outbox = memory.block(rows, plan.width);
    this.#copies = memory.block(codes.inbox.rows, plan.width);
    this.copies = {
      damping: parts.damping,
      slotOf: (link) => this.slotIn(link),
    };
    this.#bytes = new Uint8Array(memory.numbers.buffer);
  }

  get graph(): Graph {
    return this.#parts.codes.graph;
  }

  get round(): number {
    return this.#parts.codes.round;
  }

  get messages(): number {
    return this.#parts.codes.messages;
  }

  get messageBytes(): number {
    return this.#parts.coder.bytes;
  }

  get sharedLength(): number {
    return this.#parts.codes.sharedLength;
  }

  slotIn(link: number): number {
    return this.#ownRows + this.#parts.codes.slotIn(link);
  }

  slotOut(link: number): number {
    return this.#outgoing.get(link) as number;
  }

  arrived(from: number, to: number): boolean {
    return this.#parts.usesOldCopies || this.#parts.codes.arrived(from, to);
  }

  isAwake(node: number): boolean {
    return this.#parts.codes.isAwake(node);
  }

  send(): void {
    throw new RangeError('Occasional messages cannot be compressed.');
  }

  connect(mailboxes: Float64Array): void {
    this.#parts.codes.connect(mailboxes);
  }

  /** This changes no copy, so it can be done again after the outbox has changed. */
  post(): void {
    const {
      kernels: { memory },
      coder,
      codes,
    } = this.#parts;
    this.#slots.forEach(({ link, message }, slot) => {
      if (message === undefined) return;
      const [own, copy] = [this.outbox.indexOf(message, 0), this.#copies.indexOf(slot, 0)];
      const at = 8 * codes.outbox.indexOf(slot, 0);
      coder.encode(memory.numbers, own, copy, this.#bytes, at, this.#drawOf(this.round + 1, link));
    });
    codes.post();
  }

  collect(): void {
    const { kernels, coder, codes, carries } = this.#parts;
    const copies = this.#copies;
    codes.collect();
    [this.inbox, this.outbox] = [this.outbox, this.inbox];
    this.#slots.forEach(({ link }, slot) => {
      if (!carries(this.round, link)) return;
      const at = 8 * codes.inbox.indexOf(slot, 0);
      coder.apply(
        kernels.memory.numbers,
        copies.indexOf(slot, 0),
        this.#bytes,
        at,
        this.#drawOf(this.round, link),
      );
    });
    kernels.combine(this.inbox.window(this.#ownRows, 0, copies.rows), 1, copies);
  }

  forget(): void {
    this.#copies.values.fill(0);
  }

  /** Each node has the copies at its own end of each link, so that no host needs another's checkpoint. */
  states(): Segments[] {
    const { nodes, plan, codes } = this.#parts;
    const rowsOf = (block: Block, slots: readonly number[]): Float64Array[] =>
      [...new Set(slots)].map((slot) => block.row(slot));
    return linksFrom(this.graph, nodes).map((out, local) => [
      ...rowsOf(this.outbox, plan.per === 'node' ? [local] : out.map(({ index }) => this.slotOut(index))),
      ...rowsOf(
        this.#copies,
        [...out, ...this.#linksIn[local]].map(({ index }) => codes.slotIn(index)),
      ),
    ]);
  }

  #drawOf(round: number, { from }: PlacedLink): number {
    return round * this.graph.nodes + from;
  }
}
