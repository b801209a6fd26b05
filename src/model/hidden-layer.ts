import { shared } from '../arrays.js';
import type { Activation } from '../kernels/backend.js';
import { Random } from '../random.js';
import type { HiddenLayer } from './architecture.js';

export interface HiddenSettings {
  readonly activation: Activation;
  readonly hidden: number;
  readonly seed: number;
}

/** Weights and biases uniform in (−1, 1). Drawn from the seed alone, so every node has the same layer. */
export function drawHiddenLayer(inputs: number, { activation, hidden, seed }: HiddenSettings): HiddenLayer {
  const draw = (purpose: string, length: number): Float64Array => {
    const random = new Random(seed, purpose);
    const values = shared(Float64Array, length);
    for (let i = 0; i < length; i++) values[i] = random.uniform(-1, 1);
    return values;
  };
  return { activation, weight: draw('hidden weights', hidden * inputs), bias: draw('hidden biases', hidden) };
}
