import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shardsFromOwners } from '../../src/data/partition.js';
import { mergeSummaries, nodeSummaries } from '../../src/preprocessing/scaling.js';

test("the nodes' merged summaries are those of the pooled rows, however they are dealt", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.option(fc.integer({ min: -50, max: 50 })), fc.nat(5)), { minLength: 3 }),
      async (rows) => {
        const present = rows.flatMap(([value]) => value ?? []);
        fc.pre(new Set(present).size > 1);
        // Far from 0, where sums of squares would lose every digit.
        const values = Float64Array.from(rows, ([value]) => (value === null ? Number.NaN : 1e9 + value));
        const shards = shardsFromOwners(
          Int32Array.from(rows, ([, node]) => node),
          6,
        );
        const summary = await mergeSummaries(
          1,
          nodeSummaries({ rows: rows.length, columns: 1, values }, shards),
        );
        const mean = present.reduce((sum, value) => sum + value) / present.length;
        const variance = present.reduce((sum, value) => sum + (value - mean) ** 2, 0) / present.length;
        expect(summary.mean[0] - 1e9).toBeCloseTo(mean, 5);
        expect(summary.spread(0, 'x')).toBeCloseTo(Math.sqrt(variance), 5);
      },
    ),
  ));
