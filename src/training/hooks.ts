import type { OutputFolder } from '../files/output-folder.js';
import type { Hosts } from '../hosts/hosts.js';

/** The part of a pino logger, or of `console`, that Coppice uses. */
export interface Logger {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
}

export interface Progress {
  readonly round: number;
  /** The most that the run may take; Infinity for a stream. */
  readonly rounds: number;
  /** As of the latest check. */
  readonly disagreement: number;
  readonly distance?: number;
  /** Means over the rows so far, each predicted before it was learnt. */
  readonly loss?: number;
  readonly error?: number;
  readonly rmse?: number;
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
  };
  /** @internal Of a run that this is one host of. */
  readonly hosts?: Hosts;
}

/** Says each thing once, for work that meets the same data many times. */
export function once(say: (message: string) => void): (message: string) => void {
  const told = new Set<string>();
  return (message) => {
    if (!told.has(message)) say(message);
    told.add(message);
  };
}

/** The options that are left, which have checks of their own. */
export function withoutHooks(options: Hooks): object {
  const {
    logger: _logger,
    onProgress: _onProgress,
    signal: _signal,
    checkpoint: _checkpoint,
    hosts: _hosts,
    ...rest
  } = options;
  return rest;
}
