/**
 * The next round at which the nodes are checked: each of the first 16, then eight times a doubling.
 * Being fixed, these give the same stop on any number of workers, at most an eighth later than need be.
 */
export function nextCheck(round: number): number {
  const step = 2 ** Math.max(0, Math.floor(Math.log2(round)) - 3);
  return (Math.floor(round / step) + 1) * step;
}
