import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../errors.js';
import { readBundle, writeBundle } from '../files/bundle.js';
import { CHECKPOINT_DATA_FILE, CHECKPOINT_FILE, PENDING_FOLDER } from '../files/output-files.js';
import { recoverFolder } from '../files/output-folder.js';
import type {
  Checkpoint,
  CheckpointData,
  CheckpointPlace,
  CheckpointProgress,
} from '../inputs/checkpoint.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { dataFromV1, progressFromV1 } from './checkpoint-v1.js';
import { dataFromV2, progressFromV2, toSavedData, toSavedProgress } from './checkpoint-v2.js';

const FORMAT = { name: 'coppice-checkpoint', version: 2 };

export function writeData(path: string, data: CheckpointData): Promise<string> {
  return writeBundle(path, FORMAT, toSavedData(data));
}

export async function writeSnapshot(path: string, progress: CheckpointProgress): Promise<void> {
  await writeBundle(path, FORMAT, toSavedProgress(progress));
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
  const [path, dataPath] = [CHECKPOINT_FILE, CHECKPOINT_DATA_FILE].map((file) =>
    join(folder, checkpointName(file, place.isPending)),
  );
  const saved = await readBundle(path, FORMAT);
  const progress = (saved.version < 2 ? progressFromV1 : progressFromV2)(path, saved.value);
  // A run that was resumed in place may have data of an older version than its progress.
  const { value, version, digest } = await readBundle(dataPath, FORMAT);
  if (digest !== progress.dataDigest)
    throw new InputError(`${dataPath} belongs to another run. Restore it, or train again.`);
  const data = (version < 2 ? dataFromV1 : dataFromV2)(dataPath, value);
  if (!(splitsColumns(progress.settings.solver) ? (data.loaded ?? data.stream) : data.training))
    throw new InputError(`${dataPath} is damaged: its rows cannot be read. Restore it, or train again.`);
  return { ...progress, ...place, folder, data };
}
