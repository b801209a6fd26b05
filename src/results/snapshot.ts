// How far a run has come: all that a checkpoint needs besides the settings and the data.

import type { NetworkReading } from '../cluster/coordinator.js';
import type { SharedReadings } from '../cluster/dfog-worker.js';
import type { HeldRows, NodeStates } from '../cluster/job.js';
import type { RunTraffic } from '../cluster/traffic.js';
import type { LabelledRows } from '../data/labelled-rows.js';
import type { ClassesState } from '../preprocessing/linear-target.js';
import type { EncoderState } from '../preprocessing/running-encoder.js';
import type { LazyWeights } from '../solvers/dfog/agents.js';
import type { Solution } from '../solvers/solver.js';
import type { HostChange } from './host-changes.js';
import type { Observation } from './result.js';

/** An observation, with the first node's β in place of its score, which is found after the rounds. */
export interface Check extends Observation, NetworkReading {}

/** What the stopping rule remembers from one check to the next. */
export interface StoppingState {
  /** The first spread above 0, the last, and the checks in a row at which it has grown. */
  readonly startSpread: number;
  readonly lastSpread: number;
  readonly rises: number;
  /** The cost when the spread first looked suspicious, and at the check before this. */
  readonly startCost: number;
  readonly lastCost: number;
  /** After a bound has failed, the cheap estimate must fall below this before the next is tried. */
  readonly retryBelow: number;
  /** The spread and ‖β̄‖ at the last check, for a solver that ends when they no longer change. */
  readonly lastSeen?: { readonly spread: number; readonly meanLength: number };
}

/** One connected part of a network whose rows are split. */
export interface PartSnapshot {
  readonly round: number;
  /** The rounds after which its nodes became a network, and after which its checks were last counted from 0. */
  readonly startRound: number;
  readonly firstCheck: number;
  /** Absent in checkpoints of format version 1. */
  readonly stopping?: StoppingState;
  readonly states: NodeStates;
  readonly trips?: TripsMade;
}

/** How many trips a solver has made along its tree, and what the last one found. */
export interface TripsMade {
  readonly count: number;
  readonly solution: Solution;
}

/** A count of a stream's rows, with checksums of them all and of the first few, by which they can be known again. */
export interface RowsSeen {
  readonly rows: number;
  readonly checksum: number;
  readonly headChecksum: number;
}

/** How far a stream has been learnt. */
export interface StreamPosition {
  readonly all: RowsSeen;
  /** Those from the latest source, if the run has gone on from one that had only new rows. */
  readonly latest?: RowsSeen;
  /** The absolute path of that source, if it is a file. */
  readonly file?: string;
}

export interface RowSnapshot {
  /** The place in the schedule of faults. */
  readonly epoch: number;
  readonly round: number;
  /** The round from which the run counts its own. Above 0 only for a live network. */
  readonly origin: number;
  /** Once it is known. */
  readonly c?: number;
  /** Whether the exchange that is to be done again had to choose it. */
  readonly choosesC?: boolean;
  readonly history: readonly Check[];
  readonly traffic: RunTraffic;
  /** The share of that which the smaller parts of a split network have sent. */
  readonly minorTraffic?: RunTraffic;
  /** V × M × L. A part whose state is not saved goes on from these. */
  readonly betas?: Float64Array;
  /** The largest first. */
  readonly parts: readonly (PartSnapshot | undefined)[];
  /** On a host: the hosts that have been lost or have come back. */
  readonly hostChanges?: readonly HostChange[];
  /** Where they may differ from those that the run began with. */
  readonly rows?: Omit<HeldRows, 'summed'>;
  readonly online?: {
    readonly position: StreamPosition;
    readonly chunks: number;
    /** The last round that the latest chunk may take. */
    readonly deadline: number;
    /** Of the predictions so far: their mistakes, or their squared error. */
    readonly loss: number;
  };
}

/** The losses and mistakes of DFOG's predictions so far. */
export interface Counts {
  readonly rows: number;
  readonly loss: number;
  readonly mistakes: number;
  readonly lossAtZero?: number;
}

export interface ScoreSnapshot {
  readonly tally: Counts;
  readonly history: readonly Observation[];
  /** The latest rows' margins, each times its label, from which a temperature is fitted. */
  readonly recent?: Float64Array;
  /** Of centralised SGD. */
  readonly reference?: { readonly tally: Counts; readonly weights: LazyWeights };
}

export interface ColumnSnapshot extends Pick<SharedReadings, 'penalties' | 'estimates'> {
  readonly round: number;
  readonly messages: number;
  /** DFOG has the first of these. A batch solver has the second: each agent's, and last what they have in common. */
  readonly weights?: LazyWeights;
  readonly states?: NodeStates;
  readonly scores: ScoreSnapshot;
  /** On a host: its part of the predictions since the last check. */
  readonly unscored?: Float64Array;
  readonly stream?: FeedSnapshot;
}

/** What DFOG has learnt of a stream, besides the weights. */
export interface FeedSnapshot {
  readonly position: StreamPosition;
  readonly encoder: EncoderState;
  readonly classes?: ClassesState;
  /** The last rows, if they are short of a batch. They are encoded, and the weights are from before them. */
  readonly waiting?: LabelledRows;
}
