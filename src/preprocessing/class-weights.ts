import { categoryKey, sortKey } from '../data/readers/cells.js';
import type { Table } from '../data/table.js';
import { InputError } from '../errors.js';
import type { OutputLayer } from '../model/architecture.js';
import { listed, parseNumber, quoted } from '../text.js';

export const BALANCED = 'balanced';
/** Weights further apart would leave no digit of the lighter class in a sum. */
const [LEAST_WEIGHT, MOST_WEIGHT] = [1e-6, 1e6];

/** Reads `label:weight,…`. A label may hold commas and colons, since a weight ends at the first comma after a colon. */
export function parseClassWeights(text: string): [label: string, weight: number][] {
  const pair = /(.+?):([^:,]*)(?:,|$)/sy;
  const pairs: [string, number][] = [];
  while (pair.lastIndex < text.length) {
    const rest = text.slice(pair.lastIndex);
    const [, label, written] = pair.exec(text) ?? [];
    if (label === undefined)
      throw new InputError(
        `--class-weight has ${quoted(rest)}, with no weight. Give ${BALANCED}, or pairs such as yes:5,no:1.`,
      );
    const weight = parseNumber(written.trim());
    if (!(weight >= LEAST_WEIGHT && weight <= MOST_WEIGHT))
      throw new InputError(
        `--class-weight gives ${quoted(label.trim())} the weight ${quoted(written)}, which is not a number from 1e-6 to 1e6.`,
      );
    pairs.push([label.trim(), weight]);
  }
  return pairs;
}

/** Adds the rows of each class to `counts`. */
export function countClasses(counts: Float64Array, { values }: Table): Float64Array {
  for (let row = 0; row < values.length; row++) counts[values[row]]++;
  return counts;
}

/** The weight of a row of each class, given each class's rows over the whole network. A class that is not named has 1. */
export function classWeightsOf(
  text: string,
  { classes, targets }: OutputLayer,
  counts: Float64Array,
): Float64Array {
  if (!classes)
    throw new InputError(
      `--class-weight is for classes, and ${listed(targets)} is a quantity. Leave it out, or add --task classification.`,
    );
  const rows = counts.reduce((sum, count) => sum + count);
  if (text === BALANCED) return counts.map((count) => rows / (classes.length * (count || 1)));
  const weights = new Float64Array(classes.length);
  for (const [label, weight] of parseClassWeights(text)) {
    // The closer spelling comes first, as when labels are read.
    const place = [sortKey, categoryKey]
      .map((keyOf) => classes.findIndex((known) => keyOf(known) === keyOf(label)))
      .find((found) => found >= 0);
    if (place === undefined)
      throw new InputError(
        `--class-weight names ${quoted(label)}, which no training row has. The classes are ${listed(classes)}.`,
      );
    if (weights[place] > 0)
      throw new InputError(`--class-weight names ${quoted(classes[place])} twice. Name it once.`);
    weights[place] = weight;
  }
  return weights.map((weight) => weight || 1);
}
