import type { Address } from './backend.js';

/** The loops that observe many models at once. They are WebAssembly on every back end, and so round alike on all. */
export interface MeasureKernels {
  /**
   * Adds 1 to the loss of each model whose output, in a padded row `y`, does not choose `label`: above 0 for class 1,
   * and otherwise class 0. An output that is NaN is always wrong.
   */
  addSignMistakes(models: number, y: Address, label: number, losses: Address): void;

  /** lossᵢ += ((yᵢ · scale + shift − target) / unit)² */
  addSquaredErrors(
    models: number,
    y: Address,
    yStep: number,
    scale: number,
    shift: number,
    target: number,
    unit: number,
    losses: Address,
  ): void;

  /** Writes the largest distance from a row of x to each of two points, whose entries alternate. NaN if any is. */
  farthest(rows: number, width: number, x: Address, points: Address, out: Address): void;
}
