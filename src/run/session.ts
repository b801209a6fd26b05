import { CutOff } from '../cluster/host-port.js';
import { Threads } from '../cluster/threads.js';
import type { Workers } from '../cluster/workers.js';
import { usableCores } from '../cores.js';
import { InputError } from '../errors.js';
import { hasAddressSpace } from '../kernels/address-space.js';
import type { EarlyThreads, Hooks } from '../options/hooks.js';
import type { PreparedColumns } from '../plan/column-job.js';
import { checkOwnModules } from '../plan/features.js';
import { agreeOnSettings } from '../plan/host-agreement.js';
import type { PreparedRows } from '../plan/row-job.js';
import type { RunPlan } from '../plan/run-plan.js';
import { closeInput } from '../plan/run-plan.js';
import { counted } from '../text.js';
import { Checkpointer } from './checkpointer.js';
import { withBestMu } from './columns/step-trials.js';
import { freeEarlierRuns } from './garbage.js';
import type { Ending, Engine, Observer } from './loop.js';
import { runLoop } from './loop.js';
import { withBestStep } from './rows/step-trials.js';

/** A set-up that ends this soon after the signal still yields a run. */
const SET_UP_GRACE_MILLISECONDS = 1000;

/**
 * Lets `work` start threads to read its data, before a plan says how many workers it needs. If the guess was right, the
 * session takes them over. Worker threads start here, in a session or in a `ThreadPool`, and nowhere else.
 */
export async function withEarlyThreads<T>(hooks: Hooks, work: (hooks: Hooks) => Promise<T>): Promise<T> {
  let threads: Threads | undefined;
  let closing: Promise<void> | undefined;
  let session: { readonly taken?: Threads } | undefined;
  const earlyThreads: EarlyThreads = {
    start(most, timeout) {
      // A file that is read in passes is still being read once the session has begun.
      if (session) return session.taken;
      const count = Math.min(most, usableCores());
      if (!hooks.startWorkers && !hooks.hosts && hasAddressSpace(count))
        threads ??= new Threads(count, timeout);
      return threads;
    },
    take(count) {
      const taken = threads?.count === count ? threads : undefined;
      if (!taken) closing ??= threads?.close();
      threads = undefined;
      session = { taken };
      return taken;
    },
  };
  return work({ ...hooks, earlyThreads }).finally(() => Promise.all([closing, threads?.close()]));
}

/** All that a run holds open: its worker threads, its checkpoint folder and its stream. */
export class Session {
  checkpointer?: Checkpointer;
  readonly #plan: RunPlan;
  readonly #hooks: Hooks;
  #workers?: Workers;
  #agreeAgain?: () => Promise<void>;

  constructor(plan: RunPlan, hooks: Hooks) {
    this.#plan = plan;
    this.#hooks = hooks;
    freeEarlierRuns();
  }

  /** Opens a session for as long as `work` takes. */
  static async hold<T>(plan: RunPlan, hooks: Hooks, work: (session: Session) => Promise<T>): Promise<T> {
    const session = new Session(plan, hooks);
    return work(session).finally(() => session.close());
  }

  /** Loads the data, refuses a job that does not fit, and returns an engine whose nodes are set up. */
  async start<Prepared extends PreparedRows | PreparedColumns, Started extends Engine<never>>(
    prepare: () => Prepared | Promise<Prepared>,
    createEngine: (workers: Workers, prepared: Prepared) => Started,
  ): Promise<Started> {
    const { settings, network, resumed } = this.#plan;
    const { hosts, logger, signal, checkpoint } = this.#hooks;
    if (checkpoint) await checkOwnModules(settings, true);
    // The threads warm up while the data loads. More than there are cores would only hold up a refusal.
    if (settings.workers <= usableCores()) this.#startWorkers();
    let prepared = await prepare();
    const { backend, memory } = prepared;
    if (memory.refusal) throw new InputError(memory.refusal);
    if (hosts) await agreeOnSettings(hosts, settings, network.graph, backend, logger);
    if (settings.step === 'auto') prepared = (await this.#withBestStep(prepared)) as Prepared;

    if (hosts) {
      const agreed = prepared.plan.settings;
      hosts.beginRun(agreed.step);
      // A newcomer whose settings differ is refused by its own check, and leaves.
      this.#agreeAgain = () =>
        agreeOnSettings(hosts, agreed, network.graph, backend).catch((error) => {
          if (!(error instanceof InputError && hosts.beginning.newcomers.length > 0)) throw error;
        });
    }

    const engine = createEngine(this.#startWorkers(), prepared);
    this.checkpointer = await Checkpointer.open(
      { settings: prepared.plan.settings, backend, data: engine.checkpointData, resumed },
      this.#hooks,
    );
    logger?.debug(`Setting up ${counted(settings.nodes, 'node')} on ${counted(settings.workers, 'worker')}.`);
    await this.#abandonable(engine, signal, () => engine.start()).catch((error) => {
      // The loop meets this again, and a host that goes on recovers from there.
      if (!(error instanceof CutOff && hosts?.settings.continues)) throw error;
    });
    return engine;
  }

  /** Sets up another network in place of the last, on the same threads. A refusal leaves the last as it was. */
  async replace<Started extends Engine<never>>(
    prepared: PreparedRows,
    createEngine: (workers: Workers, prepared: PreparedRows) => Started,
  ): Promise<Started> {
    if (prepared.memory.refusal) throw new InputError(prepared.memory.refusal);
    const engine = createEngine(this.#startWorkers(), prepared);
    await this.checkpointer?.replaceData(prepared.plan.settings, engine.checkpointData);
    await engine.start();
    return engine;
  }

  /** Runs the loop over these events, and brings the checkpoint up to date. */
  async drive<Event>(
    engine: Engine<Event>,
    events: Iterable<Event> | AsyncIterable<Event>,
    { signal, onProgress }: Hooks = this.#hooks,
  ): Promise<Ending> {
    const showProgress = (): void => {
      const progress = engine.progress();
      if (progress) onProgress?.(progress);
    };
    const observers: Observer[] = [
      { observe: showProgress },
      ...(this.checkpointer ? [this.checkpointer] : []),
    ];
    this.#hooks.logger?.debug('Running rounds.');
    const ending = await this.#abandonable(engine, signal, () => runLoop(engine, events, observers, signal));
    // Hosts that are cut off stand at different rounds, so they keep their last checkpoint.
    if (ending.status !== 'diverged' && !ending.isCutOff) await this.checkpointer?.save(engine, true);
    return ending;
  }

  /** After a `CutOff`, meets the hosts that are now there. Returns false if this host does not go on. */
  async regroup(): Promise<boolean> {
    const { hosts } = this.#hooks;
    while (await hosts?.regroup()) {
      try {
        await this.#agreeAgain?.();
        this.checkpointer?.restart();
        return true;
      } catch (error) {
        if (!(error instanceof CutOff)) throw error;
      }
    }
    return false;
  }

  async close(): Promise<void> {
    this.checkpointer?.close();
    await Promise.all([this.#workers?.close(), closeInput(this.#plan)]);
  }

  #withBestStep(prepared: PreparedRows | PreparedColumns): Promise<PreparedRows | PreparedColumns> {
    const [workers, hooks] = [this.#startWorkers(), this.#hooks];
    return 'data' in prepared
      ? withBestStep(prepared, workers, hooks, (engine, trial) => this.#try(engine, engine.events(), trial))
      : withBestMu(prepared, workers, hooks, (engine, trial) => this.#try(engine, engine.events(), trial));
  }

  /** Carries out one trial of a search for the step. No checkpoint is open yet. */
  async #try<Event>(engine: Engine<Event>, events: AsyncIterable<Event>, trial: number): Promise<Ending> {
    const { signal, onProgress } = this.#hooks;
    await this.#abandonable(engine, signal, () => engine.start());
    return this.drive(engine, events, {
      signal,
      onProgress: (progress) => onProgress?.({ ...progress, trial }),
    });
  }

  #startWorkers(): Workers {
    const { workers, timeout } = this.#plan.settings;
    const { startWorkers, earlyThreads, hosts } = this.#hooks;
    this.#workers ??= startWorkers?.() ?? earlyThreads?.take(workers) ?? new Threads(workers, timeout, hosts);
    return this.#workers;
  }

  /** A set-up or a first exchange has no barrier to stop at. Once the nodes have a model, it is worth waiting for. */
  async #abandonable<T>(
    engine: Engine<never>,
    signal: AbortSignal | undefined,
    work: () => Promise<T>,
  ): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const abandonSoon = (): void => {
      timer = setTimeout(
        () => engine.hasModel || this.#workers?.fail(signal?.reason),
        SET_UP_GRACE_MILLISECONDS,
      );
    };
    if (signal?.aborted) abandonSoon();
    signal?.addEventListener('abort', abandonSoon);
    return work().finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abandonSoon);
    });
  }
}
