import { shared } from '../arrays.js';
import { Random } from '../random.js';
import type { Dataset, Examples } from './table.js';

interface SincOptions {
  readonly seed: number;
  readonly rows?: number;
  readonly testRows?: number;
}

/** y = sin(x)/x for x uniform in (−10, 10). Training targets carry noise uniform in ±0.2; test targets none. */
export function generateSinc({ seed, rows = 5000, testRows = 5000 }: SincOptions): Dataset {
  return {
    train: sample(rows, 0.2, new Random(seed, 'sinc training rows')),
    test: sample(testRows, 0, new Random(seed, 'sinc test rows')),
  };
}

function sample(rows: number, noise: number, random: Random): Examples {
  const inputs = shared(Float64Array, rows);
  const targets = shared(Float64Array, rows);
  for (let row = 0; row < rows; row++) {
    const x = random.uniform(-10, 10);
    inputs[row] = x;
    targets[row] = (x === 0 ? 1 : Math.sin(x) / x) + random.uniform(-noise, noise);
  }
  return { inputs: { rows, columns: 1, values: inputs }, targets: { rows, columns: 1, values: targets } };
}
