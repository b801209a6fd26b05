import * as z from 'zod/mini';
import type { Workers } from '../cluster/workers.js';
import type { ReadCache } from '../data/read-cache.js';
import type { Scanners } from '../data/readers/scan-queue.js';
import { InputError } from '../errors.js';
import type { OutputFolder } from '../files/output-folder.js';
import type { Hosts } from '../hosts/hosts.js';
import type { Logger } from '../logger.js';
import { requireObject } from './kinds.js';

export interface Progress {
  readonly round: number;
  /** The most rounds that the run may take, which is Infinity for a stream. */
  readonly rounds: number;
  /** These two are measured at the latest check. */
  readonly disagreement: number;
  readonly distance?: number;
  /** Where `tree` takes many trips: how many it has made, and the most that the distance can now be. */
  readonly trips?: number;
  readonly bound?: number;
  /** Means over the rows so far, each predicted before it was learnt. */
  readonly loss?: number;
  readonly error?: number;
  readonly rmse?: number;
  /** Given while `step: 'auto'` searches. It counts from 1, and the rounds are then that trial's. */
  readonly trial?: number;
  /** Given while a file is read in passes, which come before and after the rounds. Each ends with `rows` equal to `of`. */
  readonly reading?: {
    readonly file: string;
    readonly pass: number;
    readonly rows: number;
    readonly of?: number;
  };
}

/** @internal */
export interface EarlyThreads {
  /** Starts them, unless they have started. There are at most `most`, and one for each core. */
  start(most: number, timeout?: number): Scanners | undefined;
  /** Hands them on if there are this many, and otherwise ends them. */
  take(count: number): Workers | undefined;
}

/** How a program follows, stops and keeps a run. */
export interface Hooks {
  /** Without one, nothing is printed. */
  readonly logger?: Logger;
  readonly onProgress?: (progress: Progress) => void;
  /** Stops the rounds at a barrier, with status `interrupted`. Before they begin, rejects with its reason. */
  readonly signal?: AbortSignal;
  /** Keeps a checkpoint in `folder`, every `rounds` or else every ten seconds. `force` replaces a run there. */
  readonly checkpoint?: {
    readonly folder: string;
    readonly rounds?: number;
    readonly force?: boolean;
    /** @internal The folder, if the caller has claimed it already. */
    readonly claimed?: OutputFolder;
    /** @internal On a host, a digest by which the same command can know this checkpoint for its own. */
    readonly command?: string;
  };
  /** @internal The other hosts, if this is one host of several. */
  readonly hosts?: Hosts;
  /** @internal Has files of any size read in passes, this many rows at a time. */
  readonly passRows?: number;
  /** @internal Supplies workers to use in place of threads. */
  readonly startWorkers?: () => Workers;
  /** @internal Threads that read the data while the run is planned, and then become its workers. */
  readonly earlyThreads?: EarlyThreads;
  /** @internal Shared by runs on the same sources, so that those are read once. */
  readonly cache?: ReadCache;
}

const checkpointHook = z.object({
  folder: z.string().check(z.minLength(1)),
  rounds: z.optional(z.int().check(z.positive())),
  force: z.optional(z.boolean()),
});

/** Checks the hooks, and returns the other options, which have checks of their own. */
export function withoutHooks(options: Hooks): object {
  requireObject(options);
  const {
    logger,
    onProgress,
    signal,
    checkpoint,
    hosts: _hosts,
    passRows: _passRows,
    startWorkers: _startWorkers,
    earlyThreads: _earlyThreads,
    cache: _cache,
    ...rest
  } = options;
  if (onProgress != null && !isFunction(onProgress)) throw refusal('onProgress', 'a function');
  if (logger != null && ![logger.debug, logger.info, logger.warn].every(isFunction))
    throw refusal('logger', 'an object with the methods debug, info and warn, such as console');
  if (signal != null && !isFunction(signal.throwIfAborted))
    throw refusal('signal', "an AbortSignal, such as an AbortController's signal");
  if (checkpoint && !checkpointHook.safeParse(checkpoint).success)
    throw refusal(
      'checkpoint',
      '{ folder, rounds, force }: a path, and optionally a whole number above 0, and true or false',
    );
  return rest;
}

function isFunction(value: unknown): boolean {
  return typeof value === 'function';
}

function refusal(name: string, expects: string): InputError {
  return new InputError(`The option ${name} must be ${expects}.`);
}
