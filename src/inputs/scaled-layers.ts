// How the inputs and targets are scaled: by the network's summaries of its rows or, in a private run, by the schema alone.

import { addScaled } from '../arrays.js';
import type { Frame } from '../data/frame.js';
import type { Shards } from '../data/partition.js';
import type { Examples } from '../data/table.js';
import { type InputLayer, type OutputLayer, unscaledSpan } from '../model/architecture.js';
import { classWeightsOf } from '../preprocessing/class-weights.js';
import type { Collective } from '../preprocessing/collective.js';
import type { Schema } from '../preprocessing/for-model.js';
import { publicBrightest, scaleByRanges } from '../preprocessing/public-layers.js';
import type { Roles } from '../preprocessing/roles.js';
import {
  constantColumns,
  mergeSummaries,
  Summary,
  scaleInputs,
  scaleTargets,
} from '../preprocessing/scaling.js';
import { noticeOddUnits, type Site } from '../preprocessing/site-units.js';
import type { Notice } from '../preprocessing/tables.js';
import { MASKED_BYTES_PER_COLUMN, maskedSummary } from '../privacy/masked-agreement.js';
import type { ExamplePasses } from './examples.js';
import type { LayerOptions } from './layers.js';
import { sizesInPass, sizesOfHeld } from './survey.js';

export interface ScaledLayers {
  readonly input: InputLayer;
  readonly output: OutputLayer;
  readonly classWeights?: Float64Array;
  /** The mean of ‖x‖² over the scaled rows. */
  readonly energy: number;
  /** What one node tells the others of its rows, if anything. */
  readonly summaryBytes?: number;
}

interface DealtRows {
  readonly schema: Schema;
  readonly roles: Roles;
  readonly head: Frame;
  /** The number of training rows on all hosts together. */
  readonly rows: number;
  readonly train: Examples;
  readonly shards: Shards;
  readonly passes?: ExamplePasses;
  readonly sites: readonly Site[];
}

export async function scaleLayers(
  dealt: DealtRows,
  options: LayerOptions,
  hosts: Collective,
  notice: Notice,
): Promise<ScaledLayers> {
  const { head, schema } = dealt;
  const { activation, hidden, deskew, epsilon, classWeight, sums } = options;
  const arePixels = head.pixels !== undefined || (activation === 'conv' && hidden !== 0) || Boolean(deskew);
  const [brightest] =
    arePixels && sums
      ? await hosts.gather(publicBrightest(head, schema.input.columns), 'scale of pixels')
      : [];
  if (epsilon === undefined) return bySummaries(dealt, { ...options, arePixels, brightest }, hosts, notice);
  const { input, output } = schema;
  return {
    ...scaleByRanges(input.columns, arePixels ? (brightest ?? 1) : undefined),
    output,
    classWeights: classWeight
      ? classWeightsOf(classWeight, output, new Float64Array(output.classes?.length ?? 1))
      : undefined,
  };
}

async function bySummaries(
  { schema, roles, rows, train, shards, passes, sites }: DealtRows,
  {
    classWeight,
    online,
    sums,
    arePixels,
    brightest,
  }: LayerOptions & { arePixels: boolean; brightest?: number },
  hosts: Collective,
  notice: Notice,
): Promise<ScaledLayers> {
  const {
    output,
    input: { columns, spans: [span] = [] },
  } = schema;
  const request = { sites, classes: classWeight ? (output.classes?.length ?? 0) : 0 };
  const sizes = passes
    ? await sizesInPass(passes.train(), train, request)
    : sizesOfHeld(train, shards, request);
  const summaryOf = (part: keyof Examples): Promise<Summary> =>
    sums
      ? maskedSummary([...sizes.summariesOf(part)], sums)
      : mergeSummaries(sizes.sample[part].columns, sizes.summariesOf(part), hosts);
  const classWeights = classWeight
    ? classWeightsOf(
        classWeight,
        output,
        await (sums?.overHosts(sizes.counts) ?? sumOverHosts(sizes.counts, hosts)),
      )
    : undefined;

  // To compare the sites' units, each would have to show the size of its numbers.
  if (!sums && !arePixels) await noticeOddUnits(columns, sizes.sample.inputs, sizes.sites, notice, hosts);
  if (!sums && !output.classes) {
    const targets = output.targets.map((name) => ({ name, kind: 'number' }) as const);
    await noticeOddUnits(targets, sizes.sample.targets, sizes.sites, notice, hosts);
  }
  const summary = await summaryOf('inputs');
  if (brightest) summary.reach.fill(brightest);
  // The first rows of a stream say little of whether a column will vary.
  const constants =
    arePixels || online
      ? undefined
      : constantColumns(columns, summary, rows, (name) => roles.kept.includes(name), notice);
  return {
    ...(span
      ? { input: unscaledSpan(span), energy: 1 }
      : scaleInputs(columns, summary, arePixels, constants)),
    output: output.classes ? output : scaleTargets(output, await summaryOf('targets')),
    classWeights,
    summaryBytes:
      (sums ? MASKED_BYTES_PER_COLUMN : Summary.BYTES_PER_COLUMN) * (columns.length + train.targets.columns) +
      categoryBytes(schema) +
      sizes.counts.byteLength,
  };
}

function sumOverHosts(own: Float64Array, hosts: Collective): Promise<Float64Array> {
  return hosts.fold<Float64Array>((total = new Float64Array(own.length)) => {
    addScaled(total, 1, own);
    return total;
  }, 'totals');
}

function categoryBytes({ input, output }: Schema): number {
  const names = input.columns.flatMap((column) => (column.kind === 'category' ? column.categories : []));
  return Buffer.byteLength([...names, ...(output.classes ?? [])].join('\n'));
}
