import { sequence } from '../arrays.js';
import { dealOnHost, placeOnHost } from '../cluster/hosting.js';
import type { HeldRows, Job } from '../cluster/job.js';
import { MOST_COST_PARTS } from '../cluster/network-cost.js';
import { isSparse } from '../data/table.js';
import type { Spectrum } from '../graph/spectrum.js';
import { laplacianExtremes } from '../graph/spectrum.js';
import type { TrainingData } from '../inputs/training-data.js';
import type { BackendSource } from '../kernels/load.js';
import { findBackend } from '../kernels/load.js';
import { Operators } from '../kernels/operators.js';
import { unitsOf } from '../model/architecture.js';
import { outputUnder, parseLoss } from '../objectives/catalogue.js';
import { isWide } from '../objectives/curvature.js';
import type { StepSearch } from '../results/result.js';
import { rowSolver } from '../solvers/catalogue.js';
import { loneNodes } from '../solvers/lone-nodes.js';
import { linkSettingsOf } from './link-settings.js';
import type { MemoryEstimate } from './memory.js';
import { estimateMemory, isMatrixFree } from './memory.js';
import { parameterValues } from './parameters.js';
import type { NetworkPart } from './parts.js';
import { shardsOfPart } from './parts.js';
import { maskingOf, noiseOf } from './privacy.js';
import type { RowPlan } from './run-plan.js';
import { steppingOf } from './stepping.js';
import { nodeCosts, shapeOf, stepsOf } from './workload.js';

/** Nodes keep their P for the stopping rule while all of those take no more than this. */
const MOST_HESSIAN_BYTES = 256e6;
/** P is summed for the sake of a curve of the cost only if that takes no more multiply-adds than this: a few milliseconds. */
const MOST_POOLING_WORK = 2 ** 27;

/** A run on split rows whose data is loaded, and whose nodes are placed on the workers. */
export interface PreparedRows {
  readonly plan: RowPlan;
  readonly data: TrainingData;
  readonly backend: BackendSource;
  readonly spectrum: Spectrum;
  /** For the whole network, before any round. */
  readonly job: Job;
  readonly memory: MemoryEstimate;
  /** Once `--step auto` has been settled. */
  readonly search?: StepSearch;
}

export async function prepareRows(plan: RowPlan): Promise<PreparedRows> {
  const { settings, network } = plan;
  const backend = findBackend(settings.kernels);
  const spectrum = laplacianExtremes(network.graph);
  const data = await plan.data();
  const job = planJob(
    plan,
    data,
    { nodes: sequence(settings.nodes), network },
    { train: data.dataset.train, shards: data.shards },
    spectrum,
  );
  return {
    plan,
    data,
    backend,
    spectrum,
    job,
    memory: estimateMemory(job, settings, data.passes !== undefined),
  };
}

/** Under another loss the nodes hold H, so the cost takes about as long as a round. */
function isCostCheap({ problem, tree }: Pick<Job, 'problem' | 'tree'>, hidden: number): boolean {
  if (problem.editable || (tree && !problem.takesTrips)) return false;
  if (problem.loss || problem.takesTrips) return true;
  const { rows } = problem;
  const parts = Math.min(problem.graph.nodes, MOST_COST_PARTS);
  return hidden <= rows && (rows / 2 + 16 * parts) * hidden ** 2 <= MOST_POOLING_WORK;
}

/** The job of one part of the network, in which `rows` are held. */
export function planJob(
  { settings, network: whole, stream, isLive }: RowPlan,
  { architecture, dataset, share, passes }: TrainingData,
  { nodes, network: { graph, tree }, areLone }: NetworkPart,
  rows: HeldRows,
  spectrum = areLone ? { second: 0, largest: 0 } : laplacianExtremes(graph),
): Job {
  const { c, seed, workers } = settings;
  const solver = areLone ? loneNodes : rowSolver(settings.solver);
  const loss = parseLoss(settings.loss);
  const shards = shardsOfPart(rows.shards, nodes);
  const masking = maskingOf(
    settings,
    graph,
    share && share.hosting.starts.length > 2 ? share.hosting : undefined,
  );
  const noise = noiseOf(masking);
  const problem = {
    graph,
    spectrum,
    seed,
    loss,
    rows: share?.rows ?? shards.rows.length,
    c: c === 'auto' ? Number.NaN : c,
    parameters: parameterValues(settings),
    stepping: steppingOf(settings, whole),
    startRound: 0,
    takesTrips:
      tree &&
      !passes &&
      (loss !== undefined ||
        noise !== undefined ||
        isWide({ hidden: unitsOf(architecture), isLinear: !architecture.hidden })),
    noise,
    editable: Boolean(stream ?? isLive),
  };
  const costs = (): Float64Array =>
    nodeCosts(
      graph,
      shards,
      shapeOf({ problem, architecture, train: rows.train }),
      stepsOf(solver.name, settings.rounds),
    );
  const job: Job = {
    solver: solver.name,
    problem,
    links: linkSettingsOf(settings, whole, nodes),
    architecture: { ...architecture, output: outputUnder(loss, architecture.output) },
    train: rows.train,
    test: dataset.test,
    shards,
    areRowsApart: share?.nodeRows !== undefined,
    tree,
    masking,
    firstRound: 0,
    placement: tree
      ? dealOnHost(tree.order, workers, share?.hosting)
      : placeOnHost(graph, costs(), workers, share?.hosting),
    costChecks: settings.reference
      ? 'all'
      : !masking && isCostCheap({ problem, tree }, unitsOf(architecture))
        ? 'doubling'
        : 'last',
    keepsHessians:
      solver.endsAt === 'optimum' &&
      !settings.batch &&
      settings.tol > 0 &&
      !loss &&
      !stream &&
      !isSparse(rows.train.inputs) &&
      settings.nodes * Operators.bytes(unitsOf(architecture)) <= MOST_HESSIAN_BYTES,
  };
  return { ...job, isMatrixFree: isMatrixFree(job) };
}
