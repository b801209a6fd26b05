import type { ColumnJob } from '../cluster/agent-network.js';
import { placeOnHost } from '../cluster/hosting.js';
import type { Hosting } from '../cluster/placement.js';
import type { Feed } from '../inputs/columns/feed.js';
import type { BackendSource } from '../kernels/load.js';
import { findBackend, wasmModule } from '../kernels/load.js';
import type { ColumnSettings } from '../options/options.js';
import type { StepSearch } from '../results/result.js';
import { columnSolver } from '../solvers/catalogue.js';
import { isBatch } from '../solvers/columns/definition.js';
import { estimateAgentMemory } from './column-memory.js';
import { stepCap } from './column-steps.js';
import { linkSettingsOf } from './link-settings.js';
import type { MemoryEstimate } from './memory.js';
import type { ColumnPlan } from './run-plan.js';

/** Beyond this, a sample of the rows balances the workers as well as all of them would. */
const MOST_ENTRIES_COUNTED = 200_000;

/** A run on split columns whose agents are placed on the workers. */
export interface PreparedColumns {
  readonly plan: ColumnPlan;
  readonly backend: BackendSource;
  readonly job: ColumnJob;
  readonly memory: MemoryEstimate;
  /** No row's step may be longer than this over its ‖x‖². */
  readonly stepCap?: number;
  /** What `--step auto` spent. */
  readonly search?: StepSearch;
}

export function prepareColumns(plan: ColumnPlan, hosting?: Hosting): PreparedColumns {
  const { settings, network, feed, resumed } = plan;
  const { graph } = network;
  const { solver, loss, penalty, mu = 0, lambda, batch, steps, chebyshev, workers, param = {} } = settings;
  const { redraw, ...links } = linkSettingsOf(settings, network);
  const job: ColumnJob = {
    solver,
    parameters: param,
    rowsPerRound: rowsPerRound(settings, feed),
    rule: { loss, penalty, mu, lambda, batch, prior: 1 / feed.inputs },
    consensus: { graph, steps, chebyshev, batch },
    links: { ...links, redraw: redraw && { ...redraw, isPooled: true } },
    placement: placeOnHost(graph, agentCosts(feed, workers), workers, hosting),
    sumsPenalties: settings.regret,
    wasm: wasmModule(),
    firstRound: resumed?.snapshot?.round ?? 0,
  };
  const memory = estimateAgentMemory(job, settings, feed);
  return { plan, backend: findBackend(settings.kernels), job, memory, stepCap: stepCap(settings, graph) };
}

export function rowsPerRound(
  { solver, batch, param = {} }: Pick<ColumnSettings, 'solver' | 'batch' | 'param'>,
  { whole }: Feed,
): number {
  const definition = columnSolver(solver);
  return isBatch(definition) && whole
    ? definition.rowsPerRound({ rows: whole.rows.rows, batch, parameters: param })
    : batch;
}

/** An agent's work grows with the rows, and with its own non-zeros. */
function agentCosts({ agents, whole }: Feed, workers: number): Float64Array {
  const costs = new Float64Array(agents).fill(1 + (whole?.rows.rows ?? 0));
  if (!whole || workers === 1) return costs;
  const { rows, offsets, indices } = whole.rows;
  const every = Math.ceil(indices.length / MOST_ENTRIES_COUNTED) || 1;
  for (let row = 0; row < rows; row += every)
    for (let k = offsets[row]; k < offsets[row + 1]; k++) costs[whole.owners[indices[k]]] += every;
  return costs;
}
