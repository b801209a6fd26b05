import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../errors.js';
import { readBundle, writeBundle } from '../files/bundle.js';
import { CHECKPOINT_DATA_FILE, CHECKPOINT_FILE, PENDING_FOLDER } from '../files/output-files.js';
import { recoverFolder } from '../files/output-folder.js';
import type { Checkpoint, CheckpointHeader, CheckpointPlace } from '../inputs/checkpoint.js';
import type { DataV1, ProgressV1 } from './checkpoint-v1.js';
import { dataFromV1, progressFromV1 } from './checkpoint-v1.js';

const FORMAT = { name: 'coppice-checkpoint', version: 2 };

/** What is written again and again. */
export type SavedProgress = CheckpointHeader & Pick<Checkpoint, 'snapshot' | 'hasEnded'>;

export function writeData(path: string, data: unknown): Promise<string> {
  return writeBundle(path, FORMAT, data);
}

export async function writeSnapshot(path: string, progress: SavedProgress): Promise<void> {
  await writeBundle(path, FORMAT, progress);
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
  // A run that was resumed in place has a newer snapshot than its data.
  const saved = await readBundle<SavedProgress & ProgressV1>(pathOf(CHECKPOINT_FILE), FORMAT);
  const data = await readBundle<DataV1>(pathOf(CHECKPOINT_DATA_FILE), FORMAT);
  if (data.digest !== saved.value.dataDigest)
    throw new InputError(
      `${pathOf(CHECKPOINT_DATA_FILE)} belongs to another run. Restore it, or train again.`,
    );
  return {
    ...(saved.version < 2 ? progressFromV1(saved.value) : saved.value),
    ...place,
    folder,
    data: data.version < 2 ? dataFromV1(data.value) : data.value,
  };
}
