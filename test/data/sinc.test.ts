import { expect, test } from 'vitest';
import { generateSinc } from '../../src/data/sinc.js';

const errorsOf = ({ inputs, targets }) =>
  inputs.values.map((x, row) => targets.values[row] - Math.sin(x) / x);

function expectUniform(values, limit) {
  expect(values).toHaveLength(5000);
  const gaps = values.toSorted().map((value, i) => Math.abs((value + limit) / (2 * limit) - i / 5000));
  expect(Math.max(...gaps)).toBeLessThan(0.03);
  expect(Math.max(...values.map(Math.abs))).toBeLessThanOrEqual(limit);
}

test('training rows are noisy and test rows are clean', () => {
  const data = generateSinc({ seed: 1 });
  expectUniform(data.train.inputs.values, 10);
  expectUniform(data.test.inputs.values, 10);
  expectUniform(errorsOf(data.train), 0.2);
  expect(errorsOf(data.test).every((error) => error === 0)).toBe(true);
  expect(data.classes).toBeUndefined();
});

test('the seed decides the rows, and the test rows are drawn apart', () => {
  const draw = (seed, rows) => generateSinc({ seed, rows, testRows: 5 });
  expect(draw(1, 5)).toEqual(draw(1, 5));
  expect(draw(1, 5).train).not.toEqual(draw(2, 5).train);
  expect(draw(1, 5).test).toEqual(draw(1, 9).test);
  expect(draw(1, 5).test.inputs).not.toEqual(draw(1, 5).train.inputs);
});
