import { defineSolver } from './gradient/method.js';

/**
 * Push-DIGing (Nedić, Olshevsky and Shi, 2017): gradient tracking on one-way links. A keeps the network's sum but not
 * its mean, and dividing by v makes up for that.
 *
 *     u ← A(u − αy)        v ← Av        x′ = u/v        y ← Ay + ∇f(x′) − ∇f(x)
 */
export const pushdiging = defineSolver({
  // A node's own step is α/v. On one-way links errors go round in circles, and must fade before they come back.
  step: ({ leastWeight, pushMargin, isDirected, uptime }) =>
    uptime * leastWeight * Math.min(0.5, isDirected ? 2 * pushMargin ** 2 : pushMargin / 2),
  start(x, { gradient, one }) {
    const g = gradient(x);
    return { x, u: x, v: one, y: g, g };
  },
  round(old, { combine, push, divide, gradient, step }) {
    const u = push(combine([1, old.u], [-step, old.y]));
    const v = push(old.v);
    const x = divide(u, v);
    const g = gradient(x);
    return { x, u, v, g, y: combine([1, g], [-1, old.g], [1, push(old.y)]) };
  },
});
