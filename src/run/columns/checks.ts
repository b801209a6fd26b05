// What a check looks at. All that takes long is looked at less often where the data is large.

import type { LabelledRows } from '../../data/labelled-rows.js';
import type { Feed } from '../../inputs/columns/feed.js';
import type { PreparedColumns } from '../../plan/column-job.js';

/** Weights and test rows are looked at in every check only up to this many numbers, and beyond it once a doubling. */
const MOST_OFTEN_OBSERVED = 1_000_000;
/** The same for the cost, which takes a pass over this many non-zeros, until the rounds have made a quarter of one. */
const MOST_OFTEN_MEASURED = 100_000;

const isDoubling = (round: number): boolean => Number.isInteger(Math.log2(round));

export function showsWeights(round: number, { columns }: LabelledRows, { whole }: Feed): boolean {
  return columns + (whole?.test?.values.length ?? 0) < MOST_OFTEN_OBSERVED || isDoubling(round);
}

export function measuresCost(round: number, { plan, job }: PreparedColumns): boolean {
  const { whole } = plan.feed;
  if (!whole) return false;
  const { rows, columns, values } = whole.rows;
  // Hosts with their own columns differ in size, and must all measure together.
  const isSmall = !whole.hosting && columns + values.length < MOST_OFTEN_MEASURED;
  return isSmall || isDoubling(round) || 4 * round * job.rowsPerRound >= rows;
}
