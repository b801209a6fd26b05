import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';
import type { RandomGenerator } from 'pure-rand/types/RandomGenerator';

export const DEFAULT_SEED = 1;

/**
 * A random stream named by (seed, purpose, index). Each use draws from a stream of its own, so what
 * it gets depends neither on the other uses nor on the thread it runs on.
 */
export class Random {
  readonly #generator: RandomGenerator;

  constructor(seed: number, purpose: string, index = 0) {
    const name = `${seed}/${purpose}/${index}`;
    this.#generator = xoroshiro128plusFromState([1, 2, 3, 4].map((word) => hash(name, word)));
  }

  /** Uniform in [low, high). */
  uniform(low = 0, high = 1): number {
    return low + (high - low) * uniformFloat64(this.#generator);
  }

  /** One of 0, 1, …, count − 1. */
  integer(count: number): number {
    return uniformInt(this.#generator, 0, count - 1);
  }

  /** Standard normal, by Box and Muller's transform. */
  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  shuffle<T extends Int32Array | Uint8Array>(values: T): T {
    for (let last = values.length - 1; last > 0; last--) {
      const other = this.integer(last + 1);
      const value = values[last];
      values[last] = values[other];
      values[other] = value;
    }
    return values;
  }
}

/** Uniform in [0, 1), and fixed by its arguments alone: for draws that any worker must be able to repeat. */
export function hashToUniform(seed: number, a: number, b: number): number {
  return (mix(mix(mix(mix(0x9e3779b9, seed), a), b), a / 2 ** 32) >>> 0) / 2 ** 32;
}

/** A seed for `hashToUniform` whose draws are apart from those for any other purpose. */
export function seedFor(seed: number, purpose: string): number {
  return hash(`${seed}/${purpose}`, 1);
}

function mix(state: number, word: number): number {
  const once = Math.imul(state ^ word, 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

function hash(text: string, salt: number): number {
  let state = Math.imul(salt, 0x9e3779b9);
  for (let i = 0; i < text.length; i++) state = mix(state, text.charCodeAt(i));
  return state;
}
