import { defineSolver } from './gradient/method.js';

/**
 * Decentralised gradient descent (Nedić and Ozdaglar, 2009), which with batches is D-PSGD:
 *
 *     x ← Wx − α∇f(x)
 */
export const dgd = defineSolver({
  stalls: true,
  // It is stable below (1 + λ_min)/S.
  step: ({ lowest }) => (1 + lowest) / 2,
  round: ({ x }, { combine, mix, gradient, step }) => ({ x: combine([1, mix(x)], [-step, gradient(x)]) }),
});
