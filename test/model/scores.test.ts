import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unscaledOutput } from '../../src/model/architecture.js';
import { scoresOf } from '../../src/model/scores.js';

const table = (values, columns = 1) => ({
  rows: values.length / columns,
  columns,
  values: Float64Array.from(values),
});

test('AUC is the share of pairs in the right order, with ties as half', () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.integer({ min: -3, max: 3 }), fc.nat(1)), { minLength: 2 }), (rows) => {
      const [low, high] = [0, 1].map((label) =>
        rows.filter((row) => row[1] === label).map(([score]) => score),
      );
      const wins = high.flatMap((a) => low.map((b) => (Math.sign(a - b) + 1) / 2));
      const outputs = Float64Array.from(rows, ([score]) => score);
      const { auc } = scoresOf(
        unscaledOutput(['y'], ['no', 'yes']),
        table(rows.map((row) => row[1])),
        outputs,
      );
      expect(auc).toBe(wins.length > 0 ? wins.reduce((sum, win) => sum + win) / wins.length : undefined);
    }),
  ));

test('R² is the mean over the targets', () => {
  const scores = scoresOf(unscaledOutput(['a', 'b']), table([0, 0, 2, 20], 2), Float64Array.of(1, 0, 2, 20));
  expect(scores).toEqual({ rmse: 0.5, r2: (0.5 + 1) / 2 });
});
