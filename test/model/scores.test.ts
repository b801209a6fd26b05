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
  const perTarget = { a: { rmse: Math.SQRT1_2, r2: 0.5 }, b: { rmse: 0, r2: 1 } };
  expect(scores).toEqual({ rmse: 0.5, r2: (0.5 + 1) / 2, perTarget });
});

test('precision, recall and log-loss follow their definitions', () => {
  const classes = ['a', 'b', 'c'];
  const output = fc.integer({ min: -9, max: 9 });
  const row = fc.record({ label: fc.nat(2), outputs: fc.tuple(output, output, output) });
  fc.assert(
    fc.property(fc.array(row, { minLength: 1 }), (rows) => {
      const { perClass, logLoss } = scoresOf(
        { ...unscaledOutput(['y'], classes), temperature: 2 },
        table(rows.map(({ label }) => label)),
        Float64Array.from(rows.flatMap(({ outputs }) => outputs)),
      );
      for (const [k, name] of classes.entries()) {
        const said = rows.filter(({ outputs }) => outputs.indexOf(Math.max(...outputs)) === k);
        const [right, actual] = [said, rows].map((own) => own.filter(({ label }) => label === k).length);
        expect(perClass[name]).toEqual({
          precision: right / said.length || 0,
          recall: right / actual || 0,
          rows: actual,
        });
      }
      const losses = rows.map(
        ({ label, outputs }) =>
          Math.log(outputs.reduce((sum, y) => sum + Math.exp(y / 2), 0)) - outputs[label] / 2,
      );
      expect(logLoss).toBeCloseTo(losses.reduce((a, b) => a + b) / rows.length, 10);
    }),
  );
});

test('a sure mistake has a finite log-loss, and a class that the model lacks has none', () => {
  const output = { ...unscaledOutput(['y'], ['no', 'yes']), loss: 'logistic' };
  expect(scoresOf(output, table([0, Number.NaN]), Float64Array.of(5000, 1))).toMatchObject({
    accuracy: 0,
    logLoss: 5000,
  });
});
