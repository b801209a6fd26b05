// What a source's rows show of its columns: first their kinds and values, and then the sizes of their numbers.

import { joined, placeIn, sequence } from '../arrays.js';
import type { Shards } from '../data/partition.js';
import { type Examples, isSparse, type Table } from '../data/table.js';
import { countClasses } from '../preprocessing/class-weights.js';
import { type ColumnProfile, ColumnProfiler, type Selection } from '../preprocessing/column-profile.js';
import { FirstSightings } from '../preprocessing/first-sightings.js';
import { nodeSummaries, Summary } from '../preprocessing/scaling.js';
import type { Site } from '../preprocessing/site-units.js';
import { type ExampleChunk, keepRows, roomFor } from './examples.js';
import type { SplitSource, Use } from './split-source.js';

/** The rows of each use or, if they are not held, a few that have all their labels and categories. */
export interface Survey extends Record<Use, Selection> {
  /** Of the training rows. */
  readonly profiles: ColumnProfile[];
}

/** The pass ends as soon as further rows could change nothing, which in a table of quantities is at once. */
export async function surveyOf(
  split: SplitSource,
  inputs: readonly string[],
  labels: readonly string[],
): Promise<Survey> {
  const profiler = new ColumnProfiler(inputs);
  if (split.source.isHeld) {
    profiler.add(split.whole.train);
    return { ...split.whole, profiles: profiler.profiles };
  }
  const texts = split.head.fields.filter(({ kind }) => kind === 'text').map(({ name }) => name);
  const [train, test] = [new FirstSightings(labels), new FirstSightings([...labels, ...texts])];
  for await (const chunk of split.chunks()) {
    profiler.add(chunk.train);
    train.add(chunk.train);
    test.add(chunk.test);
    const knowsTraining = split.counts.train === 0 || (profiler.isComplete && train.isComplete);
    if (knowsTraining && (split.counts.test === 0 || test.isComplete)) break;
  }
  return { train: train.selection, test: test.selection, profiles: profiler.profiles };
}

/** What scaling needs of the training rows. */
export interface Sizes {
  /** Holds the rows of `sites`. */
  readonly sample: Examples<Table>;
  readonly sites: readonly Site[];
  /** This host's rows of each class. It is empty unless the classes were to be counted. */
  readonly counts: Float64Array;
  /** One for each node or, if the rows were read in passes, one for them all. */
  summariesOf(part: keyof Examples): Iterable<Summary>;
}

/** What is to be looked at besides the columns' sizes. */
export interface SizesRequest {
  readonly sites: readonly Site[];
  /** How many classes to count, if any. */
  readonly classes: number;
}

/** Sparse inputs are not scaled, and so need no summary. */
function toBeScaled({ inputs, targets }: Examples): Examples<Table> {
  return {
    inputs: isSparse(inputs) ? { rows: inputs.rows, columns: 0, values: new Float64Array() } : inputs,
    targets,
  };
}

export function sizesOfHeld(train: Examples, shards: Shards, { sites, classes }: SizesRequest): Sizes {
  const sample = toBeScaled(train);
  const counts = new Float64Array(classes);
  if (classes > 0) countClasses(counts, train.targets);
  return { sample, sites, counts, summariesOf: (part) => nodeSummaries(sample[part], shards) };
}

/** The summaries of chunks merge as those of nodes do. `first` has the rows' columns. */
export async function sizesInPass(
  chunks: AsyncIterable<ExampleChunk>,
  first: Examples,
  { sites, classes }: SizesRequest,
): Promise<Sizes> {
  const like = toBeScaled(first);
  const counts = new Float64Array(classes);
  const wanted = joined([new Int32Array(), ...sites.map(({ rows }) => rows)]).sort();
  const sample = roomFor(wanted.length, like);
  const own = { inputs: new Summary(like.inputs.columns), targets: new Summary(like.targets.columns) };
  for await (const examples of chunks) {
    const chunk = { ...toBeScaled(examples), top: examples.top };
    const rows = sequence(chunk.inputs.rows);
    if (classes > 0) countClasses(counts, chunk.targets);
    own.inputs.merge(Summary.of(chunk.inputs, rows));
    own.targets.merge(Summary.of(chunk.targets, rows));
    keepRows(chunk, wanted, sample);
  }
  return {
    sample,
    counts,
    sites: sites.map(({ name, rows }) => ({ name, rows: rows.map((row) => placeIn(wanted, row)) })),
    summariesOf: (part) => [own[part]],
  };
}
