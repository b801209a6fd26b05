import { expect, test } from 'vitest';
import { findBackend } from '../../src/kernels/load.js';
import { MEMORY_LIMIT_BYTES, Memory } from '../../src/kernels/memory.js';
import { backends, randomMatrix, relativeError, toBlock, toMatrix } from '../support/matrices.js';

test('memory that was freed comes back zeroed', () => {
  const memory = new Memory(findBackend());
  const used = memory.scoped(() => memory.floats(100).fill(7));
  const reused = memory.floats(200);
  expect(reused.byteOffset).toBe(used.byteOffset);
  expect([...reused]).toEqual(Array(200).fill(0));
});

test('views outlive growth', () => {
  const memory = new Memory(findBackend());
  const early = memory.floats(1);
  memory.allocate(50e6);
  early[0] = 3;
  expect(memory.numbers[early.byteOffset / 8]).toBe(3);
});

test('asking for more than a worker can hold says what to change', () => {
  expect(() => new Memory(findBackend()).allocate(MEMORY_LIMIT_BYTES)).toThrow(/4 GiB.*--workers/);
});

test.each(backends)('$name works at addresses above 2 GiB', ({ kernels }) => {
  kernels.memory.allocate(3e9);
  const a = randomMatrix(9, 9);
  const square = kernels.product(toBlock(kernels, a), toBlock(kernels, a));
  expect(relativeError(toMatrix(square), a.mmul(a))).toBeLessThan(1e-14);
});
