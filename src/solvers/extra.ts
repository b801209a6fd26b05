import { defineSolver } from './gradient/method.js';
import { NEEDS_FIXED_MIXING } from './solver.js';

/**
 * EXTRA (Shi, Ling, Wu and Yin, 2015), in which y takes out the bias of DGD:
 *
 *     x ← Wx − α∇f(x) − y        y ← y + (x − Wx)/2
 *
 * Compressed messages lag, so y's step is then shortened as under `nids`.
 */
export const extra = defineSolver({
  refuses: NEEDS_FIXED_MIXING,
  // It is stable below (5 + 3λ_min)/(4S) (Li and Yan, 2021).
  step: ({ lowest }) => (5 + 3 * lowest) / 6,
  start: (x, { zero }) => ({ x, y: zero }),
  round({ x, y }, { combine, mix, gradient, step, uptime }) {
    const mixed = mix(x);
    return {
      x: combine([1, mixed], [-step, gradient(x)], [-1, y]),
      y: combine([uptime / 2, x], [-uptime / 2, mixed], [1, y]),
    };
  },
});
