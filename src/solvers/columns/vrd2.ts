import { slopeAt } from '../../objectives/margin-losses.js';
import { BATCH_REFUSALS, type BatchSolver, passes, whyNotPenalty } from './definition.js';
import { LaggedWeights } from './lagged-weights.js';

/**
 * VRD² (Ying, Yuan and Sayed, 2018). Agent k remembers, for every row n, its last estimate uₙ of the margin and its
 * own last part vₙ of that. ḡ is the mean of f′(uₙ, yₙ) xₙ. For a random n:
 *
 *     s = K · xₙ·w        z = Aᴮ (uₙ + s − vₙ)        d = (f′(z, yₙ) − f′(uₙ, yₙ)) xₙ
 *     w −= μ (d + ḡ + λw)        ḡ += d/N        uₙ = z        vₙ = s
 *
 * So the consensus goes on where it stopped at the row's last visit, and SAGA's correction lets μ be constant.
 */
export const vrd2: BatchSolver = {
  name: 'vrd2',
  endsAt: 'optimum',
  exchange: 'consensus',
  refuses: BATCH_REFUSALS,
  parameters: { passes: passes(100) },
  // SAGA converges at a third (Defazio, Bach and Lacoste-Julien, 2014).
  steps: { shrink: false, safe: ({ overweight }) => 1 / (3 * overweight) },
  whyNot: (cost) =>
    cost.loss === 'hinge' ? '--loss hinge, since a constant step needs a smooth loss' : whyNotPenalty(cost),
  rowsPerRound: ({ batch }) => batch,
  memory: ({ rows, width }) => ({ arrays: 2 * rows + 2 * width, perRound: 1 }),

  start({ rule: { loss, mu, lambda, batch }, agents, columns, labels: y, draw, estimates, average }) {
    const N = y.length;
    const own = columns.map((x) => {
      const w = new LaggedWeights(x);
      for (let n = 0; n < N; n++) w.addToMeanGradient(n, slopeAt(loss, 0, y[n]) / N);
      return { w, u: new Float64Array(N), v: new Float64Array(N), s: new Float64Array(batch) };
    });
    return {
      weights: (k) => own[k].w.values(),
      state: (k) => ({ ...own[k].w.state, u: own[k].u, v: own[k].v }),
      step(round) {
        const rows = draw(round);
        let z = estimates();
        for (let k = 0; k < own.length; k++) {
          const { w, u, v, s } = own[k];
          for (let i = 0; i < batch; i++) {
            s[i] = agents * w.dot(rows[i]);
            z.set(k, i, u[rows[i]] + s[i] - v[rows[i]]);
          }
        }
        z = average();
        for (let k = 0; k < own.length; k++) {
          const { w, u, v, s } = own[k];
          w.descend(mu, lambda);
          for (let i = 0; i < batch; i++) {
            const n = rows[i];
            const change = slopeAt(loss, z.get(k, i), y[n]) - slopeAt(loss, u[n], y[n]);
            w.addRow(n, (-mu * change) / batch);
            w.addToMeanGradient(n, change / N);
            u[n] = z.get(k, i);
            v[n] = s[i];
          }
        }
      },
    };
  },
};
