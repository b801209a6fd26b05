// One writer at a time in a folder. Each writer makes a lock of its own, and then looks for others: of two that
// arrive together, at least one sees the other. No name is used twice, so a dead writer's lock is safe to remove.

import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, utimes } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { InputError } from '../errors.js';
import { codeOf } from './failures.js';

/** A lock's name holds the machine, the folder's inode, the process's id and start time, and a random part. */
const LOCK = /^\.coppice-(\d+)-(\d+)-(\d+)-(\d*)-\w+\.lock$/;
const TRIES = 6;
const HEARTBEAT_MILLISECONDS = 5000;
/** A process on another machine cannot be looked up, so its lock lapses after this long with no heartbeat. */
const LAPSE_MILLISECONDS = 60_000;

export interface FolderLock {
  /** An empty folder, which the holder may use for drafts. */
  readonly path: string;
  /** The locks that dead writers left. */
  readonly abandoned: readonly string[];
  /** Removing `path` then gives the lock up. */
  stopHeartbeat(): void;
}

export async function lockFolder(folder: string): Promise<FolderLock> {
  for (let tries = 1; ; tries++) {
    const owner = [machine(), inodeOf(folder), process.pid, startOf(process.pid)].join('-');
    const name = `.coppice-${owner}-${Math.random().toString(36).slice(2)}.lock`;
    const path = join(folder, name);
    mkdirSync(path);
    const others = locksIn(folder).filter((other) => other !== name);
    const holder = others.find((other) => isHeld(folder, other));
    if (!holder) {
      const timer = setInterval(() => utimes(path, new Date(), new Date(), () => {}), HEARTBEAT_MILLISECONDS);
      timer.unref();
      const abandoned = others.map((other) => join(folder, other));
      return { path, abandoned, stopHeartbeat: () => clearInterval(timer) };
    }
    rmSync(path, { recursive: true });
    if (tries === TRIES) throw inUse(folder, holder);
    // Two that arrived together have both stepped back. A random pause lets one go first.
    await setTimeout(40 * Math.random());
  }
}

export function locksIn(folder: string): string[] {
  return readdirSync(folder).filter((name) => LOCK.test(name));
}

function partsOf(lock: string): { isLocal: boolean; inode: string; pid: number; start: string } {
  const [, where, inode, pid, start] = LOCK.exec(lock) as string[];
  return { isLocal: where === machine(), inode, pid: Number(pid), start };
}

function isHeld(folder: string, lock: string): boolean {
  const { isLocal, inode, pid, start } = partsOf(lock);
  if (!isLocal) {
    const heartbeat = statSync(join(folder, lock), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return Date.now() - heartbeat < LAPSE_MILLISECONDS;
  }
  // A copy of a folder has a copy of its lock.
  if (inode !== inodeOf(folder)) return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM' && ['', start].includes(startOf(pid));
  }
  return startOf(pid) === start;
}

function inUse(folder: string, lock: string): InputError {
  const { isLocal, pid } = partsOf(lock);
  const holder = isLocal ? `process ${pid}` : 'on another machine; if it died, its lock lapses in a minute';
  return new InputError(
    `Another Coppice is writing to ${folder} (${holder}). Wait for it to end, or choose another --out.`,
  );
}

function inodeOf(folder: string): string {
  return String(statSync(folder, { bigint: true }).ino);
}

/** Containers may share a host's name, but have process ids of their own. */
function machine(): string {
  return String(crc32(hostname() + onLinux(() => readlinkSync('/proc/self/ns/pid'))));
}

/** A start time tells a process from a later one with its id. A zombie process is reported as ended. */
function startOf(pid: number): string {
  return onLinux(() => {
    const fields = readFileSync(`/proc/${pid}/stat`, 'latin1')
      .replace(/^.*\) /s, '')
      .split(' ');
    return fields[0] === 'Z' ? 'ended' : fields[19];
  });
}

function onLinux(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}
