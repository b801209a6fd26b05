import { shared } from '../arrays.js';
import type { Activation } from '../kernels/backend.js';
import { Random } from '../random.js';
import type { HiddenLayer } from './architecture.js';

export interface HiddenSettings {
  readonly activation: Activation;
  readonly hidden: number;
  /** 1 in the paper. */
  readonly weightScale: number;
  readonly seed: number;
}

/**
 * Drawn from the seed alone, so every node has the same layer. With s the scale, weights are uniform in
 * (−s, s) and biases in (−1, 1). Fourier features have normal weights and any phase, which gives the
 * kernel exp(−s² ‖x − y‖² / 2).
 */
export function drawHiddenLayer(inputs: number, settings: HiddenSettings): HiddenLayer {
  const { activation, hidden, weightScale, seed } = settings;
  const draw = (purpose: string, length: number, next: (random: Random) => number): Float64Array => {
    const random = new Random(seed, purpose);
    const values = shared(Float64Array, length);
    for (let i = 0; i < length; i++) values[i] = next(random);
    return values;
  };
  const fourier = activation === 'fourier';
  return {
    activation,
    weight: draw('hidden weights', hidden * inputs, (random) => weightScale * (fourier ? random.normal() : random.uniform(-1, 1))),
    bias: draw('hidden biases', hidden, (random) => (fourier ? Math.PI : 1) * random.uniform(-1, 1)),
  };
}
