/**
 * Gradient tracking (Xu and others, 2015). Each node follows y, its running estimate of the mean gradient:
 *
 *     x′ᵢ = Σⱼ wᵢⱼ (xⱼ − αⱼ yⱼ)        y′ᵢ = Σⱼ wᵢⱼ yⱼ + ∇fᵢ(x′ᵢ) − ∇fᵢ(xᵢ)
 *
 * @type {import('coppice').Solver<any>}
 */
export default {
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
    return { node, gradientAt, step: 0.25 / hessian.norm(), x, y: gradient, gradient };
  },

  // A message is one matrix, so x − αy is stacked on y.
  message: ({ node, step, x, y }) =>
    new node.linalg.Matrix([...y.clone().mul(-step).add(x).to2DArray(), ...y.to2DArray()]),

  update(state, inbox) {
    const { node, gradientAt } = state;
    const own = this.message(state);
    const mixed = own.clone();
    inbox.forEach(({ value, weight }, k) => {
      const metropolis = weight / (weight + Math.max(node.degree, node.links[k].degree));
      mixed.add(value.sub(own).mul(metropolis));
    });
    const half = (k) => mixed.subMatrix(k * state.x.rows, (k + 1) * state.x.rows - 1, 0, mixed.columns - 1);
    const x = half(0);
    const gradient = gradientAt(x);
    return { ...state, x, y: half(1).add(gradient).sub(state.gradient), gradient };
  },

  estimate: ({ x }) => x,
};
