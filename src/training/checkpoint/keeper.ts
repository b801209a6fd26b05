import { join } from 'node:path';
import { InputError, messageOf, RunError } from '../../errors.js';
import { CHECKPOINT_DATA_FILE, CHECKPOINT_FILE, isSameFile } from '../../files/output-files.js';
import { inputsOf, OutputFolder } from '../../files/output-folder.js';
import type { BackendSource } from '../../kernels/load.js';
import { grouped } from '../../text.js';
import type { Hooks } from '../hooks.js';
import type { ReportedSettings } from '../result.js';
import {
  type Checkpoint,
  checkpointName,
  findCheckpoint,
  type Snapshot,
  writeData,
  writeSnapshot,
} from './files.js';

const GAP_MILLISECONDS = 10_000;
/** Large checkpoints come further apart, so that they take no more than this share of the time. */
const MOST_SHARE = 0.1;

interface Subject {
  readonly settings: ReportedSettings;
  readonly backend: BackendSource;
  /** All that the run reads, so that it can go on without its files. */
  readonly data: unknown;
  readonly resumed?: Checkpoint;
}

/** Keeps a run's checkpoint up to date. No one else can write to its folder until `close`. */
export class Keeper<Standing> {
  readonly #folder: string;
  readonly #base: Snapshot<unknown>;
  #dueAt = performance.now() + GAP_MILLISECONDS;

  private constructor(
    folder: string,
    base: Snapshot<unknown>,
    readonly close: () => void,
  ) {
    this.#folder = folder;
    this.#base = base;
  }

  /** Writes a first checkpoint, if the hooks ask for any. */
  static async open<Standing>(
    { settings, backend, data, resumed }: Subject,
    { checkpoint, logger }: Hooks,
  ): Promise<Keeper<Standing> | undefined> {
    const kernels = [backend.name, backend.instructionSet ?? []].flat().join(' ');
    if (resumed && resumed.kernels !== kernels)
      logger?.warn(
        `This run began on ${resumed.kernels} kernels and goes on with ${kernels}, so its last bits may differ.`,
      );
    if (!checkpoint) return undefined;
    const { folder, rounds: every = resumed?.every, force = false, claimed } = checkpoint;
    if (typeof folder !== 'string' || !(every === undefined || (Number.isInteger(every) && every > 0)))
      throw new InputError(
        'checkpoint takes { folder, rounds }, where rounds is a whole number above 0, or absent.',
      );

    const isInPlace = resumed !== undefined && isSameFile(resumed.folder, folder);
    const claim = { kind: 'checkpoint', force: force || isInPlace, inputs: inputsOf(settings) } as const;
    const output = claimed ?? (await OutputFolder.claim(folder, claim));
    const close = (): void => (claimed ? undefined : output.release());
    try {
      if (isInPlace && findCheckpoint(folder)?.stamp !== resumed.stamp)
        throw new InputError(`Another Coppice has just written to ${folder}. Resume it again.`);
      const base = { settings, kernels, every };
      const dataDigest = isInPlace
        ? resumed.dataDigest
        : await writeFirst(output, data, { ...base, standing: resumed?.standing });
      return new Keeper(folder, { ...base, dataDigest }, close);
    } catch (error) {
      close();
      throw error;
    }
  }

  /** Of the last checkpoint. With it, `Run.save` knows the run's own from another's. */
  get stamp(): string | undefined {
    return findCheckpoint(this.#folder)?.stamp;
  }

  /** The first round after this one at which the workers must pause for it. */
  nextPause(round: number): number {
    const { every } = this.#base;
    return every ? (Math.floor(round / every) + 1) * every : Infinity;
  }

  isDue(round: number): boolean {
    const { every } = this.#base;
    return every ? round > 0 && round % every === 0 : performance.now() > this.#dueAt;
  }

  async save(round: number, standing: Standing): Promise<void> {
    const start = performance.now();
    const name = checkpointName(CHECKPOINT_FILE, findCheckpoint(this.#folder)?.isPending ?? false);
    await writeSnapshot(join(this.#folder, name), { ...this.#base, standing }).catch((error) => {
      throw new RunError(
        `${messageOf(error)} The run stopped at round ${grouped(round)}. Its last checkpoint is intact, and coppice resume goes on from there.`,
        { cause: error },
      );
    });
    const end = performance.now();
    this.#dueAt = end + Math.max(GAP_MILLISECONDS, (end - start) / MOST_SHARE);
  }
}

/** An old run in the folder stays whole, with its own checkpoint, until the new run is saved. Returns the data's digest. */
async function writeFirst(
  folder: OutputFolder,
  data: unknown,
  snapshot: Omit<Snapshot<unknown>, 'dataDigest'>,
): Promise<string> {
  const keep = folder.outputs();
  const isPending = keep.length > 0;
  let dataDigest = '';
  await folder.replace(
    {
      [checkpointName(CHECKPOINT_DATA_FILE, isPending)]: async (path) => {
        dataDigest = await writeData(path, data);
      },
      [checkpointName(CHECKPOINT_FILE, isPending)]: (path) =>
        writeSnapshot(path, { ...snapshot, dataDigest }),
    },
    { keep },
  );
  return dataDigest;
}
