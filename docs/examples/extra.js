/**
 * EXTRA, with a weight on its correction:
 *
 *     x ← Wx − α∇f(x) − y        y ← y + weight · (x − Wx)
 *
 * @type {import('coppice').GradientMethod}
 */
export default {
  step: 0.5,
  parameters: { weight: { default: 0.5, above: 0, most: 1 } },
  start: (x, { zero }) => ({ x, y: zero }),
  round({ x, y }, { combine, mix, gradient, step, parameters: { weight } }) {
    const mixed = mix(x);
    return {
      x: combine([1, mixed], [-step, gradient(x)], [-1, y]),
      y: combine([weight, x], [-weight, mixed], [1, y]),
    };
  },
};
