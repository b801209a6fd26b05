/**
 * Gradient tracking (Xu and others, 2015). Each node follows y, its running estimate of the mean gradient:
 *
 *     x′ᵢ = Σⱼ wᵢⱼ (xⱼ − αⱼ yⱼ)        y′ᵢ = Σⱼ wᵢⱼ yⱼ + ∇fᵢ(x′ᵢ) − ∇fᵢ(xᵢ)
 *
 * A node with few rows also steps along other nodes' gradients, so its own curvature is no guide to a safe α. Each
 * node therefore passes on the largest curvature that it has heard of.
 *
 * @type {import('coppice').Solver<any>}
 */
export default {
  state: ['x', 'y', 'gradient', 'curvature'],

  init({ h, t, features, outputs }, node) {
    const { Matrix } = node.linalg;
    const hessian = h
      .transpose()
      .mmul(h)
      .add(Matrix.eye(features).div(node.nodes * node.c));
    const moments = h.transpose().mmul(t);
    const gradientAt = (x) => hessian.mmul(x).sub(moments);
    const x = Matrix.zeros(features, outputs);
    const gradient = gradientAt(x);
    return { node, gradientAt, curvature: hessian.norm(), x, y: gradient, gradient };
  },

  // A message is one matrix, so x − αy is stacked on y, and that on a row for the curvature.
  message({ node, curvature, x, y }) {
    const moved = y
      .clone()
      .mul(-0.25 / curvature)
      .add(x);
    return new node.linalg.Matrix([...moved.to2DArray(), ...y.to2DArray(), Array(x.columns).fill(curvature)]);
  },

  update(state, inbox) {
    const { node, gradientAt } = state;
    const own = this.message(state);
    const curvature = Math.max(state.curvature, ...inbox.map(({ value }) => value.get(own.rows - 1, 0)));
    const mixed = own.clone();
    inbox.forEach(({ value, weight }, k) => {
      const metropolis = weight / (weight + Math.max(node.degree, node.links[k].degree));
      mixed.add(value.sub(own).mul(metropolis));
    });
    const half = (k) => mixed.subMatrix(k * state.x.rows, (k + 1) * state.x.rows - 1, 0, mixed.columns - 1);
    const x = half(0);
    const gradient = gradientAt(x);
    return { ...state, x, y: half(1).add(gradient).sub(state.gradient), gradient, curvature };
  },

  estimate: ({ x }) => x,
};
