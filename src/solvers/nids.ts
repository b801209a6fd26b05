import { defineSolver } from './gradient/method.js';

/**
 * NIDS (Li, Shi and Yan, 2019), or exact diffusion (Yuan, Ying, Zhao and Sayed, 2019):
 *
 *     v = x − α(∇f(x) + y)        p = (v − Wv)/2        x ← v − p        y ← y + p/α
 *
 * While a link is silent, an error in y goes on moving x, and the next message would overcorrect it. So y's step is
 * scaled by the links' uptime, as in ProxSkip (Mishchenko and others, 2022).
 */
export const nids = defineSolver({
  // It is stable below 2/S, on any graph. Local steps add up to one long one.
  step: ({ localSteps }) => 1.9 / localSteps,
  start: (x, { zero }) => ({ x, y: zero }),
  round({ x, y }, { combine, mix, gradient, step, uptime }) {
    const v = combine([1, x], [-step, gradient(x)], [-step, y]);
    const p = combine([0.5, v], [-0.5, mix(v)]);
    return { x: combine([1, v], [-1, p]), y: combine([1, y], [uptime / step, p]) };
  },
});
