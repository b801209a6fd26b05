import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'coppice-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function scratchFile(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export const dataPath = (...parts) => resolve(join(process.env.COPPICE_DATA ?? '', ...parts));

/** For `test.skipIf`: true unless COPPICE_DATA holds the named data set. */
export const lacksData = (name) => !process.env.COPPICE_DATA || !existsSync(dataPath(name));

export const lacksFashion = lacksData('fashion') && !existsSync('/usr/share/datasets/fashion-mnist');
