/** Hosts that were lost, and that came back, after a round. One that was started again at once is in both lists. */
export interface HostChange {
  readonly round: number;
  readonly lost: readonly number[];
  readonly returned: readonly number[];
}

/** The hosts that take part after these changes, out of `count`. */
export function membersAfter(changes: readonly HostChange[], count: number): number[] {
  return Array.from({ length: count }, (_, host) => host).filter((host) => {
    const last = changes.findLast(({ lost, returned }) => lost.includes(host) || returned.includes(host));
    return !last || last.returned.includes(host);
  });
}
