import type { Dialect } from '../data/frame.js';
import type { Activation } from '../kernels/backend.js';

export type Range = readonly [min: number, max: number];

/** A column of the data. A number is one input, clipped to any `range`, with `fill` in its gaps; a category is one input per value. */
export type Column =
  | { readonly name: string; readonly kind: 'number'; readonly fill: number; readonly range?: Range }
  | { readonly name: string; readonly kind: 'category'; readonly categories: readonly string[] };

/** Numbered features, as in a LIBSVM file or an image, that stay sparse. */
export interface Span {
  readonly first: number;
  readonly count: number;
}

/** How a row becomes the d inputs (x − shift) / scale. */
export interface InputLayer {
  readonly columns: readonly Column[];
  /** A linear model has a span for each file with features. Their inputs follow the columns'. */
  readonly spans?: readonly Span[];
  /** The column by which the rows of several files are matched. */
  readonly key?: string;
  /** How the first training file was read. */
  readonly dialect?: Dialect;
  /** The inputs are a square image, which is centred and straightened. */
  readonly deskew?: boolean;
  readonly shift: Float64Array;
  readonly scale: Float64Array;
}

/** h = g(x · weightᵀ + bias), with `weight` L × d. */
export interface HiddenLayer {
  readonly activation: Activation;
  readonly weight: Float64Array;
  readonly bias: Float64Array;
}

export const LABEL_TYPES = ['string', 'number', 'boolean'] as const;

/** How the M outputs become answers: output · scale + shift. */
export interface OutputLayer {
  readonly targets: readonly string[];
  /** Two classes share one output, positive for the second; more have one each. Absent for regression. */
  readonly classes?: readonly string[];
  /** What the library returns a class as. */
  readonly labelType?: (typeof LABEL_TYPES)[number];
  /** Absent for squared error. Under `logistic`, the outputs are log-odds. */
  readonly loss?: string;
  /** What a trained classifier's outputs are divided by to give log-odds, under any loss but `logistic`. */
  readonly temperature?: number;
  readonly shift: Float64Array;
  readonly scale: Float64Array;
}

/** h ← (h − mean) · matrix, scaled to length 1. The matrix is L × L. */
export interface Whitening {
  readonly mean: Float64Array;
  readonly matrix: Float64Array;
}

/** All of a model but β. A linear one has no hidden layer. */
export interface Layers {
  readonly input: InputLayer;
  readonly hidden?: HiddenLayer;
  /** With no hidden layer, h(x) is x. This adds a last entry of 1. A trained model has it only with `unitRows`. */
  readonly intercept?: boolean;
  /** A private model scales h to length 1, and may then whiten it. */
  readonly unitRows?: boolean;
  readonly whitening?: Whitening;
  readonly output: OutputLayer;
}

/** What nodes that split the rows agree on before they learn. */
export interface Architecture extends Layers {
  /** The weight in the loss of a row of each class. */
  readonly classWeights?: Float64Array;
}

/** L, the length of h(x). */
export function unitsOf({ input, hidden, intercept = false }: Architecture): number {
  return hidden ? hidden.bias.length : input.scale.length + Number(intercept);
}

export function widthOf(column: Column): number {
  return column.kind === 'number' ? 1 : column.categories.length;
}

export function inputCount(columns: readonly Column[]): number {
  return columns.reduce((sum, column) => sum + widthOf(column), 0);
}

/** Takes numeric columns as they are. */
export function unscaledInput(names: readonly string[]): InputLayer {
  return { columns: names.map((name) => ({ name, kind: 'number', fill: 0 })), ...noScaling(names.length) };
}

export function unscaledOutput(targets: readonly string[], classes?: readonly string[]): OutputLayer {
  const outputs = classes ? (classes.length === 2 ? 1 : classes.length) : targets.length;
  return { targets, classes, ...noScaling(outputs) };
}

/** Takes LIBSVM's features as they are. */
export function unscaledSpan(span: Span): InputLayer {
  return { columns: [], spans: [span], ...noScaling(span.count) };
}

function noScaling(length: number): { shift: Float64Array; scale: Float64Array } {
  return { shift: new Float64Array(length), scale: new Float64Array(length).fill(1) };
}
