import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sequence } from '../../src/arrays.js';
import { Barrier } from '../../src/cluster/barrier.js';
import { createCounters } from '../../src/cluster/counters.js';
import { dealNodes } from '../../src/cluster/placement.js';
import { RowMean } from '../../src/cluster/row-mean.js';
import { Kernels } from '../../src/kernels/kernels.js';
import { findBackend } from '../../src/kernels/load.js';
import { Random } from '../../src/random.js';

test.each(['wasm', 'auto'])(
  'on %s, rows are added in node order, however many turns that takes',
  (choice) => {
    const kernels = new Kernels(findBackend(choice));
    const size = fc.integer({ min: 1, max: 40 });
    fc.assert(
      fc.property(size, size, size, (nodes, columns, room) => {
        const random = new Random(nodes, 'rows');
        const order = random.shuffle(sequence(nodes));
        const byNode = Array.from(order, () => Array.from({ length: columns }, () => random.normal()));
        const rows = kernels.memory.block(nodes, columns).load([...order].flatMap((node) => byNode[node]));
        const space = new Float64Array((room + 1) * rows.rowStep).fill(Number.NaN);
        const mean = new RowMean(kernels, space, new Barrier(createCounters(1, 1), 0), dealNodes(order, 1));
        expect([...mean.find(kernels.memory.block(1, columns), rows).store()]).toEqual(
          byNode[0].map((_, column) => byNode.reduce((sum, row) => sum + (1 / nodes) * row[column], 0)),
        );
      }),
      { seed: 1 },
    );
  },
);
