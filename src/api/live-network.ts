import * as z from 'zod/mini';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { readCheckpoint } from '../formats/checkpoint-file.js';
import type { RowCheckpoint } from '../inputs/checkpoint.js';
import type { NewRows } from '../inputs/new-rows.js';
import { checkNode, readNewRows } from '../inputs/new-rows.js';
import { removalsOf } from '../inputs/removals.js';
import type { RowEdit, RowStore } from '../inputs/row-store.js';
import { withTemperature } from '../model/probabilities.js';
import type { Hooks } from '../options/hooks.js';
import { withoutHooks } from '../options/hooks.js';
import { parseOptions } from '../options/kinds.js';
import { EDIT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { checkFeatures } from '../plan/features.js';
import { prepareRows } from '../plan/row-job.js';
import { planRows } from '../plan/rows.js';
import type { RowPlan } from '../plan/run-plan.js';
import { checkTraining } from '../plan/train.js';
import { shapeOf } from '../plan/workload.js';
import { Model } from '../prediction/model.js';
import { betaIn } from '../results/betas.js';
import type { Timeline } from '../results/timeline.js';
import { preludeOf, timelineOf } from '../results/timeline.js';
import { concludeRows } from '../run/rows/conclusion.js';
import { LiveEngine } from '../run/rows/live.js';
import { temperatureFor } from '../run/rows/temperature.js';
import { Session } from '../run/session.js';
import type { ResumeOptions } from './resume.js';
import { parseResumeOptions, refuseHost, savedRowPlan, settingsAfter } from './resume.js';
import { Run } from './run.js';
import type { TrainOptions } from './train.js';

const editOptions = z.strictObject({ restart: EDIT_OPTIONS.restart });
const runOptions = z.strictObject({ rounds: OPTION_GROUPS.Solver.rounds, tol: OPTION_GROUPS.Solver.tol });

type EditOptions = z.input<typeof editOptions>;

/** Sets up the nodes on their first rows, and keeps the threads. It holds out no rows unless it is told to. */
export async function openNetwork(
  data: Source | readonly Source[],
  options: TrainOptions = {},
): Promise<LiveNetwork> {
  const { sources, given } = await checkTraining(data, options, true);
  const plan = await planRows(sources, { testFraction: 0, ...given }, options, { isLive: true });
  return open(plan, options);
}

/** Opens a live network from a checkpoint, which it keeps up to date unless `checkpoint` names another folder. */
export async function resumeNetwork(
  folder: string,
  options: Omit<ResumeOptions, 'data'> = {},
): Promise<LiveNetwork> {
  const given = parseResumeOptions(options);
  const checkpoint = (await readCheckpoint(folder)) as RowCheckpoint;
  refuseHost(checkpoint, 'a live network');
  const settings = { ...(await settingsAfter(checkpoint, given, options)), online: undefined };
  checkFeatures({ solver: settings.solver }, { isLive: true });
  // A solver whose rows can change keeps other state than one whose rows are fixed, so it goes on from its weights.
  const snapshot = checkpoint.snapshot && { ...checkpoint.snapshot, parts: [], choosesC: false };
  const plan = { ...savedRowPlan(checkpoint, settings), resumed: { ...checkpoint, snapshot } };
  return open(plan, { ...options, checkpoint: options.checkpoint ?? { folder } });
}

async function open(first: RowPlan, hooks: Hooks): Promise<LiveNetwork> {
  // The files are only where its rows began, so no command can repeat its runs.
  const plan = { ...first, settings: { ...first.settings, files: undefined }, isLive: true };
  const session = new Session(plan, hooks);
  try {
    const engine = await session.start(
      () => prepareRows(plan),
      (workers, prepared) => new LiveEngine(workers, prepared, hooks),
    );
    return new LiveNetwork(session, engine);
  } catch (error) {
    await session.close();
    throw error;
  }
}

/** A network whose rows can change. Calls take effect in the order in which they were made. */
export class LiveNetwork {
  readonly #session: Session;
  readonly #engine: LiveEngine;
  readonly #store: RowStore;
  #queue: Promise<unknown> = Promise.resolve();
  #closing?: Promise<void>;
  /** Of the last run. */
  #timeline?: Timeline;
  /** Whether rows have changed since the last run. */
  #isUpdated = false;

  /** @internal */
  constructor(session: Session, engine: LiveEngine) {
    this.#session = session;
    this.#engine = engine;
    this.#store = engine.store as RowStore;
  }

  get nodes(): number {
    return this.#store.nodes;
  }

  add(node: number, rows: Source, options: EditOptions = {}): Promise<void> {
    return this.#edit(node, rows, options, (added) => [{ node, added }]);
  }

  /** Finds the rows by their values. If the node lacks one of them, nothing changes. */
  remove(node: number, rows: Source, options: EditOptions = {}): Promise<void> {
    return this.#edit(node, rows, options, (removed) => removalsOf(this.#store, removed, node));
  }

  /** Runs more rounds, until the nodes converge or `rounds` more have passed. The run counts only these. */
  run(options: z.input<typeof runOptions> & Pick<Hooks, 'onProgress' | 'signal'> = {}): Promise<Run> {
    return this.#inTurn(async () => {
      const engine = this.#engine;
      const { settings } = engine.prepared.plan;
      const { rounds = settings.rounds, tol = settings.tol } = parseOptions(
        runOptions,
        withoutHooks(options),
      );
      await engine.beginRun({ rounds, tol });
      const ending = await this.#session.drive(engine, engine.events(), options);
      const record = await concludeRows(
        engine,
        ending,
        this.#timeline && preludeOf(this.#timeline, this.#isUpdated),
      );
      [this.#timeline, this.#isUpdated] = [timelineOf(record), false];
      return new Run({ ...record, checkpointStamp: this.#session.checkpointer?.stamp });
    });
  }

  /** A node's model as it stands. */
  model(node = 0): Promise<Model> {
    return this.#inTurn(async () => {
      checkNode(node, this.nodes);
      const { prepared, jobs, present } = this.#engine;
      if (!present.includes(node))
        throw new InputError(`Node ${node} is not in the network now, so it has no model.`);
      const { outputs, hidden } = shapeOf(prepared.job);
      const beta = (await jobs.betas()).of(node);
      const temperature = await temperatureFor(this.#engine, beta);
      return new Model(
        withTemperature(prepared.job.architecture, temperature),
        betaIn(beta, 0, outputs, hidden),
      );
    });
  }

  /** Ends the threads, once the calls already made are done. */
  close(): Promise<void> {
    this.#closing ??= this.#inTurn(async () => {
      try {
        if (this.#isUpdated) await this.#session.checkpointer?.save(this.#engine, true);
      } finally {
        await this.#session.close();
      }
    });
    return this.#closing;
  }

  #edit(
    node: number,
    source: Source,
    options: EditOptions,
    editsOf: (rows: NewRows) => RowEdit[],
  ): Promise<void> {
    return this.#inTurn(async () => {
      const { restart } = parseOptions(editOptions, options);
      checkNode(node, this.nodes);
      const { prepared, hooks } = this.#engine;
      const rows = await readNewRows(prepared.job.architecture, source, {}, (text) =>
        hooks.logger?.info(text),
      );
      await this.#engine.apply({ kind: 'rows', edits: editsOf(rows), restart });
      this.#isUpdated = true;
      await this.#session.checkpointer?.observe(this.#engine);
    });
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing) return Promise.reject(new InputError('This network is closed. Open another.'));
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}
