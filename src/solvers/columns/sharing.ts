import { roundUp } from '../../arrays.js';
import { RunError } from '../../errors.js';
import { PADDING } from '../../kernels/backend.js';
import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import type { Kernels } from '../../kernels/kernels.js';
import { proximalPoint } from '../../objectives/margin-losses.js';
import { parameter } from '../parameters.js';
import { BATCH_REFUSALS, type BatchSolver, NEEDS_ONE_TREE, passes, whyNotPenalty } from './definition.js';

/**
 * ADMM for the sharing problem (Boyd, Parikh, Chu, Peleato and Eckstein, 2011, section 8.3). Agent k's parts of the
 * margins are s = X w, and one sum across the network gives their mean s̄. From z = u = 0:
 *
 *     w = (Nλ/ρ · I + XᵀX)⁻¹ Xᵀ (s + z − s̄ − u)
 *     zₙ solves f′(K zₙ, yₙ) + ρ (zₙ − s̄ₙ − uₙ) = 0, with the new s̄        u += s̄ − z
 */
export const sharing: BatchSolver = {
  name: 'sharing',
  endsAt: 'optimum',
  exchange: 'sum',
  refuses: { ...BATCH_REFUSALS, redraw: NEEDS_ONE_TREE },
  ignores: ['compress'],
  parameters: { rho: parameter({ default: 0.01, least: 1e-12, most: 1e12 }), passes: passes(2000) },
  // ADMM is quickest near the geometric mean of the cost's least and greatest curvature.
  defaultsFor: (lambda) => ({
    rho: Math.min(1e12, Math.max(0.01, Number(Math.sqrt(lambda).toPrecision(2)))),
  }),
  whyNot: (cost) =>
    cost.lambda === 0 ? "--lambda 0, since an agent's system may then be singular" : whyNotPenalty(cost),
  rowsPerRound: ({ rows }) => rows,
  memory: ({ width }) => ({ arrays: width, matrices: width * (roundUp(width, PADDING) + PADDING) }),

  start({ kernels, rule: { loss, lambda }, parameters: { rho }, agents: K, columns, labels: y, sum }) {
    const N = y.length;
    const { memory } = kernels;
    const [mean, z, u] = [new Float64Array(N), new Float64Array(N), new Float64Array(N)];
    const own = columns.map((x) => ({
      x,
      w: new Float64Array(x.width),
      system: factored(kernels, x.addGram(memory.block(x.width, x.width)).addToDiagonal((N * lambda) / rho)),
    }));
    return {
      weights: (k) => own[k].w,
      state: (k) => ({ w: own[k].w }),
      commonState: { mean, z, u },
      step() {
        const total = sum((k, s) => {
          const { x, w, system } = own[k];
          const right = new Float64Array(x.width);
          for (let n = 0; n < N; n++) x.addRow(n, x.dot(n, w) + z[n] - mean[n] - u[n], right);
          memory.scoped(() => system.solve(memory.block(x.width, 1).load(right)).store(w));
          for (let n = 0; n < N; n++) s[n] = x.dot(n, w);
        });
        for (let n = 0; n < N; n++) {
          mean[n] = total[n] / K;
          z[n] = proximalPoint(loss, y[n], K * (mean[n] + u[n]), rho / K, K * z[n]) / K;
          u[n] += mean[n] - z[n];
        }
      },
    };
  },
};

function factored(kernels: Kernels, matrix: Block): Cholesky {
  try {
    return new Cholesky(kernels, matrix);
  } catch (cause) {
    throw new RunError("An agent's system is singular in float64. Raise --lambda, or lower rho.", { cause });
  }
}
