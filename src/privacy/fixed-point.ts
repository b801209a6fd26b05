// Masks cancel exactly only in whole numbers, so a masked sum is taken in fixed point.

const BASE = 2 ** 32;

/**
 * A number as `digits` digits in base 2³², the lowest first, modulo 2^(32 · digits). Each digit is held in a float64,
 * where those of a million nodes add up exactly. So the network's ordinary sums can carry them.
 */
export class FixedPoint {
  /** A total must be smaller than this, or it would wrap round. */
  readonly limit: number;

  /** `unit` is a power of two: the value of the lowest place. */
  constructor(
    readonly digits: number,
    readonly unit: number,
  ) {
    this.limit = (BASE ** digits / 4) * unit;
  }

  /** The finest form with so many digits that holds totals up to `bound`. */
  static upTo(bound: number, digits: number): FixedPoint {
    return new FixedPoint(digits, 2 ** Math.ceil(Math.log2(bound)) / (BASE ** digits / 4));
  }

  /** Writes the digits of `values` to `out`. Returns false if any value is not within ±`bound`. */
  encode(values: Float64Array, bound: number, out: Float64Array): boolean {
    const { digits } = this;
    const top = 1 / (this.unit * BASE ** (digits - 1));
    for (let i = 0, start = 0; i < values.length; i++, start += digits) {
      if (!(Math.abs(values[i]) <= bound)) return false;
      let rest = values[i] * top;
      for (let at = start + digits - 1; at > start; at--) {
        const digit = Math.trunc(rest);
        out[at] = digit;
        rest = (rest - digit) * BASE;
      }
      out[start] = Math.floor(rest + 0.5);
    }
    return true;
  }

  /** Carries, until every digit is from −2³¹ to below 2³¹. What is carried out of a number's top digit is dropped. */
  reduce(numbers: Float64Array): void {
    const { digits } = this;
    for (let start = 0; start < numbers.length; start += digits) {
      for (let at = start, carry = 0; at < start + digits; at++) {
        const sum = numbers[at] + carry;
        const digit = sum | 0;
        carry = (sum - digit) * (1 / BASE);
        numbers[at] = digit;
      }
    }
  }

  /** Fills `values` from digits that have been reduced. */
  decode(numbers: Float64Array, values: Float64Array): void {
    const { digits, unit } = this;
    for (let i = 0, at = 0; i < values.length; i++) {
      let sum = 0;
      for (let digit = 0, place = unit; digit < digits; digit++, place *= BASE) sum += numbers[at++] * place;
      values[i] = sum;
    }
  }
}

/** For a few numbers of unknown size: from 1e-100 to 1e89. */
export const WIDE = new FixedPoint(20, 2 ** -340);

/** For sums with noise. The grid is far finer than the noise, and far coarser than the gaps between its samples. */
export const NOISY = new FixedPoint(2, 2 ** -24);

/** Digits in the numbers of any other sum. */
export const USUAL_DIGITS = 3;
