import { defineSolver } from './gradient/method.js';

/**
 * Diffusion, or adapt then combine (Chen and Sayed, 2012). With local steps on a complete graph, it is FedAvg.
 *
 *     x ← W(x − α∇f(x))
 */
export const diffusion = defineSolver({
  stalls: true,
  // It is stable below 2/S, on any graph.
  step: 1,
  round: ({ x }, { combine, mix, gradient, step }) => ({ x: mix(combine([1, x], [-step, gradient(x)])) }),
});
