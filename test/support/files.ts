import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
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

/** Every file under a folder, by its name there. */
export function contentsOf(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) =>
    statSync(join(folder, name)).isFile(),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'latin1')]));
}

/** Its path, if it is installed. Debian puts servers in /usr/sbin. */
export const programNamed = (name) =>
  [...process.env.PATH.split(delimiter), '/usr/sbin'].map((folder) => join(folder, name)).find(existsSync);

export const dataPath = (...parts) => resolve(join(process.env.COPPICE_DATA ?? '', ...parts));

/** For `test.skipIf`: true unless COPPICE_DATA holds the named data set. */
export const lacksData = (name) => !process.env.COPPICE_DATA || !existsSync(dataPath(name));

export const lacksFashion = lacksData('fashion') && !existsSync('/usr/share/datasets/fashion-mnist');
