import { InputError, messageOf, RunError } from '../../errors.js';
import { isSameFolder } from '../../files/folder.js';
import { removeDrafts } from '../../files/whole.js';
import type { BackendSource } from '../../kernels/load.js';
import { grouped } from '../../text.js';
import type { Hooks } from '../hooks.js';
import type { ReportedSettings } from '../result.js';
import { clearRunFolder } from '../run-folder.js';
import { type Checkpoint, type Snapshot, writeData, writeSnapshot } from './files.js';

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

/** Keeps a run's checkpoint up to date. */
export class Keeper<Standing> {
  readonly #base: Snapshot<unknown>;
  #dueAt = performance.now() + GAP_MILLISECONDS;

  private constructor(
    readonly folder: string,
    base: Snapshot<unknown>,
  ) {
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
    const { folder, rounds: every = resumed?.every, force = false } = checkpoint;
    if (typeof folder !== 'string' || !(every === undefined || (Number.isInteger(every) && every > 0)))
      throw new InputError(
        'checkpoint takes { folder, rounds }, where rounds is a whole number above 0, or absent.',
      );

    if (resumed && isSameFolder(resumed.folder, folder)) {
      await removeDrafts(folder);
      return new Keeper(folder, { settings, kernels, every, dataDigest: resumed.dataDigest });
    }
    await clearRunFolder(folder, force);
    const base = { settings, kernels, every, dataDigest: await writeData(folder, data) };
    await writeSnapshot(folder, { ...base, standing: resumed?.standing });
    return new Keeper(folder, base);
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
    await writeSnapshot(this.folder, { ...this.#base, standing }).catch((error) => {
      throw new RunError(
        `${messageOf(error)} The run stopped at round ${grouped(round)}. Its last checkpoint is intact, and coppice resume goes on from there.`,
        { cause: error },
      );
    });
    const end = performance.now();
    this.#dueAt = end + Math.max(GAP_MILLISECONDS, (end - start) / MOST_SHARE);
  }
}
