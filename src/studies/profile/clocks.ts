/** When each gather began and ended on one host's clock, by the gather's id. */
export type Gathers = ReadonlyMap<string, { readonly start: number; readonly end: number }>;

/** What to add to a host's times to get the first host's, and by how much that may be out. */
export interface Clock {
  readonly offset: number;
  readonly error: number;
}

/**
 * Aligns the hosts' clocks, with no trust in their time of day. A gather ends on no host before it has begun on every
 * other, so each bounds the offset between two clocks from both sides. A host that never met the first is aligned
 * through those that it did meet, and one that met none has no clock.
 */
export function alignClocks(hosts: readonly Gathers[]): (Clock | undefined)[] {
  const clocks = hosts.map((_, host): Clock | undefined =>
    host === 0 ? { offset: 0, error: 0 } : undefined,
  );
  const aligned = [0];
  for (const known of aligned) {
    const base = clocks[known] as Clock;
    for (const [host, gathers] of hosts.entries()) {
      const clock = clocks[host] ? undefined : clockAgainst(hosts[known], gathers);
      if (!clock) continue;
      clocks[host] = { offset: base.offset + clock.offset, error: base.error + clock.error };
      aligned.push(host);
    }
  }
  return clocks;
}

function clockAgainst(known: Gathers, own: Gathers): Clock | undefined {
  let [least, most] = [-Infinity, Infinity];
  for (const [id, { start, end }] of own) {
    const other = known.get(id);
    if (!other) continue;
    least = Math.max(least, other.start - end);
    most = Math.min(most, other.end - start);
  }
  // The bounds cross if the clocks have drifted apart.
  return most === Infinity ? undefined : { offset: (least + most) / 2, error: Math.abs(most - least) / 2 };
}
