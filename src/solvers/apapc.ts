import { defineSolver } from './gradient/method.js';
import { NEEDS_FIXED_MIXING } from './solver.js';

/**
 * APAPC (Kovalev, Salim and Richtárik, 2020), which is accelerated. With the Laplacian 𝓛, and α for their 1/S:
 *
 *     m = τx + (1 − τ)f                      p = x − η(∇f(m) − μm)
 *     y ← y + θ𝓛(p − ηy)/(1 + ημ)            x′ = (p − ηy)/(1 + ημ)            f ← m + 2τ/(2 − τ) · (x′ − x)
 */
export const apapc = defineSolver({
  refuses: { ...NEEDS_FIXED_MIXING, batch: 'its momentum would add up the noise of the batches' },
  // The least curvature of any node's cost, for a user who knows it to be above the penalty's.
  parameters: { mu: { default: 0, least: 0 } },
  step: 1,
  start: (x, { zero }) => ({ x, f: x, y: zero }),
  round({ x, f, y }, { combine, laplacian, gradient, step, spectrum, convexity, parameters, uptime }) {
    const mu = Math.max(convexity, parameters.mu);
    // A node with no links has no spectrum.
    const [second, largest] = [spectrum.second || 1, spectrum.largest || 1];
    const tau = Math.min(1, Math.sqrt((largest * mu * step) / second) / 2);
    const eta = step / (4 * tau);
    const [theta, shrink, leap] = [1 / (eta * largest), 1 / (1 + eta * mu), (2 * tau) / (2 - tau)];

    const m = combine([tau, x], [1 - tau, f]);
    const p = combine([1, x], [-eta, gradient(m)], [eta * mu, m]);
    const pull = laplacian(combine([shrink, p], [-shrink * eta, y]));
    const dual = combine([1, y], [theta, pull]);
    // Compressed messages lag, so y then keeps only a part of its step, as under `nids`.
    const kept = uptime < 1 ? combine([1, y], [uptime * theta, pull]) : dual;
    const next = combine([shrink, p], [-shrink * eta, dual]);
    return { x: next, y: kept, f: combine([leap, next], [-leap, x], [1, m]) };
  },
});
