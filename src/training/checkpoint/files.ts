import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../errors.js';
import { readBundle, writeBundle } from '../../files/bundle.js';
import { CHECKPOINT_DATA_FILE, CHECKPOINT_FILE, PENDING_FOLDER } from '../../files/output-files.js';
import { recoverFolder } from '../../files/output-folder.js';
import type { ReportedSettings } from '../result.js';

const FORMAT = { name: 'coppice-checkpoint', version: 1 };

/** What is written again and again. */
export interface Snapshot<Standing> {
  readonly settings: ReportedSettings;
  /** Absent before the first round. */
  readonly standing?: Standing;
  /** The back end and its instruction set, on which the bits depend. */
  readonly kernels: string;
  /** Rounds between checkpoints, if they are not by the clock. */
  readonly every?: number;
  readonly dataDigest: string;
}

/** Where a folder's checkpoint is. */
export interface CheckpointPlace {
  /** Whether it is of a new run, which has yet to replace the old run in the folder. */
  readonly isPending: boolean;
  /** Changes whenever the checkpoint is written. */
  readonly stamp: string;
}

export interface Checkpoint<Data = unknown, Standing = unknown> extends Snapshot<Standing>, CheckpointPlace {
  readonly folder: string;
  /** What never changes in a run, and so is written once, in a file of its own. */
  readonly data: Data;
}

export function writeData(path: string, data: unknown): Promise<string> {
  return writeBundle(path, FORMAT, data);
}

export async function writeSnapshot(path: string, snapshot: Snapshot<unknown>): Promise<void> {
  await writeBundle(path, FORMAT, snapshot);
}

/** The name in its folder of one of a checkpoint's files. */
export function checkpointName(file: string, isPending: boolean): string {
  return isPending ? `${PENDING_FOLDER}/${file}` : file;
}

/** The folder's newest checkpoint, unless `isPending` picks one of the two that it may have. */
export function findCheckpoint(
  folder: string,
  isPending = existsSync(join(folder, checkpointName(CHECKPOINT_FILE, true))),
): CheckpointPlace | undefined {
  const path = join(folder, checkpointName(CHECKPOINT_FILE, isPending));
  if (!existsSync(path)) return undefined;
  const { dev, ino, mtimeNs } = statSync(path, { bigint: true });
  return { isPending, stamp: `${dev} ${ino} ${mtimeNs}` };
}

export async function readCheckpoint(folder: string, isPending?: boolean): Promise<Checkpoint> {
  await recoverFolder(folder);
  const place = findCheckpoint(folder, isPending);
  if (!place)
    throw new InputError(
      `${folder} holds no checkpoint. Give the --out folder of a run that had --checkpoint.`,
    );
  const pathOf = (file: string): string => join(folder, checkpointName(file, place.isPending));
  const { value: snapshot } = await readBundle<Snapshot<unknown>>(pathOf(CHECKPOINT_FILE), FORMAT);
  const { value: data, digest } = await readBundle(pathOf(CHECKPOINT_DATA_FILE), FORMAT);
  if (digest !== snapshot.dataDigest)
    throw new InputError(
      `${pathOf(CHECKPOINT_DATA_FILE)} belongs to another run. Restore it, or train again.`,
    );
  return { ...snapshot, ...place, folder, data };
}
