import { defineSolver } from './gradient/method.js';

/**
 * Gradient tracking, or DIGing (Nedić, Olshevsky and Shi, 2017), in which y follows the nodes' mean gradient:
 *
 *     x′ = Wx − αy        y ← Wy + ∇f(x′) − ∇f(x)
 */
export const tracking = defineSolver({
  // On quadratic costs it is stable below (1 + λ_min)²/(2S), however poorly the graph is connected.
  step: ({ lowest, uptime }) => (uptime * (1 + lowest) ** 2) / 4,
  start(x, { gradient }) {
    const g = gradient(x);
    return { x, y: g, g };
  },
  round({ x, y, g }, { combine, mix, gradient, step }) {
    const next = combine([1, mix(x)], [-step, y]);
    const fresh = gradient(next);
    return { x: next, y: combine([1, fresh], [-1, g], [1, mix(y)]), g: fresh };
  },
});
