import { statSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { InputError, messageOf, RunError } from '../errors.js';
import { writeAtomically } from '../files/atomic-write.js';
import { causeOf } from '../files/failures.js';
import { byteSize, counted } from '../text.js';
import type { NamedFile, NamedSet } from './catalogue.js';
import type { DownloadOptions } from './download.js';

export interface LocateOptions extends DownloadOptions {
  /** A folder with one subfolder for each data set. */
  readonly dataDir?: string;
  readonly onNotice?: (text: string) => void;
}

/**
 * The path of each of the set's files, in order: in the data folder, the user's cache or a system
 * package, or else downloaded into the cache.
 */
export async function locateFiles(set: NamedSet, options: LocateOptions): Promise<string[]> {
  options.signal?.throwIfAborted();
  const cache = join(cacheRoot(), set.name);
  const folders = [cache];
  if (options.dataDir) folders.unshift(join(options.dataDir, set.name));
  if (set.systemFolder) folders.push(set.systemFolder);

  const found = set.files.map((file) => findIn(folders, file));
  const missing = set.files.filter((_, i) => !found[i]);
  if (missing.length > 0) {
    const { left, failures } = await fillCache(cache, missing, mirrorsOf(set), options);
    if (left.length > 0) {
      throw new InputError(
        `The ${set.name} data is not on this machine and could not be downloaded (${failures.join('; ')}). ` +
          `Get ${left.map(({ name }) => name).join(', ')} from ${set.mirrors[0]}/ and put ` +
          `${left.length === 1 ? 'it' : 'them'} in ${folders[0]}, or point COPPICE_MIRROR at a server that works.`,
      );
    }
  }
  return Promise.all(set.files.map((file, i) => unpacked(found[i] ?? join(cache, file.name), file, cache)));
}

/** Returns the path itself or, for an archive, that of the wanted file once it is unpacked into the cache. */
async function unpacked(path: string, { name, holds }: NamedFile, cache: string): Promise<string> {
  if (holds === undefined || !path.endsWith(name)) return path;
  const { unzipSync } = await import('fflate');
  let content: Uint8Array | undefined;
  try {
    content = unzipSync(await readFile(path), { filter: (file) => file.name === holds })[holds];
  } catch (error) {
    throw new InputError(`${path} cannot be unzipped (${messageOf(error)}). Delete it and fetch it again.`);
  }
  if (!content) throw new InputError(`${path} does not hold ${holds}. Delete it and fetch it again.`);
  await store(cache, holds, content);
  return join(cache, holds);
}

function cacheRoot(): string {
  // The XDG specification says to ignore a relative path.
  const chosen = process.env.XDG_CACHE_HOME;
  return join(chosen && isAbsolute(chosen) ? chosen : join(homedir(), '.cache'), 'coppice');
}

function mirrorsOf(set: NamedSet): readonly string[] {
  const own = process.env.COPPICE_MIRROR;
  return own ? [`${own.replace(/\/+$/, '')}/${set.name}`] : set.mirrors;
}

/** Browsers often unzip what they download, and people zip it, so the name counts with or without `.gz`. */
function findIn(folders: readonly string[], { name, holds = name }: NamedFile): string | undefined {
  const names = [holds, name, name.replace(/\.gz$/, ''), `${name}.gz`];
  return folders.flatMap((folder) => names.map((own) => join(folder, own))).find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Asks each mirror in turn for the files still wanted. Returns those that none gave, and why. */
async function fillCache(
  cache: string,
  files: readonly NamedFile[],
  mirrors: readonly string[],
  options: LocateOptions,
): Promise<{ left: NamedFile[]; failures: string[] }> {
  // Most runs download nothing, and so need not load node:crypto.
  const { download } = await import('./download.js');
  const failures: string[] = [];
  let left = [...files];
  for (const mirror of mirrors) {
    const size = byteSize(left.reduce((sum, { bytes }) => sum + bytes, 0));
    options.onNotice?.(`Downloading ${counted(left.length, 'file')} (${size}) from ${mirror} to ${cache}`);
    const outcomes = await Promise.allSettled(left.map((file) => download(mirror, file, options)));
    for (const [i, outcome] of outcomes.entries()) {
      if (outcome.status === 'fulfilled') await store(cache, left[i].name, outcome.value);
    }
    options.signal?.throwIfAborted();

    left = left.filter((_, i) => outcomes[i].status === 'rejected');
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (!failure) break;
    failures.push(`${mirror}: ${messageOf(failure.reason)}`);
  }
  return { left, failures };
}

async function store(cache: string, name: string, content: Uint8Array): Promise<void> {
  await mkdir(cache, { recursive: true }).catch((error) => {
    throw new RunError(`Cannot create the cache ${cache}, which XDG_CACHE_HOME can move: ${causeOf(error)}.`);
  });
  await writeAtomically(join(cache, name), content);
}
