const [LEAST_PLAIN, MOST_PLAIN] = [2 ** -300, 2 ** 300];

/**
 * What to divide numbers of this size by, so that their squares neither vanish nor overflow. It is 1 for any
 * ordinary size, and otherwise a power of two, which changes none of their digits.
 */
export function unitFor(size: number): number {
  return size > MOST_PLAIN || (size < LEAST_PLAIN && size > 0)
    ? 2 ** Math.min(1023, Math.floor(Math.log2(size)))
    : 1;
}
