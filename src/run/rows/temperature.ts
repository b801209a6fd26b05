import { needsTemperature } from '../../model/probabilities.js';
import { samplingOf } from '../../solvers/shared/calibration.js';
import type { RowEngine } from './engine.js';

/** The temperature that the largest part's rows give the weights `beta`, which are M × L, if the model needs one. */
export async function temperatureFor(
  { main, store, prepared }: RowEngine,
  beta: Float64Array,
): Promise<number | undefined> {
  const { architecture, problem } = prepared.job;
  // A private run has no budget for it.
  if (problem.noise || !needsTemperature(architecture.output) || !beta.every(Number.isFinite))
    return undefined;
  return main.coordinator.calibrate(beta.slice(), samplingOf(store?.count ?? problem.rows, main.part.nodes));
}
