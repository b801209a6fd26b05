import { CholeskyDecomposition, Matrix } from 'ml-matrix';

/**
 * DC-ELM as a simulator built on ml-matrix would have it: a matrix for each node. Plain, it is Algorithm 1
 * term by term. Tuned, it takes all weights to be 1 and adds neighbours in place.
 */
export function mlMatrixNetwork({ problem, architecture, train, shape }, tuned) {
  const { nodes, offsets, neighbours, weights } = problem.graph;
  const ridge = 1 / (nodes * problem.c);
  const rowsEach = shape.rows / nodes;
  const rowsOf = ({ columns, values }, node) =>
    Matrix.from1DArray(
      rowsEach,
      columns,
      values.subarray(node * rowsEach * columns, (node + 1) * rowsEach * columns),
    );
  const weight = Matrix.from1DArray(shape.hidden, shape.inputs, architecture.hidden.weight).transpose();

  const steps = [];
  let betas = [];
  for (let node = 0; node < nodes; node++) {
    const z = rowsOf(train.inputs, node)
      .mmul(weight)
      .addRowVector([...architecture.hidden.bias]);
    const h = z.neg().exp().add(1).pow(-1);
    const identity = Matrix.eye(shape.hidden);
    const omega = new CholeskyDecomposition(h.transpose().mmul(h).add(Matrix.mul(identity, ridge))).solve(
      identity,
    );
    betas.push(omega.mmul(h.transpose().mmul(rowsOf(train.targets, node))));
    steps.push(omega.mul(problem.parameters.gamma * ridge));
  }

  const plainPull = (beta, node) => {
    const pull = Matrix.zeros(beta.rows, beta.columns);
    for (let link = offsets[node]; link < offsets[node + 1]; link++) {
      pull.add(Matrix.sub(betas[neighbours[link]], beta).mul(weights[link]));
    }
    return pull;
  };
  const tunedPull = (beta, node) => {
    const pull = Matrix.mul(beta, offsets[node] - offsets[node + 1]);
    for (let link = offsets[node]; link < offsets[node + 1]; link++) pull.add(betas[neighbours[link]]);
    return pull;
  };
  const nextBeta = (beta, node) => steps[node].mmul((tuned ? tunedPull : plainPull)(beta, node)).add(beta);
  return {
    advance(rounds) {
      for (let round = 0; round < rounds; round++) betas = betas.map(nextBeta);
    },
    betas: () => betas.flatMap((beta) => beta.transpose().to1DArray()),
  };
}
