import type { Graph } from '../graph/graph.js';
import type { Border } from './border.js';
import { hostsOf, otherHosts } from './hosting.js';
import type { Awaiting, Sending } from './line.js';

/** The messages, by sender or by link, that go one way between this host and another, in ascending order. */
interface Batch {
  readonly host: number;
  readonly messages: Int32Array;
}

/** Carries a round's mail between this host's mailboxes and the others': one batch for each host that hears any. */
export class Gateway {
  readonly #border: Border;
  readonly #perLink: boolean;
  readonly #width: number;
  readonly #hostOf: Int32Array;
  #plan?: { readonly graph: Graph; readonly out: Batch[]; readonly in: Batch[] };

  /** `width` is the numbers in a message's row. */
  constructor(border: Border, perLink: boolean, width: number) {
    this.#border = border;
    this.#perLink = perLink;
    this.#width = width;
    this.#hostOf = hostsOf(border.hosting);
  }

  /** All the host's workers must have posted. A message's row begins at `starts[message]` in `mailboxes`. */
  carry(graph: Graph, mailboxes: Float64Array, starts: Float64Array): void {
    const width = this.#width;
    this.#border.together(() => {
      if (this.#plan?.graph !== graph) this.#plan = { graph, ...this.#batchesOver(graph) };
      const plan = this.#plan;
      const sending = plan.out.map(({ host, messages }): Sending => {
        const batch = new Float64Array(messages.length * width);
        for (let i = 0; i < messages.length; i++)
          batch.set(mailboxes.subarray(starts[messages[i]], starts[messages[i]] + width), i * width);
        return [host, batch];
      });
      const awaiting = plan.in.map(({ host, messages }): Awaiting => [host, messages.length * width]);
      this.#border.swap(sending, awaiting).forEach((batch, from) => {
        const { messages } = plan.in[from];
        for (let i = 0; i < messages.length; i++)
          mailboxes.set(batch.subarray(i * width, (i + 1) * width), starts[messages[i]]);
      });
    });
  }

  #batchesOver({ nodes, offsets, neighbours }: Graph): { out: Batch[]; in: Batch[] } {
    const { hosting } = this.#border;
    const others = otherHosts(hosting);
    const [leaving, arriving] = [0, 1].map(() => new Map(others.map((host) => [host, new Set<number>()])));
    for (let node = 0; node < nodes; node++) {
      for (let link = offsets[node]; link < offsets[node + 1]; link++) {
        const [from, to] = [this.#hostOf[neighbours[link]], this.#hostOf[node]];
        const message = this.#perLink ? link : neighbours[link];
        if (from === hosting.index) leaving.get(to)?.add(message);
        else if (to === hosting.index) arriving.get(from)?.add(message);
      }
    }
    const batches = (crossing: Map<number, Set<number>>): Batch[] =>
      [...crossing].flatMap(([host, messages]) =>
        messages.size > 0 ? { host, messages: Int32Array.from(messages).sort() } : [],
      );
    return { out: batches(leaving), in: batches(arriving) };
  }
}
