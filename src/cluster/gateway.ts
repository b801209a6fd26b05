import type { Graph } from '../graph/types.js';
import type { HostChannel } from './host-channel.js';
import type { ExpectedNumbers, OutgoingNumbers } from './host-port.js';
import { hostsOf, otherHosts } from './hosting.js';

/** The messages, by sender or by link, that go one way between this host and another, in ascending order. */
interface Batch {
  readonly host: number;
  readonly messages: Int32Array;
}

/** Carries a round's mail between this host's mailboxes and the others': one batch for each host that hears any. */
export class Gateway {
  readonly #channel: HostChannel;
  readonly #perLink: boolean;
  readonly #bytes: number;
  readonly #hostOf: Int32Array;
  #plan?: { readonly graph: Graph; readonly out: Batch[]; readonly in: Batch[] };

  /** Of each message, only its first `bytes` cross. */
  constructor(channel: HostChannel, perLink: boolean, bytes: number) {
    this.#channel = channel;
    this.#perLink = perLink;
    this.#bytes = bytes;
    this.#hostOf = hostsOf(channel.hosting);
  }

  /** All the host's workers must have posted. A message's row begins at `starts[message]` in `mailboxes`. */
  carry(graph: Graph, mailboxes: Float64Array, starts: Float64Array): void {
    const bytes = this.#bytes;
    const boxes = bytesOf(mailboxes);
    const lengthOf = ({ length }: Int32Array): number => Math.ceil((length * bytes) / 8);
    this.#channel.together(() => {
      if (this.#plan?.graph !== graph) this.#plan = { graph, ...this.#batchesOver(graph) };
      const plan = this.#plan;
      const outgoing = plan.out.map(({ host, messages }): OutgoingNumbers => {
        const batch = new Float64Array(lengthOf(messages));
        const packed = bytesOf(batch);
        for (let i = 0; i < messages.length; i++)
          packed.set(boxes.subarray(8 * starts[messages[i]], 8 * starts[messages[i]] + bytes), i * bytes);
        return [host, batch];
      });
      const expected = plan.in.map(({ host, messages }): ExpectedNumbers => [host, lengthOf(messages)]);
      this.#channel.exchange(outgoing, expected).forEach((batch, from) => {
        const { messages } = plan.in[from];
        const packed = bytesOf(batch);
        for (let i = 0; i < messages.length; i++)
          boxes.set(packed.subarray(i * bytes, (i + 1) * bytes), 8 * starts[messages[i]]);
      });
    });
  }

  #batchesOver({ nodes, offsets, neighbours }: Graph): { out: Batch[]; in: Batch[] } {
    const { hosting } = this.#channel;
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

function bytesOf({ buffer, byteOffset, byteLength }: Float64Array): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}
