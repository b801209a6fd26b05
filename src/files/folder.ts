import { accessSync, constants, existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../errors.js';
import { causeOf } from './failures.js';

export function isSameFolder(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && realpathSync(a) === realpathSync(b);
}

/** Refuses a folder that cannot be written, or in which `marker` shows an earlier run. Call it before the work. */
export function checkFolder(folder: string, marker: string, force: boolean): void {
  if (!force && existsSync(join(folder, marker))) {
    throw new InputError(
      `${folder} already holds a run. Choose another --out, or add --force to replace it.`,
    );
  }
  let existing = resolve(folder);
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    accessSync(`${existing}/`, constants.W_OK);
  } catch (error) {
    throw new InputError(`Cannot write to ${folder}: ${causeOf(error)}.`);
  }
}
