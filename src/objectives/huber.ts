import type { Loss } from './loss.js';

/** Squared error up to δ, and linear beyond. */
export function huber(delta: number): Loss {
  const lossOf = (error: number): number => (error <= delta ? error ** 2 / 2 : delta * (error - delta / 2));
  return {
    curvature: 1,
    kernel: { name: 'huber', delta },
    value: (y, t) => y.reduce((sum, value, m) => sum + lossOf(Math.abs(value - t[m])), 0),
    gradient: (y, t) => y.map((value, m) => Math.max(-delta, Math.min(delta, value - t[m]))),
    hessian: (y, t) =>
      Array.from(y, (value, m) => y.map((_, n) => Number(m === n && Math.abs(value - t[m]) <= delta))),
  };
}
