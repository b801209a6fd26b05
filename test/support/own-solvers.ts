import { scratchFile } from './files.js';

/** A solver module that holds a matrix of ones and does nothing, but for the methods in `overrides`. */
export const solverWith = (overrides = '') =>
  scratchFile(
    'solver.mjs',
    `export default {
      init: ({ features, outputs }, node) => ({ node, beta: node.linalg.Matrix.ones(features, outputs) }),
      message: ({ beta }) => beta,
      update: (state) => state,
      estimate: ({ beta }) => beta,
      ${overrides}
    };`,
  );

export const solverFailingBy = (statement) =>
  solverWith(
    `update(state, inbox, round) { if (round === 20 && state.node.id === 4) ${statement}; return state; }`,
  );
