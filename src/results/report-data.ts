import type { Result } from './result.js';
import type { Timeline } from './timeline.js';

/** All that a run's report shows. Its size is bounded, however large or long the run. */
export interface ReportData {
  readonly result: Result;
  readonly timeline: Timeline;
  readonly network: NetworkLayout;
  /** With a value for each of the layout's positions. */
  readonly nodeMeasures: readonly NodeMeasure[];
  readonly fit?: Fit;
  /** By round: the median, least and most microseconds of the kept rounds about it. */
  readonly roundTimes: readonly Point[];
  /** By rows learnt. */
  readonly lossRegret?: readonly Point[];
  /** Whether the C in the settings is one that the run chose. */
  readonly choseC?: boolean;
  /** A warning about the model, which its scores may hide. */
  readonly notice?: string;
}

/** A value for each node: its test error, or its relative distance from the reference or the mean. NaN if it is absent. */
export interface NodeMeasure {
  readonly kind: 'test' | 'distance' | 'disagreement';
  readonly values: Float64Array;
}

/** What is drawn of a graph. A large one is drawn as the squares of a grid. */
export interface NetworkLayout {
  /** x and y of each node, or of each square. */
  readonly positions: Float64Array;
  readonly isGrid: boolean;
  /** The two ends of each link, if there are few enough to see. */
  readonly links?: Int32Array;
}

/** How the model's answers to the test rows stand to the truth. */
export type Fit = ConfusionMatrix | readonly TestSample[];

export interface ConfusionMatrix {
  readonly classes: readonly string[];
  /** [actual][predicted] */
  readonly counts: readonly number[][];
}

/** One target, in a sample of the test rows. `input` is there if the model has just one. */
export interface TestSample {
  readonly target: string;
  readonly actual: readonly number[];
  readonly predicted: readonly number[];
  readonly input?: { readonly name: string; readonly values: readonly number[] };
}

export interface Point {
  readonly x: number;
  readonly y?: number;
  /** The ends of a band about the line. */
  readonly low?: number;
  readonly high?: number;
}
