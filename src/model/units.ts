const LEAST_PLAIN = 2 ** -300;
const MOST_PLAIN = 2 ** 300;

/**
 * What to divide numbers of this size by, so that their squares neither vanish nor overflow. It is 1 for any
 * ordinary size, and otherwise a power of two, which changes none of their digits.
 */
export function unitFor(size: number): number {
  if (size > MOST_PLAIN || (size < LEAST_PLAIN && size > 0))
    return 2 ** Math.min(1023, Math.floor(Math.log2(size)));
  return 1;
}
