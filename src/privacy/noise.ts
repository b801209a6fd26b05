import { randomFillSync } from 'node:crypto';
import type { Segments } from '../kernels/segments.js';

const words = new Uint32Array(1 << 14);
let used = words.length;

/** Uniform in (−1, 1), to 53 bits, from the system's random source. The run's seed has no part in it. */
function uniform(): number {
  if (used === words.length) {
    randomFillSync(words);
    used = 0;
  }
  return (words[used++] * 2 ** 21 + (words[used++] >>> 11) + 0.5) * 2 ** -52 - 1;
}

/** Adds Gaussian noise with this standard deviation to every number, by Marsaglia's polar method. */
export function addNoise(segments: Segments, deviation: number): void {
  for (const piece of segments) {
    for (let i = 0; i < piece.length; ) {
      const x = uniform();
      const y = uniform();
      const square = x * x + y * y;
      if (square >= 1 || square === 0) continue;
      const scale = deviation * Math.sqrt((-2 * Math.log(square)) / square);
      piece[i++] += scale * x;
      if (i < piece.length) piece[i++] += scale * y;
    }
  }
}
