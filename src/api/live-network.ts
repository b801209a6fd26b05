import * as z from 'zod/mini';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { readCheckpoint } from '../formats/checkpoint-file.js';
import type { RowCheckpoint } from '../inputs/checkpoint.js';
import type { NewRows } from '../inputs/new-rows.js';
import { checkNode, readNewRows } from '../inputs/new-rows.js';
import { removalsOf } from '../inputs/removals.js';
import type { RowStore } from '../inputs/row-store.js';
import { withTemperature } from '../model/probabilities.js';
import type { Hooks } from '../options/hooks.js';
import { withoutHooks } from '../options/hooks.js';
import { parseOptions } from '../options/kinds.js';
import { EDIT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { type Change, checkSite, planChange } from '../plan/changes.js';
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
const dropOptions = z.strictObject({ topology: OPTION_GROUPS.Network.topology });
const joinOptions = z.extend(dropOptions, editOptions.shape);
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
  checkFeatures({ solver: settings.solver, mask: settings.mask }, { isLive: true });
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

/** A network whose rows and sites can change. Calls take effect in the order in which they were made. */
export class LiveNetwork {
  readonly #session: Session;
  #engine: LiveEngine;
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
  }

  /** Those that have been dropped count too, since they keep their numbers. */
  get nodes(): number {
    return this.#engine.prepared.plan.settings.nodes;
  }

  add(node: number, rows: Source, options: EditOptions = {}): Promise<void> {
    return this.#inTurn(async () => {
      const { restart } = parseOptions(editOptions, options);
      checkSite(node, this.#engine.prepared.data);
      await this.#change({ edits: [{ node, added: await this.#read(rows, 'add') }], restart });
    });
  }

  /** Finds the rows by their values, held out or not. If the node lacks one of them, nothing changes. */
  remove(node: number, rows: Source, options: EditOptions = {}): Promise<void> {
    return this.#inTurn(async () => {
      const { restart } = parseOptions(editOptions, options);
      const { data } = this.#engine.prepared;
      checkSite(node, data);
      const holdings = { store: this.#engine.store as RowStore, test: data.dataset.test, sites: data.sites };
      await this.#change({ ...removalsOf(holdings, await this.#read(rows, 'remove'), node), restart });
    });
  }

  /** A site joins with these rows. Returns its node, which takes the next number. */
  addNode(rows: Source, options: z.input<typeof joinOptions> = {}): Promise<number> {
    return this.#inTurn(async () => {
      const given = parseOptions(joinOptions, options);
      const name = typeof rows === 'string' ? rows : '';
      await this.#change({ ...given, addNode: { rows: await this.#read(rows, 'add'), name } });
      return this.nodes - 1;
    });
  }

  /** A site leaves for good, with all its rows. The other nodes keep their numbers, and start afresh. */
  dropNode(node: number, options: z.input<typeof dropOptions> = {}): Promise<void> {
    return this.#inTurn(async () => {
      const given = parseOptions(dropOptions, options);
      checkNode(node, this.nodes);
      await this.#change({ ...given, dropNode: node });
      this.#timeline = undefined;
    });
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

  #read(source: Source, purpose: 'add' | 'remove'): Promise<NewRows> {
    const { prepared, hooks } = this.#engine;
    return readNewRows(prepared.job.architecture, source, {}, (text) => hooks.logger?.info(text), purpose);
  }

  /** The workers can take edits as they stand. Other sites or test rows need a new plan, as an update has. */
  async #change(change: Change): Promise<void> {
    const { edits, testRows = [], restart } = change;
    const { hooks } = this.#engine;
    if (edits && testRows.length === 0) await this.#engine.apply({ kind: 'rows', edits, restart });
    else {
      const plan = await planChange(await this.#engine.standing(), change, hooks.logger);
      this.#engine = await this.#session.replace(
        await prepareRows(plan),
        (workers, prepared) => new LiveEngine(workers, prepared, hooks),
      );
    }
    this.#isUpdated = true;
    await this.#session.checkpointer?.observe(this.#engine);
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing) return Promise.reject(new InputError('This network is closed. Open another.'));
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}
