import type { Layers, OutputLayer } from './architecture.js';

/** What a classifier's outputs are divided by to give log-odds. There is none if it gives no probabilities. */
export function temperatureOf({ loss, temperature }: OutputLayer): number | undefined {
  return loss === 'logistic' ? 1 : temperature;
}

/** Whether a model of this output layer needs a fitted temperature to give probabilities. */
export function needsTemperature({ classes, loss }: OutputLayer): boolean {
  return classes !== undefined && loss !== 'logistic';
}

export function withTemperature<Own extends Layers>(layers: Own, temperature?: number): Own {
  return temperature ? { ...layers, output: { ...layers.output, temperature } } : layers;
}

/** Says why a model has no temperature, and what to do about it. */
export function whyNoProbabilities({ output: { classes }, unitRows }: Layers): string {
  if (classes && unitRows)
    return 'Under --epsilon, only the logistic loss gives probabilities. Train again without --loss squared.';
  return classes
    ? 'This model gives no probabilities, since it has no temperature: an earlier Coppice saved it, or its run ' +
        'diverged or lost a host. Train it again.'
    : 'This model predicts a quantity, so it gives no probabilities.';
}

/** Each class's probability, from a row's outputs, which are log-odds once divided by the temperature. */
export function probabilitiesOf(outputs: readonly number[], temperature = 1): number[] {
  const odds = outputs.length === 1 ? [0, outputs[0]] : outputs;
  const largest = Math.max(...odds);
  const weights = odds.map((value) => Math.exp((value - largest) / temperature));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** −log of the probability of class `label`, for the `count` outputs at `start`. It is finite even where that is 0 in float64. */
export function logLossOf(
  outputs: Float64Array,
  start: number,
  count: number,
  label: number,
  temperature: number,
): number {
  if (count === 1) {
    const margin = (label === 1 ? outputs[start] : -outputs[start]) / temperature;
    return Math.max(0, -margin) + Math.log1p(Math.exp(-Math.abs(margin)));
  }
  let [largest, total] = [-Infinity, 0];
  for (let m = 0; m < count; m++) largest = Math.max(largest, outputs[start + m]);
  for (let m = 0; m < count; m++) total += Math.exp((outputs[start + m] - largest) / temperature);
  return Math.log(total) + (largest - outputs[start + label]) / temperature;
}
