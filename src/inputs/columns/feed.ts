import type { Hosting } from '../../cluster/placement.js';
import type { LabelledRows } from '../../data/labelled-rows.js';
import type { InputLayer, OutputLayer } from '../../model/architecture.js';
import type { Scores, TestAnswers } from '../../model/scores.js';
import { Model } from '../../prediction/model.js';
import type { FeedSnapshot } from '../../results/snapshot.js';
import type { StreamLayout } from './stream-layout.js';

/** Rows to learn, in whole batches except at the very end. */
export interface Chunk {
  readonly rows: LabelledRows;
  /** The agent of each input that earlier chunks lacked. */
  readonly owners: Int32Array;
  /** Marks a chunk that is not to be learnt, since the stream has gone beyond the last round. */
  readonly isPastLimit?: boolean;
}

/** Where a stream's chunks must end: after whole batches, at the last round, and wherever a checkpoint is due. */
export interface Cuts {
  readonly batch: number;
  readonly firstRound: number;
  readonly lastRound: number;
  readonly every: number;
  /** Whether there are checkpoints, which need checksums of the rows. */
  readonly isSaved: boolean;
}

export interface Learnt {
  readonly model: Model;
  /** The agent of each of the model's inputs. */
  readonly owner: Int32Array;
  readonly test?: Scores;
  readonly answers?: TestAnswers;
}

/** Rows that are known whole, with all that a model of them needs. */
export interface LoadedColumns extends Omit<Chunk, 'isPastLimit'> {
  readonly test?: LabelledRows;
  readonly agents: number;
  readonly constant: boolean;
  readonly input: InputLayer;
  readonly output: OutputLayer;
  /** Where the rows have only one host's columns. */
  readonly hosting?: Hosting;
}

/** Where the agents' rows come from: files that are known whole, or a stream. */
export interface Feed {
  readonly agents: number;
  readonly target: string;
  /** For a numeric target: how many of its units a label of 1 stands for. */
  readonly targetScale?: number;
  readonly constant: boolean;
  /** A stream's are those of its first rows. */
  readonly inputs: number;
  readonly testRows: number;
  /** For files. */
  readonly whole?: LoadedColumns;
  readonly stream?: {
    readonly layout: StreamLayout;
    /** Whether a resumed run has found no new rows. */
    readonly isEmpty?: boolean;
    /** As of the last chunk given out. */
    snapshot(waiting?: LabelledRows): FeedSnapshot;
  };
  /** Whether the rows so far are enough for a model. */
  readonly hasModel: boolean;
  chunks(cuts: Cuts): AsyncIterable<Chunk> | Iterable<Chunk>;
  /** The test rows' `margins` are needed where other hosts have some of their columns. */
  learnt(weights: Float64Array, margins?: Float64Array, temperature?: number): Learnt;
  close(): Promise<void>;
}

/** A weight beyond the inputs' is the constant's, and joins the output's shift. */
export function linearModel(input: InputLayer, output: OutputLayer, weights: Float64Array): Model {
  const inputs = input.scale.length;
  const shift = output.shift.map((by) => by + output.scale[0] * (weights[inputs] ?? 0));
  return new Model({ input, output: { ...output, shift } }, weights.slice(0, inputs));
}

/** Names the loss in a model's output layer, where squared error goes without saying. */
export function withLoss(
  output: OutputLayer,
  loss: string = output.classes ? 'logistic' : 'squared',
): OutputLayer {
  return loss === 'squared' ? output : { ...output, loss };
}
