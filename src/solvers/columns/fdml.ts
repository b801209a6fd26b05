import { slopeAt } from '../../objectives/margin-losses.js';
import { parameter } from '../parameters.js';
import {
  BATCH_REFUSALS,
  type BatchSolver,
  CAP,
  NEEDS_ONE_TREE,
  passes,
  whyNotPenalty,
} from './definition.js';
import { LaggedWeights } from './lagged-weights.js';

/**
 * FDML (Hu, Niu, Yang and Zhou, 2019): SGD in which the agents do not wait for each other at every step. In a round
 * each writes its part pₙ = xₙ·w of the next τ + 1 random rows to a shared table, and reads their totals. It then
 * takes those steps alone, so the others' parts are at most τ steps stale:
 *
 *     z = totalₙ − pₙ + xₙ·w        w −= μ/√t · (f′(z, yₙ) xₙ + λw)
 */
export const fdml: BatchSolver = {
  name: 'fdml',
  endsAt: 'limit',
  exchange: 'sum',
  refuses: { ...BATCH_REFUSALS, redraw: NEEDS_ONE_TREE },
  ignores: ['compress'],
  parameters: {
    staleness: parameter({ default: 15, least: 0, most: 100_000, whole: true }),
    passes: passes(20),
    cap: CAP,
  },
  // A round's steps all answer the same stale error, so they add up.
  steps: { shrink: true, safe: ({ parameters }) => 1 / (parameters.staleness + 1) },
  whyNot: whyNotPenalty,
  rowsPerRound: ({ batch, parameters }) => (parameters.staleness + 1) * batch,
  memory: ({ width }) => ({ arrays: 2 * width, perRound: 1 }),

  start({ rule: { loss, mu, lambda, batch }, parameters, columns, labels: y, caps, draw, sum }) {
    const steps = parameters.staleness + 1;
    const own = columns.map((x) => ({ w: new LaggedWeights(x), p: new Float64Array(steps * batch) }));
    const slopes = new Float64Array(batch);
    return {
      weights: (k) => own[k].w.values(),
      state: (k) => own[k].w.state,
      step(round) {
        const rows = draw(round);
        const totals = sum((k, part) => {
          const { w, p } = own[k];
          for (let i = 0; i < rows.length; i++) part[i] = p[i] = w.dot(rows[i]);
        });
        for (const { w, p } of own) {
          for (let top = 0, t = (round - 1) * steps + 1; top < rows.length; top += batch, t++) {
            const rate = mu / Math.sqrt(t);
            for (let i = top; i < top + batch; i++)
              slopes[i - top] = slopeAt(loss, totals[i] - p[i] + w.dot(rows[i]), y[rows[i]]);
            w.descend(rate, lambda);
            for (let i = top; i < top + batch; i++)
              w.addRow(rows[i], (-Math.min(rate, caps?.[rows[i]] ?? rate) * slopes[i - top]) / batch);
          }
        }
      },
    };
  },
};
