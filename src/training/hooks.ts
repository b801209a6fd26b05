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
}

/** How a program follows and stops a run. */
export interface Hooks {
  /** Without one, nothing is printed. */
  readonly logger?: Logger;
  readonly onProgress?: (progress: Progress) => void;
  /** Stops the rounds at a barrier, with status `interrupted`. Before they begin, rejects with its reason. */
  readonly signal?: AbortSignal;
}
