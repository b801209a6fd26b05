import * as z from 'zod/mini';
import { Threads } from '../../cluster/threads.js';
import type { Source } from '../../data/source.js';
import { InputError } from '../../errors.js';
import { Model } from '../../model/model.js';
import type { Timeline } from '../../results/timeline.js';
import { preludeOf, timelineOf } from '../../results/timeline.js';
import { splitsColumns } from '../../solvers/catalogue.js';
import { type Hooks, type Logger, withoutHooks } from '../hooks.js';
import { parseOptions } from '../option-kinds.js';
import { EDIT_OPTIONS, OPTION_GROUPS, type OwnDataOptions } from '../options.js';
import { checkTraining, orderRows } from '../own-rows.js';
import { betaIn, type Run } from '../run.js';
import { type Stage, setStage } from '../stage.js';
import type { TrainOptions } from '../train.js';
import { verdict } from '../verdict.js';
import { checkEditable, EditableNetwork } from './editable.js';
import { removalsOf } from './matching.js';
import { checkNode, type NewRows, readNewRows } from './new-rows.js';

const editOptions = z.strictObject({ restart: EDIT_OPTIONS.restart });
const runOptions = z.strictObject({ rounds: OPTION_GROUPS.Solver.rounds, tol: OPTION_GROUPS.Solver.tol });

type EditOptions = z.input<typeof editOptions>;

/** Sets up the nodes on their first rows, and keeps the threads. It holds out no rows unless it is told to. */
export async function openNetwork(
  data: Source | readonly Source[],
  options: TrainOptions = {},
): Promise<LiveNetwork> {
  const { sources, given } = checkTraining(data, options);
  if (given.online || splitsColumns(given.solver))
    throw new InputError('A live network cannot take online, dfog or sgd. Call train for those.');
  const first = await orderRows(sources, { testFraction: 0, ...given }, options);
  // The files are only where its rows began, so no command can repeat its runs.
  const order = { ...first, settings: { ...first.settings, files: undefined } };
  checkEditable(order.settings, options, 'A live network');
  const threads = new Threads(order.settings.workers, order.settings.timeout);
  try {
    const stage = await setStage(threads, order, true);
    return new LiveNetwork(stage, await EditableNetwork.open(stage, options.signal), given, options.logger);
  } catch (error) {
    await threads.close();
    throw error;
  }
}

/** A network whose rows can change. Calls take effect in the order in which they were made. */
export class LiveNetwork {
  readonly #stage: Stage;
  readonly #network: EditableNetwork;
  readonly #given: OwnDataOptions;
  readonly #logger?: Logger;
  #queue: Promise<unknown> = Promise.resolve();
  #closing?: Promise<void>;
  /** Of the last run, and whether rows have changed since. */
  #timeline?: Timeline;
  #isUpdated = false;

  /** @internal */
  constructor(stage: Stage, network: EditableNetwork, given: OwnDataOptions, logger?: Logger) {
    this.#stage = stage;
    this.#network = network;
    this.#given = given;
    this.#logger = logger;
  }

  get nodes(): number {
    return this.#network.store.nodes;
  }

  add(node: number, rows: Source, options: EditOptions = {}): Promise<void> {
    return this.#inTurn(async () => {
      const { restart } = parseOptions(editOptions, options);
      checkNode(node, this.nodes);
      await this.#network.change([{ node, added: await this.#read(rows) }], restart);
      this.#isUpdated = true;
    });
  }

  /** Finds the rows by their values. If the node lacks one of them, nothing changes. */
  remove(node: number, rows: Source, options: EditOptions = {}): Promise<void> {
    return this.#inTurn(async () => {
      const { restart } = parseOptions(editOptions, options);
      checkNode(node, this.nodes);
      await this.#network.change(removalsOf(this.#network.store, await this.#read(rows), node), restart);
      this.#isUpdated = true;
    });
  }

  /** Runs more rounds, until the nodes converge or `rounds` more have passed. The run counts only these. */
  run(options: z.input<typeof runOptions> & Pick<Hooks, 'onProgress' | 'signal'> = {}): Promise<Run> {
    return this.#inTurn(async () => {
      const { settings, network } = this.#stage.order;
      const { rounds = settings.rounds, tol = settings.tol } = parseOptions(
        runOptions,
        withoutHooks(options),
      );
      const startedAt = performance.now();
      await this.#network.beginRun();
      const ending = await this.#network.learn({ rounds, tol }, options);
      const message = verdict(ending, { ...settings, tol }, network);
      const milestones = { startedAt, loadedAt: startedAt, setUpAt: startedAt };
      const prelude = this.#timeline && preludeOf(this.#timeline, this.#isUpdated);
      const run = await this.#network.conclude({ ...ending, message, milestones, prelude }, { rounds, tol });
      [this.#timeline, this.#isUpdated] = [timelineOf(run.record), false];
      return run;
    });
  }

  /** A node's model as it stands. */
  model(node = 0): Promise<Model> {
    return this.#inTurn(async () => {
      checkNode(node, this.nodes);
      const { job, shape } = this.#stage.plan;
      return new Model(
        job.architecture,
        betaIn(await this.#network.betas(), node, shape.outputs, shape.hidden),
      );
    });
  }

  /** Ends the threads, once the calls already made are done. */
  close(): Promise<void> {
    this.#closing ??= this.#inTurn(() => this.#stage.threads.close());
    return this.#closing;
  }

  #read(rows: Source): Promise<NewRows> {
    const { missing, decimal, header } = this.#given;
    return readNewRows(this.#stage.material.architecture, rows, { missing, decimal, header }, (text) =>
      this.#logger?.info(text),
    );
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing) return Promise.reject(new InputError('This network is closed. Open another.'));
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}
