// Step sizes on split columns that are safe on any data.

import type { Graph } from '../graph/types.js';
import type { Feed } from '../inputs/columns/feed.js';
import { squaredNorms } from '../inputs/columns/row-norms.js';
import { MOST_CURVATURE } from '../objectives/margin-losses.js';
import type { ColumnSettings } from '../options/options.js';
import type { Collective } from '../preprocessing/collective.js';
import { columnSolver } from '../solvers/catalogue.js';
import { disagreementLeft } from '../solvers/dfog/consensus.js';

/** The μ of steps that shrink, times κ. It is the DFOG paper's 0.5 for the logistic loss. */
const USUAL_MU = 1 / 8;

type Circumstances = Pick<ColumnSettings, 'solver' | 'loss' | 'lambda' | 'steps' | 'linkLoss' | 'param'>;

/** The longest safe step on a row with ‖x‖ = 1. */
function safeStep({ solver, loss, steps, linkLoss, param = {} }: Circumstances, graph: Graph): number {
  const definition = columnSolver(solver);
  const left = definition.exchange === 'consensus' ? disagreementLeft(graph, steps, linkLoss) : 0;
  const circumstances = { overweight: 1 + (graph.nodes - 1) * left, parameters: param };
  return (definition.steps?.safe(circumstances) ?? 0) / MOST_CURVATURE[loss];
}

/** No row's step may be longer than this over its ‖x‖². There is none if the steps have no cap. */
export function stepCap(settings: Circumstances, graph: Graph): number | undefined {
  return settings.param?.cap ? settings.param.cap * safeStep(settings, graph) : undefined;
}

/** A constant step must suit the longest row. It has two digits, so that it can be read and typed. */
export async function defaultMu(
  settings: Circumstances,
  graph: Graph,
  { whole }: Feed,
  hosts?: Collective,
): Promise<number | undefined> {
  const { solver, loss, lambda, param } = settings;
  const { steps } = columnSolver(solver);
  if (!steps) return undefined;
  if (steps.shrink || !whole)
    return Math.min(USUAL_MU / MOST_CURVATURE[loss], param?.cap ? 1 / lambda : Infinity);
  const longest = (await squaredNorms(whole.rows, whole.hosting && hosts)).reduce(
    (a, b) => Math.max(a, b),
    0,
  );
  return Number((safeStep(settings, graph) / (longest + lambda / MOST_CURVATURE[loss] || 1)).toPrecision(2));
}
