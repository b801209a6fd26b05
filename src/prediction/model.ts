import { sequence } from '../arrays.js';
import type { Frame, ReadOptions } from '../data/frame.js';
import { marginsOf } from '../data/labelled-rows.js';
import { frameOfArrays, type Rows } from '../data/readers/in-memory.js';
import { frameOf, isFrame } from '../data/source.js';
import { InputError } from '../errors.js';
import type { Architecture, Layers } from '../model/architecture.js';
import { withInterceptInShift } from '../model/linear.js';
import { rawOutputs } from '../model/outputs.js';
import { probabilitiesOf, temperatureOf, whyNoProbabilities } from '../model/probabilities.js';
import { chosenClass, inTargetUnits, type Scores, scoresOf, type TestAnswers } from '../model/scores.js';
import { alignedWith, joinedFor, readOptionsFor } from '../preprocessing/for-model.js';
import { linearInputs } from '../preprocessing/linear-inputs.js';
import { keysOf } from '../preprocessing/row-matching.js';
import {
  allRows,
  inputTable,
  labelledRows,
  type Notice,
  noKnownClass,
  targetTable,
} from '../preprocessing/tables.js';
import { withoutTotals } from '../preprocessing/totals.js';
import { listed } from '../text.js';
import { readModelFile, writeModelFile } from './model-file.js';

/** A label as it was given, a number, or a number for each target. */
export type Prediction = string | boolean | number | number[];

/** Rows; or, where the columns were split across files, a frame for each. */
type Input = Rows | Frame | readonly Frame[];

/** @internal */
export interface Outputs {
  /** The rows, under the model's names for their columns. */
  readonly frame: Frame;
  /** Rows × M, in the targets' units. */
  readonly outputs: Float64Array;
  /** Each row's key, where some rows of the first file were left out. */
  readonly keys?: readonly string[];
}

/** @internal */
export interface Answers extends Outputs {
  /** On the rows that have their targets, if any do. */
  readonly scores?: Scores;
  readonly scored?: TestAnswers;
  /** Why rows that have their targets have no scores. */
  readonly unscored?: string;
}

/** A trained model. It finds its columns by name where the rows have names, and by place otherwise. */
export class Model {
  /** @internal */
  readonly architecture: Layers;
  /** β, L × M, row by row. A linear model has a weight for each input. */
  readonly beta: Float64Array;

  /** @internal */
  constructor(architecture: Architecture, beta: Float64Array) {
    [this.architecture, this.beta] = withInterceptInShift(architecture, beta);
  }

  /** The columns that it takes, in order. */
  get columns(): string[] {
    return this.architecture.input.columns.map(({ name }) => name);
  }

  get targets(): readonly string[] {
    return this.architecture.output.targets;
  }

  /** The class labels, sorted and as written. A regression model has none. */
  get classes(): readonly string[] | undefined {
    return this.architecture.output.classes;
  }

  predict(x: Input): Prediction[] {
    return this.decode(this.#outputForEach(x));
  }

  /** The M outputs of each row. Two classes share one, positive for the second; more have one each. */
  outputs(x: Input): number[][] {
    return this.rowsOf(this.#outputForEach(x));
  }

  /** For each row, the probability of each of `classes`. */
  probabilities(x: Input): number[][] {
    const temperature = this.requireTemperature();
    return this.outputs(x).map((outputs) => probabilitiesOf(outputs, temperature));
  }

  /** @internal Refuses a model that gives no probabilities. */
  requireTemperature(): number {
    const temperature = temperatureOf(this.architecture.output);
    if (!temperature) throw new InputError(whyNoProbabilities(this.architecture));
    return temperature;
  }

  /** Scores the model against `y`, or against the target columns of `x`. */
  score(x: Input, y?: Rows): Scores {
    const { scores, unscored } = this.#answerTo(x, y);
    if (!scores)
      throw new InputError(
        unscored ?? `There is nothing to score against. Give y, or rows with ${listed(this.targets)}.`,
      );
    return scores;
  }

  /** Reads a file for this model, as its training files were read unless `options` say otherwise. */
  read(
    path: string,
    options: Pick<ReadOptions, 'missing' | 'decimal' | 'header' | 'sheet' | 'signal'> = {},
  ): Promise<Frame> {
    return frameOf(path, readOptionsFor(this.architecture, options));
  }

  save(path: string): Promise<void> {
    return writeModelFile(path, this.architecture, this.beta);
  }

  /** @internal Several frames hold different columns of the same rows. */
  outputsOf(frames: readonly Frame[], notice: Notice = () => {}): Outputs {
    const { input, hidden, unitRows, output } = this.architecture;
    // A model with no spans takes pixels and LIBSVM's features as its columns.
    const isBulk = frames.length === 1 && (frames[0].pixels ?? frames[0].features);
    const isDense = hidden || unitRows || input.deskew || (isBulk && !input.spans?.length);
    if (isDense && frames.length > 1)
      throw new InputError('Only a model whose columns were split takes several files. Give one at a time.');
    let frame: Frame;
    let outputs: Float64Array;
    let keys: string[] | undefined;
    if (isDense) {
      frame = alignedWith(this.architecture, frames[0]);
      outputs = rawOutputs(this.architecture, this.beta, inputTable(input.columns, [allRows(frame)], notice));
    } else {
      const joined = joinedFor(this.architecture, frames, notice);
      if (joined.isPartial) keys = keysOf(joined, input.key as string);
      frame = joined;
      outputs = marginsOf(
        linearInputs(input, { frame: joined, rows: sequence(frame.rows) }, { notice }),
        this.beta,
        output.scale.length,
      );
    }
    return { frame, outputs: inTargetUnits(output, outputs), keys };
  }

  /** @internal The outputs, with their scores. */
  answer(frames: readonly Frame[], notice: Notice = () => {}): Answers {
    const { output } = this.architecture;
    const found = this.outputsOf(frames, notice);
    const { frame, outputs } = found;
    const labelled = withoutTotals(labelledRows(frame, output.targets), output.targets, (text) =>
      notice(`For the scores, ${text}`),
    );
    if (labelled.rows.length === 0) return found;
    const scored = { targets: targetTable(output, [labelled], notice), outputs, rows: labelled.rows };
    if (scored.targets.values.every(Number.isNaN)) {
      const unscored = noKnownClass(frame, output);
      notice(unscored);
      return { ...found, unscored };
    }
    return {
      ...found,
      scores: scoresOf(output, scored.targets, outputs, scored.rows),
      scored,
    };
  }

  /** @internal */
  decode(outputs: Float64Array): Prediction[] {
    const { classes, labelType, scale } = this.architecture.output;
    if (!classes) return scale.length === 1 ? Array.from(outputs) : this.rowsOf(outputs);
    const labels = classes.map((label) =>
      labelType === 'number' ? Number(label) : labelType === 'boolean' ? label === 'true' : label,
    );
    return Array.from(
      { length: outputs.length / scale.length },
      (_, row) => labels[chosenClass(outputs, row * scale.length, scale.length)],
    );
  }

  /** Refuses to leave rows out, since a bare array could not then be matched to the caller's rows. */
  #outputForEach(x: Input): Float64Array {
    const { outputs, keys } = this.#answerTo(x);
    if (!keys) return outputs;
    throw new InputError('Some keys of the first frame are not in the others. Give every frame those keys.');
  }

  #answerTo(x: Input, y?: Rows): Answers {
    if (isFrame(x as Frame)) return this.answer([x as Frame]);
    if (Array.isArray(x) && isFrame(x[0])) return this.answer(x);
    const { columns, scale } = this.architecture.input;
    const width = columns.length || scale.length;
    const options = columns.length > 0 ? readOptionsFor(this.architecture) : {};
    return this.answer([frameOfArrays({ x: x as Rows, y }, options, 'x', width)]);
  }

  /** @internal */
  rowsOf(outputs: Float64Array): number[][] {
    const width = this.architecture.output.scale.length;
    return Array.from({ length: outputs.length / width }, (_, row) =>
      Array.from(outputs.subarray(row * width, (row + 1) * width)),
    );
  }
}

/** Opens a model file, or the one in a run folder. */
export async function loadModel(path: string): Promise<Model> {
  const { architecture, beta } = await readModelFile(path);
  return new Model(architecture, beta);
}
