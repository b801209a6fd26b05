import { Threads } from '../cluster/threads.js';
import { InputError } from '../errors.js';
import type { Graph } from '../graph/graph.js';
import { isBuiltIn } from '../solvers/catalogue.js';
import type { Checkpoint } from './checkpoint/files.js';
import { Keeper } from './checkpoint/keeper.js';
import { conclude } from './conclude.js';
import { Course, type Standing } from './course.js';
import { dryRun } from './dry-run.js';
import type { Hooks } from './hooks.js';
import { runRowsOnHost } from './hosted/rows.js';
import type { Network } from './network.js';
import type { Settings } from './options.js';
import type { Order } from './order.js';
import type { Material } from './plan.js';
import type { Origin } from './result.js';
import type { Run } from './run.js';
import { setStage } from './stage.js';

export type RowCheckpoint = Checkpoint<{ graph: Graph; material: Material }, Standing>;

export interface RowOrder {
  readonly settings: Settings & Origin;
  readonly network: Network;
  /** Called once the workers are starting. */
  material(): Promise<Material>;
  /** When the call that led here began, by `performance.now`. */
  readonly startedAt: number;
  readonly resumed?: RowCheckpoint;
}

export function orderOf(order: RowOrder): Order {
  return {
    settings: order.settings,
    run: (hooks) => (hooks.hosts ? runRowsOnHost(order, hooks.hosts, hooks) : runOrder(order, hooks)),
    plan: () => dryRun(order),
  };
}

/** The path from rows that are split to a finished run. */
export async function runOrder(order: RowOrder, hooks: Hooks): Promise<Run> {
  const { settings, network, resumed } = order;
  if (hooks.checkpoint && !isBuiltIn(settings.solver))
    throw new InputError('--checkpoint cannot save the state of a solver of your own. Leave it out.');
  const threads = new Threads(settings.workers, settings.timeout);
  let keeper: Keeper<Standing> | undefined;
  try {
    const stage = await setStage(threads, order);
    const data: RowCheckpoint['data'] = { graph: network.graph, material: stage.material };
    keeper = await Keeper.open<Standing>({ settings, backend: stage.backend, data, resumed }, hooks);
    return await conclude(stage, await new Course(stage, hooks, keeper).run());
  } finally {
    keeper?.close();
    await threads.close();
  }
}
