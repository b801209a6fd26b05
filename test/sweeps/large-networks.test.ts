import { expect, test } from 'vitest';
import { train } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { smoothData, trainRaw } from '../support/training.js';

test('checks that take several turns give the same bits on 1 and 3 workers', async () => {
  const options = { nodes: 100_000, topology: 'geometric', solver: 'dcelm', hidden: 25, rounds: 2 };
  const [one, three] = [
    await trainRaw(smoothData(300), { ...options, workers: 1 }),
    await trainRaw(smoothData(300), { ...options, workers: 3 }),
  ];
  expect(three.history).toEqual(one.history);
  expect(three.result.test).toEqual(one.result.test);
});

test('DFOG over many slices predicts as SGD does, and alike on 1 and 3 workers', async () => {
  const random = new Random(1, 'wide rows');
  const x = Array.from({ length: 6000 }, () => Array.from({ length: 200 }, () => random.normal()));
  const y = x.map((row) => (row[0] + row[199] > 0 ? 'yes' : 'no'));
  const options = { solver: 'dfog', nodes: 6, topology: 'complete', batch: 7, reference: true };
  const one = await train({ x, y }, { ...options, workers: 1 });
  const three = await train({ x, y }, { ...options, workers: 3 });
  expect(three.history).toEqual(one.history);
  expect(one.result.online.loss).toBeCloseTo(one.result.online.referenceLoss, 10);
});
