import { norm, shared } from '../arrays.js';
import type { Activation } from '../kernels/backend.js';
import { Random } from '../random.js';
import type { Architecture, HiddenLayer } from './architecture.js';
import { convolutionShape, FILTER_SIDE } from './convolution-shape.js';

export interface HiddenSettings {
  readonly activation: Activation;
  readonly hidden: number;
  /** The paper's scale is 1. */
  readonly weightScale: number;
  readonly seed: number;
}

/** A linear model's settings have no activation and no scale of weights. */
export type FeatureSettings = Pick<HiddenSettings, 'hidden' | 'seed'> &
  Partial<HiddenSettings> & { readonly intercept?: boolean; readonly epsilon?: number };

/** The part of an architecture that makes h(x) of the inputs. */
export function featureMapOf(
  inputs: number,
  { hidden, seed, activation = 'sigmoid', weightScale = 1, intercept, epsilon }: FeatureSettings,
): Pick<Architecture, 'hidden' | 'intercept' | 'unitRows'> {
  return {
    ...(hidden === 0
      ? { intercept }
      : { hidden: drawHiddenLayer(inputs, { hidden, seed, activation, weightScale }) }),
    ...(epsilon !== undefined && { unitRows: true }),
  };
}

/**
 * Draws the layer from the seed alone, so every node has the same one. With s the scale, weights are uniform in (−s,
 * s) and biases in (−1, 1). Fourier features have normal weights and any phase, which gives the kernel exp(−s² ‖x −
 * y‖² / 2).
 */
export function drawHiddenLayer(inputs: number, settings: HiddenSettings): HiddenLayer {
  const { activation, hidden, weightScale, seed } = settings;
  if (activation === 'conv')
    return { activation, weight: drawFilters(inputs, settings), bias: new Float64Array(hidden) };
  const draw = (purpose: string, length: number, next: (random: Random) => number): Float64Array => {
    const random = new Random(seed, purpose);
    const values = shared(Float64Array, length);
    for (let i = 0; i < length; i++) values[i] = next(random);
    return values;
  };
  const fourier = activation === 'fourier';
  return {
    activation,
    weight: draw(
      'hidden weights',
      hidden * inputs,
      (random) => weightScale * (fourier ? random.normal() : random.uniform(-1, 1)),
    ),
    bias: draw('hidden biases', hidden, (random) => (fourier ? Math.PI : 1) * random.uniform(-1, 1)),
  };
}

/**
 * Normal noise, blurred by a pixel, then made zero-mean and of length `weightScale`. Blurred filters answer
 * to strokes rather than specks, which cut MNIST's errors on held-out training rows by a tenth.
 */
function drawFilters(inputs: number, { hidden, weightScale, seed }: HiddenSettings): Float64Array {
  const random = new Random(seed, 'filters');
  const taps = FILTER_SIDE ** 2;
  const filters = shared(Float64Array, convolutionShape(inputs, hidden).filters * taps);
  for (let start = 0; start < filters.length; start += taps) {
    const noise = blurred(new Float64Array(taps).map(() => random.normal()));
    const mean = noise.reduce((sum, tap) => sum + tap) / taps;
    const centred = noise.map((tap) => tap - mean);
    const scale = weightScale / norm(centred);
    for (let tap = 0; tap < taps; tap++) filters[start + tap] = centred[tap] * scale;
  }
  return filters;
}

/** Blurs by a Gaussian one pixel wide, in such a way that each tap keeps its variance. */
function blurred(noise: Float64Array): Float64Array {
  const placeOf = (tap: number): number[] => [Math.floor(tap / FILTER_SIDE), tap % FILTER_SIDE];
  return noise.map((_, tap) => {
    const [row, column] = placeOf(tap);
    const weights = noise.map((_, other) => {
      const [otherRow, otherColumn] = placeOf(other);
      return Math.exp(-((row - otherRow) ** 2 + (column - otherColumn) ** 2) / 2);
    });
    return weights.reduce((sum, weight, other) => sum + weight * noise[other], 0) / norm(weights);
  });
}
