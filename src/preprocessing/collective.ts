/** The hosts that hold a network's rows between them. On one machine there is just the one. */
export interface Collective {
  readonly index: number;
  readonly count: number;
  /** Every host's value, in host order. The label says what it is, and a host that gives another is out of step. */
  gather<T>(own: T, label?: string): Promise<T[]>;
  /** Each host in turn adds to a running total, and all get the last. This is `reduce`, for what is not a matrix. */
  fold<T>(add: (before?: T) => T, label?: string): Promise<T>;
  /** Every host's public key, checked against its pin if there are pins, and this host's place among them. */
  gatherKeys(own: Uint8Array): Promise<{ keys: Uint8Array[]; place: number }>;
}

export const ALONE: Collective = {
  index: 0,
  count: 1,
  gather: async (own) => [own],
  fold: async (add) => add(),
  gatherKeys: async (own) => ({ keys: [own], place: 0 }),
};

/** Given each host's count of something, returns where each host's share begins, followed by the total. */
export async function startsOf(hosts: Collective, own: number): Promise<Int32Array> {
  const starts = Int32Array.of(0, ...(await hosts.gather(own, 'counts')));
  for (let host = 1; host < starts.length; host++) starts[host] += starts[host - 1];
  return starts;
}

/** A file's name as the other hosts know it. */
export function sourceOn({ index, count }: Collective, { source }: { readonly source: string }): string {
  return count > 1 ? `${source} on host ${index}` : source;
}
