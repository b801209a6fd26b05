import { CutOff } from '../cluster/host-port.js';
import { InputError, RunError } from '../errors.js';
import type { CheckpointData, CheckpointProgress } from '../inputs/checkpoint.js';
import type { Progress } from '../options/hooks.js';
import type { Status } from '../results/result.js';
import { Pace } from './pace.js';

/** A network at work: on split rows or split columns, on one machine or as one of several hosts. */
export interface Engine<Event> {
  readonly round: number;
  /** How its rounds last ended. There is none while it has rounds to run. */
  readonly status?: Status;
  /** Whether it has come far enough to give a model. */
  readonly hasModel: boolean;
  /** Whether the signal may stop it where it stands. */
  readonly canStop: boolean;
  /** Sets up the nodes. */
  start(): Promise<void>;
  apply(event: Event): Promise<void>;
  /** Runs rounds up to `pause`. If a check is due by then, it stops there and takes it. */
  advance(pause: number): Promise<void>;
  progress(): Progress | undefined;
  /** What a checkpoint saves: once, and then again and again. There is no snapshot where it could not go on. */
  readonly checkpointData: CheckpointData;
  snapshot(): Promise<CheckpointProgress['snapshot']>;
}

/** Watches the rounds, and changes nothing. */
export interface Observer {
  /** The first round after this one at which it must be called. */
  nextPause?(round: number): number;
  observe(engine: Engine<never>): void | Promise<void>;
}

export interface Ending {
  readonly status: Status;
  /** The bad input at which a stream stopped. */
  readonly refusal?: InputError;
  /** Whether this host lost the others. */
  readonly isCutOff?: boolean;
}

/**
 * The one loop that drives every run. An event changes the network or gives it rounds to run, and the engine then runs
 * until it has no more. Only checks at fixed rounds decide anything, so pauses cannot change where a run stops.
 */
export async function runLoop<Event>(
  engine: Engine<Event>,
  events: Iterable<Event> | AsyncIterable<Event>,
  observers: readonly Observer[],
  signal?: AbortSignal,
): Promise<Ending> {
  const pace = new Pace();
  const mustStop = (): boolean => signal?.aborted === true && engine.canStop;
  try {
    for await (const event of events) {
      if (mustStop()) return { status: 'interrupted' };
      await engine.apply(event);
      while (!engine.status) {
        const { round } = engine;
        const pauses = observers.map((observer) => observer.nextPause?.(round) ?? Infinity);
        const start = performance.now();
        await engine.advance(Math.min(round + pace.rounds, ...pauses));
        pace.note(engine.round - round, performance.now() - start);
        for (const observer of observers) await observer.observe(engine);
        if (!engine.status && mustStop()) return { status: 'interrupted' };
      }
      if (engine.status === 'diverged') break;
    }
    return { status: engine.status ?? 'finished' };
  } catch (error) {
    // What has been learnt outlasts a bad row, a lost host or a closed stream.
    if (!engine.hasModel) throw error;
    if (error instanceof CutOff) return { status: 'interrupted', isCutOff: true };
    if (error instanceof InputError) return { status: 'interrupted', refusal: error };
    if (signal?.aborted && !(error instanceof RunError)) return { status: 'interrupted' };
    throw error;
  }
}
