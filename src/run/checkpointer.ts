import { join } from 'node:path';
import { InputError, messageOf, RunError } from '../errors.js';
import { CHECKPOINT_DATA_FILE, CHECKPOINT_FILE, isSameFile } from '../files/output-files.js';
import { inputsOf, OutputFolder } from '../files/output-folder.js';
import { checkpointName, findCheckpoint, writeData, writeSnapshot } from '../formats/checkpoint-file.js';
import type { Hosts } from '../hosts/hosts.js';
import type {
  Checkpoint,
  CheckpointData,
  CheckpointHeader,
  CheckpointProgress,
  SavedHost,
} from '../inputs/checkpoint.js';
import type { BackendSource } from '../kernels/load.js';
import type { Hooks } from '../options/hooks.js';
import type { ReportedSettings } from '../results/result.js';
import { grouped } from '../text.js';
import { HostCheckpoints } from './host-checkpoints.js';
import type { Engine, Observer } from './loop.js';

const GAP_MILLISECONDS = 10_000;
/** Large checkpoints come further apart, so that they take no more than this share of the time. */
const MOST_SHARE = 0.1;

interface CheckpointedRun {
  readonly settings: ReportedSettings;
  readonly backend: BackendSource;
  /** All that the run reads, so that it can go on without its files. */
  readonly data: CheckpointData;
  readonly resumed?: Checkpoint;
}

/** Keeps a run's checkpoint up to date. No one else can write to its folder until `close`. */
export class Checkpointer implements Observer {
  readonly #folder: string;
  readonly #output: OutputFolder;
  #header: CheckpointHeader;
  readonly #hosts?: HostCheckpoints;
  #dueAt = performance.now() + GAP_MILLISECONDS;
  #dueRound?: number;

  private constructor(
    output: OutputFolder,
    header: CheckpointHeader,
    readonly close: () => void,
    hosts?: HostCheckpoints,
  ) {
    this.#hosts = hosts;
    this.#output = output;
    this.#folder = output.path;
    this.#header = header;
  }

  /** Writes a first checkpoint, if the hooks ask for any. */
  static async open(
    { settings, backend, data, resumed }: CheckpointedRun,
    { checkpoint, logger, hosts }: Hooks,
  ): Promise<Checkpointer | undefined> {
    const kernels = [backend.name, backend.instructionSet ?? []].flat().join(' ');
    if (resumed && resumed.kernels !== kernels)
      logger?.warn(
        `This run began on ${resumed.kernels} kernels and goes on with ${kernels}, so its last bits may differ.`,
      );
    if (!checkpoint) return undefined;
    const { folder, rounds: every = resumed?.every, force = false, claimed } = checkpoint;

    const isInPlace = resumed !== undefined && isSameFile(resumed.folder, folder);
    const claim = { kind: 'checkpoint', force: force || isInPlace, inputs: inputsOf(settings) } as const;
    const output = claimed ?? (await OutputFolder.claim(folder, claim));
    const close = (): void => (claimed ? undefined : output.release());
    try {
      if (isInPlace && findCheckpoint(folder)?.stamp !== resumed.stamp)
        throw new InputError(`Another Coppice has just written to ${folder}. Resume it again.`);
      const host = hosts && savedHostOf(hosts, checkpoint.command ?? resumed?.host?.command);
      const header = { settings, directory: process.cwd(), kernels, every, host };
      const dataDigest = isInPlace
        ? resumed.dataDigest
        : await writeFirst(output, data, {
            ...header,
            snapshot: resumed?.snapshot,
            snapshotId: resumed?.snapshotId,
          });
      return new Checkpointer(
        output,
        { ...header, dataDigest },
        close,
        hosts && new HostCheckpoints(hosts, resumed),
      );
    } catch (error) {
      close();
      throw error;
    }
  }

  /** Of the last checkpoint. With it, `Run.save` knows the run's own from another's. */
  get stamp(): string | undefined {
    return findCheckpoint(this.#folder)?.stamp;
  }

  /** Begins the checkpoint again, for a live network that has other sites or test rows. Nothing is left of the old rows. */
  async replaceData(settings: ReportedSettings, data: CheckpointData): Promise<void> {
    const header = { ...this.#header, settings };
    const dataDigest = await writeFirst(this.#output, data, header, findCheckpoint(this.#folder)?.isPending);
    this.#header = { ...header, dataDigest };
    this.#dueRound = undefined;
  }

  /** Hosts that have just come together must plan their next checkpoint afresh, to plan the same one. */
  restart(): void {
    this.#dueRound = undefined;
    this.#hosts?.restart();
  }

  nextPause(round: number): number {
    const { every } = this.#header;
    if (this.#hosts && !every) return this.#hosts.nextMeeting(round);
    const next = every ? (Math.floor(round / every) + 1) * every : Infinity;
    this.#dueRound ??= next;
    return next;
  }

  async observe(engine: Engine<never>): Promise<void> {
    const isDue = this.#header.every
      ? engine.round >= (this.#dueRound ?? Infinity)
      : ((await this.#hosts?.isDue(engine.round, this.#dueAt)) ?? performance.now() > this.#dueAt);
    if (isDue && engine.status !== 'diverged') await this.save(engine, false);
  }

  async save(engine: Engine<never>, hasEnded: boolean): Promise<void> {
    const start = performance.now();
    const snapshot = await engine.snapshot();
    if (!snapshot) return;
    const kept = (await this.#hosts?.keep(snapshot)) ?? { snapshot };
    const name = checkpointName(CHECKPOINT_FILE, findCheckpoint(this.#folder)?.isPending ?? false);
    await writeSnapshot(join(this.#folder, name), { ...this.#header, ...kept, hasEnded }).catch((error) => {
      throw new RunError(
        `${messageOf(error)} The run stopped at round ${grouped(engine.round)}. Its last checkpoint is intact, and coppice resume goes on from there.`,
        { cause: error },
      );
    });
    const end = performance.now();
    this.#dueAt = end + Math.max(GAP_MILLISECONDS, (end - start) / MOST_SHARE);
    this.#dueRound = undefined;
  }
}

function savedHostOf({ settings, beginning }: Hosts, command?: string): SavedHost {
  const { name, index, of, wait, continues = false } = settings;
  return { name, index, of, wait, continues, run: beginning.run, command };
}

/** An old run in the folder stays whole, with its own checkpoint, until the new run is saved. Returns the data's digest. */
async function writeFirst(
  folder: OutputFolder,
  data: CheckpointData,
  progress: Omit<CheckpointProgress, 'dataDigest'>,
  isPending = folder.outputs().length > 0,
): Promise<string> {
  const keep = folder.outputs();
  let dataDigest = '';
  await folder.replace(
    {
      [checkpointName(CHECKPOINT_DATA_FILE, isPending)]: async (path) => {
        dataDigest = await writeData(path, data);
      },
      [checkpointName(CHECKPOINT_FILE, isPending)]: (path) =>
        writeSnapshot(path, { ...progress, dataDigest }),
    },
    { keep },
  );
  return dataDigest;
}
