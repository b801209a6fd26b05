// What a linear model on split columns learns: two classes as ±1, or a number in units of its spread.

import type { Frame } from '../data/frame.js';
import { type OutputLayer, unscaledOutput } from '../model/architecture.js';
import { Summary } from './scaling.js';

export interface ClassesState {
  /** In the order in which they came. */
  readonly seen: readonly string[];
  readonly firstSign: number;
}

export interface LinearTarget {
  /** Whether the rows so far are enough for a model. */
  readonly isKnown: boolean;
  /** −1 if the labels given out proved to have the wrong signs. */
  readonly orientation: number;
  /** NaN for a row with no target. */
  labelOf(frame: Frame, row: number): number;
  outputLayer(frame: Frame): OutputLayer;
  save?(): ClassesState;
}

/** A label is (target − shift) / scale. */
export interface TargetScaling {
  readonly shift: number;
  readonly scale: number;
}

export class NumericTarget implements LinearTarget {
  readonly isKnown = true;
  readonly orientation = 1;

  constructor(
    readonly target: string,
    readonly column: number,
    readonly scaling: TargetScaling,
  ) {}

  labelOf(frame: Frame, row: number): number {
    return (frame.values[row * frame.columns + this.column] - this.scaling.shift) / this.scaling.scale;
  }

  outputLayer(): OutputLayer {
    const { shift, scale } = this.scaling;
    return { ...unscaledOutput([this.target]), shift: Float64Array.of(shift), scale: Float64Array.of(scale) };
  }
}

/** Gives the labels of these rows a mean square of 1. They are centred only for a model that has a constant. */
export function scalingOf(frame: Frame, column: number, rows: Int32Array, constant: boolean): TargetScaling {
  const summary = new Summary(1);
  for (const row of rows) {
    const value = frame.values[row * frame.columns + column];
    if (!Number.isNaN(value)) summary.add(0, value);
  }
  const spread = summary.spread(0, frame.fields[column].name);
  if (constant) return { shift: summary.mean[0], scale: spread };
  return { shift: 0, scale: Math.hypot(summary.mean[0], summary.varies(0) ? spread : 0) || 1 };
}
