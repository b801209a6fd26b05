import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dirichletOwners } from '../../src/data/dirichlet.js';
import { partitionRows, shardsFromOwners } from '../../src/data/partition.js';
import { Random } from '../../src/random.js';

const tableOf = (values, columns = 1) => ({
  rows: values.length / columns,
  columns,
  values: Float64Array.from(values),
});
const column = (rows, valueAt) => tableOf(Array.from({ length: rows }, (_, row) => valueAt(row)));
const sizesOf = ({ offsets }) => [...offsets.subarray(1)].map((end, node) => end - offsets[node]);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const problem = fc.record({
  targets: fc.array(fc.nat(4), { maxLength: 80, size: 'max' }).map((values) => tableOf(values)),
  classes: fc.constantFrom(5, undefined),
  nodes: fc.integer({ min: 1, max: 30 }),
  seed: fc.nat(),
});

test.each([
  { kind: 'iid' },
  { kind: 'blocks' },
  { kind: 'sorted' },
  ...[5e-324, 0.001, 1, 1e308].map((alpha) => ({ kind: 'dirichlet', alpha })),
])('%o gives each row to one node, the same way each time', (partition) => {
  fc.assert(
    fc.property(problem, (options) => {
      const shards = partitionRows(partition, options);
      const { offsets, rows, owner } = shards;
      expect([offsets.length, offsets.at(-1)]).toEqual([options.nodes + 1, options.targets.rows]);
      for (let node = 0; node < options.nodes; node++) {
        const owned = [...owner.keys()].filter((row) => owner[row] === node);
        expect([...rows.subarray(offsets[node], offsets[node + 1])]).toEqual(owned);
      }
      for (const array of [offsets, rows, owner]) expect(array.buffer).toBeInstanceOf(SharedArrayBuffer);
      expect(partitionRows(partition, options)).toEqual(shards);
    }),
  );
});

test.each(['iid', 'blocks', 'sorted'])('%s gives sizes that differ by at most one', (kind) => {
  fc.assert(
    fc.property(problem, (options) => {
      const sizes = sizesOf(partitionRows({ kind }, options));
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
    }),
  );
});

test('blocks are consecutive rows', () => {
  const { owner } = partitionRows({ kind: 'blocks' }, { targets: column(7, () => 0), nodes: 3, seed: 1 });
  expect([...owner]).toEqual([0, 0, 0, 1, 1, 2, 2]);
});

test('sorted is stable, and goes by the first target', () => {
  const ownerOf = (options) => [
    ...partitionRows({ kind: 'sorted' }, { nodes: 5, seed: 1, ...options }).owner,
  ];
  expect(ownerOf({ targets: tableOf([1, 0, 1, 0, 0]), classes: 2 })).toEqual([3, 0, 4, 1, 2]);
  expect(ownerOf({ targets: tableOf([10, 0, 2, 9, -1, 8, 2, 1, 0.5, 7], 2) })).toEqual([4, 2, 0, 3, 1]);
});

test.each([{ kind: 'iid' }, { kind: 'dirichlet', alpha: 1e6 }])(
  '%o mixes the rows, by the seed',
  (partition) => {
    const options = { targets: column(8000, (row) => row >> 12), classes: 2, nodes: 4, seed: 1 };
    const shards = partitionRows(partition, options);
    for (const [node, size] of sizesOf(shards).entries()) {
      expect(Math.abs(size - 2000)).toBeLessThan(10);
      expect(mean(shards.rows.subarray(shards.offsets[node], shards.offsets[node + 1])) / 8000).toBeCloseTo(
        0.5,
        1,
      );
    }
    expect(partitionRows(partition, { ...options, seed: 2 }).owner).not.toEqual(shards.owner);
  },
);

test.each([0.001, 0.1, 1, 50])('shares have the mean and variance of Dir(%d)', (alpha) => {
  const [rows, nodes] = [2000, 5];
  const random = new Random(1, 'test');
  const draws = Array.from({ length: 3000 }, () =>
    sizesOf(shardsFromOwners(dirichletOwners(rows, nodes, alpha, random), nodes)),
  );
  const variance = (nodes - 1) / nodes ** 2 / (nodes * alpha + 1);
  for (let node = 0; node < nodes; node++) {
    const errors = draws.map((sizes) => sizes[node] / rows - 1 / nodes);
    expect(Math.abs(mean(errors))).toBeLessThan(4 * Math.sqrt(variance / draws.length));
    expect(Math.abs(mean(errors.map((error) => error ** 2)) / variance - 1)).toBeLessThan(0.15);
  }
});

test('rounding favours no node when a class has fewer rows than there are nodes', () => {
  const options = { targets: column(4000, (row) => row), classes: 4000, nodes: 4, seed: 1 };
  for (const size of sizesOf(partitionRows({ kind: 'dirichlet', alpha: 100 }, options))) {
    expect(Math.abs(size - 1000)).toBeLessThan(120);
  }
});

test.each([
  ['class', { targets: column(1000, (row) => row % 10), classes: 10 }],
  ['tenth of a numeric target', { targets: column(1000, (row) => Math.exp((row % 10) + row / 2000)) }],
])('a tiny α gives each %s to a single node', (_, options) => {
  const { owner } = partitionRows(
    { kind: 'dirichlet', alpha: 1e-12 },
    { ...options, nodes: 10_000, seed: 1 },
  );
  expect(owner.every((node, row) => node === owner[row % 10])).toBe(true);
  expect(new Set(owner).size).toBe(10);
});

test('equal numeric targets share a quantile bin', () => {
  const options = { targets: column(900, (row) => row % 3), nodes: 10_000, seed: 1 };
  expect(new Set(partitionRows({ kind: 'dirichlet', alpha: 1e-12 }, options).owner).size).toBe(3);
});

test.each([0, -1, Number.NaN])('refuses α = %d', (alpha) => {
  const options = { targets: tableOf([1]), nodes: 2, seed: 1 };
  expect(() => partitionRows({ kind: 'dirichlet', alpha }, options)).toThrow('α above 0');
});

test.each([-2, -1, 3])('refuses the owner %i among three nodes', (node) => {
  expect(() => shardsFromOwners(Int32Array.of(0, node), 3)).toThrow('from 0 to 2');
});
