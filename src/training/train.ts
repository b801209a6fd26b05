import type * as z from 'zod/mini';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { orderColumns } from './columns/order.js';
import type { Hooks } from './hooks.js';
import { orderOnline } from './live/online.js';
import type { ownDataOptions } from './options.js';
import type { Order } from './order.js';
import { checkTraining, orderRows } from './own-rows.js';
import { orderOf } from './pipeline.js';
import type { Run } from './run.js';

export type TrainOptions = z.input<typeof ownDataOptions> & Hooks;

/** Trains on one source, split across the nodes, or on several, which are one node each. */
export async function train(data: Source | readonly Source[], options: TrainOptions = {}): Promise<Run> {
  return (await orderTrain(data, options)).run(options);
}

export async function orderTrain(data: Source | readonly Source[], options: TrainOptions): Promise<Order> {
  const { sources, given } = checkTraining(data, options);
  if (splitsColumns(given.solver)) return orderColumns(sources, given, options);
  if (given.online) return orderOnline(sources, given, options);
  if (given.chunk || given.window)
    throw new InputError('--chunk and --window are for --online. Add it, or leave them out.');
  return orderOf(await orderRows(sources, given, options));
}
