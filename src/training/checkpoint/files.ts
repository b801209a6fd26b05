import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../errors.js';
import { readBundle, writeBundle } from '../../files/bundle.js';
import type { ReportedSettings } from '../result.js';

export const CHECKPOINT_FILE = 'checkpoint.safetensors';
/** What never changes in a run is written once, beside it. */
const DATA_FILE = 'checkpoint-data.safetensors';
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

export interface Checkpoint<Data = unknown, Standing = unknown> extends Snapshot<Standing> {
  readonly folder: string;
  readonly data: Data;
}

export function writeData(folder: string, data: unknown): Promise<string> {
  return writeBundle(join(folder, DATA_FILE), FORMAT, data);
}

export async function writeSnapshot(folder: string, snapshot: Snapshot<unknown>): Promise<void> {
  await writeBundle(join(folder, CHECKPOINT_FILE), FORMAT, snapshot);
}

export async function readCheckpoint(folder: string): Promise<Checkpoint> {
  if (!existsSync(join(folder, CHECKPOINT_FILE)))
    throw new InputError(
      `${folder} holds no checkpoint. Give the --out folder of a run that had --checkpoint.`,
    );
  const { value: snapshot } = await readBundle<Snapshot<unknown>>(join(folder, CHECKPOINT_FILE), FORMAT);
  const { value: data, digest } = await readBundle(join(folder, DATA_FILE), FORMAT);
  if (digest !== snapshot.dataDigest)
    throw new InputError(`${join(folder, DATA_FILE)} belongs to another run. Restore it, or train again.`);
  return { ...snapshot, folder, data };
}

export async function removeCheckpoint(folder: string): Promise<void> {
  for (const file of [CHECKPOINT_FILE, DATA_FILE]) await rm(join(folder, file), { force: true });
}
