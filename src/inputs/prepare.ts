import type { Hosting } from '../cluster/placement.js';
import type { Frame, ReadOptions } from '../data/frame.js';
import { checkColumns } from '../data/limits.js';
import { partitionRows, rowsOfNode, type Shards, shardsFromOwners } from '../data/partition.js';
import { frameOf, framesOf, type Source } from '../data/source.js';
import type { Dataset, Examples, Table } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Column, InputLayer, OutputLayer } from '../model/architecture.js';
import type { Hooks } from '../options/hooks.js';
import { type OwnDataOptions, parsePartition } from '../options/options.js';
import { ALONE, type Collective, sourceOn, startsOf } from '../preprocessing/collective.js';
import { agreeOnColumns, gatherProfiles, type Selection } from '../preprocessing/column-profile.js';
import { alignedWith, readOptionsFor, type Schema } from '../preprocessing/for-model.js';
import { agreeOnRoles, type Roles } from '../preprocessing/roles.js';
import { holdOut, ownersByColumn, ownersByFile, testRandom } from '../preprocessing/row-assignment.js';
import {
  constantColumns,
  networkSummary,
  Summary,
  scaleInputs,
  scaleTargets,
} from '../preprocessing/scaling.js';
import { noticeOddUnits, sitesByFile } from '../preprocessing/site-units.js';
import {
  inputTable,
  inputTableInPlace,
  labelledRows,
  type Notice,
  noKnownClass,
  pixelColumns,
  targetTable,
  withFeatureFields,
} from '../preprocessing/tables.js';
import { agreeOnTask } from '../preprocessing/task.js';
import { withoutTotals } from '../preprocessing/totals.js';
import { counted, listed, quoted } from '../text.js';

const DEFAULT_NODES = 10;

/** A user's rows on their nodes, and all that the nodes agreed about them. */
export interface Prepared {
  readonly dataset: Dataset;
  readonly shards: Shards;
  readonly input: InputLayer;
  readonly output: OutputLayer;
  /** The mean of ‖x‖² over the scaled rows. */
  readonly energy: number;
  readonly summaryBytes: number;
  /** The number of training rows on all hosts together. */
  readonly rows: number;
  readonly hosting: Hosting;
}

type Options = OwnDataOptions & { readonly seed: number; readonly testFraction: number };

export async function prepare(sources: readonly Source[], options: Options, hooks: Hooks): Promise<Prepared> {
  const { logger, signal, hosts = ALONE } = hooks;
  const notice: Notice = (text) => logger?.info(text);
  const { missing, decimal, header, text = [] } = options;
  const partition = parsePartition(options.partition ?? 'iid');
  const grouping = partition?.kind === 'column' ? [partition.name] : [];
  const likelyNodes = options.nodes ?? (sources.length > 1 ? sources.length : DEFAULT_NODES);
  const scanners: ReadOptions['scanners'] = () =>
    hooks.earlyThreads?.start(Math.min(options.workers ?? Infinity, likelyNodes), options.timeout);
  const frames = await readAll(
    sources,
    { ...trainingReadOptions({ ...options, text: [...text, ...grouping] }, signal), scanners },
    hosts,
  );

  const reserved = grouping.map((name) => [name, '--partition'] as const);
  const roles = await agreeOnRoles(frames, { ...options, reserved }, notice, hosts);
  const firstFile = (await startsOf(hosts, frames.length))[hosts.index];
  const splits = frames.map((frame, file) =>
    holdOut(
      usableRows(frame, roles.targets, notice),
      options.testFraction,
      testRandom(options.seed, firstFile + file),
    ),
  );
  const training = splits.map(({ train }) => train);
  const output = await agreeOnTask(training, roles.targets, options.task ?? 'auto', notice, hosts);
  const [dialect] = await hosts.gather({
    ...frames[0].dialect,
    missing: missing ?? frames[0].dialect?.missing,
  });
  const schema = {
    input: { columns: await columnsOf(training, roles, notice, hosts), dialect },
    output,
  };

  let testing = splits.map(({ test }) => test);
  if (options.test !== undefined) {
    const frame = alignedWith(
      schema,
      await frameOf(options.test, readOptionsFor(schema, { missing, decimal, header, signal }), 'the test x'),
    );
    testing = [usableRows(frame, output.targets, notice)];
  }
  const test = testing.some(({ rows }) => rows.length > 0) ? examplesOf(schema, testing, notice) : undefined;
  if (options.test !== undefined && test?.targets.values.every(Number.isNaN))
    throw new InputError(noKnownClass(testing[0].frame, output));
  // Nothing looks at a lone file's cells from here on, unless they say which node has each row.
  const isSpent = sources.length === 1 && typeof sources[0] === 'string' && grouping.length === 0;
  const train = isSpent
    ? {
        targets: targetTable(output, training, notice),
        inputs: inputTableInPlace(schema.input.columns, training[0], notice),
      }
    : examplesOf(schema, training, notice);

  const { groups, ...dealt } = deal(
    training,
    train.targets,
    output,
    options,
    notice,
    hooks.hosts ? 1 : DEFAULT_NODES,
  );
  const sites = groups
    ? groups.map((group, node) => ({ name: `the rows of ${quoted(group)}`, rows: rowsOfNode(dealt, node) }))
    : sitesByFile(training, hosts);
  const arePixels =
    frames[0].pixels !== undefined || options.activation === 'conv' || Boolean(options.deskew);
  const { columns } = schema.input;
  if (!arePixels) await noticeOddUnits(columns, train.inputs, sites, notice, hosts);
  if (!output.classes) {
    const targets = output.targets.map((name) => ({ name, kind: 'number' }) as const);
    await noticeOddUnits(targets, train.targets, sites, notice, hosts);
  }
  const starts = await startsOf(hosts, dealt.offsets.length - 1);
  const nodes = starts[hosts.count];
  const shards =
    hosts.count > 1
      ? shardsFromOwners(
          dealt.owner.map((node) => starts[hosts.index] + node),
          nodes,
        )
      : dealt;
  const rows = (await startsOf(hosts, shards.rows.length))[hosts.count];
  const summary = await networkSummary(train.inputs, shards, hosts);
  // The first rows of a stream say little of whether a column will vary.
  const constants =
    arePixels || options.online
      ? undefined
      : constantColumns(columns, summary, rows, (name) => roles.kept.includes(name), notice);
  const { input, energy } = scaleInputs(columns, summary, arePixels, constants);
  checkColumns('With an input for each category, the data', input.scale.length);
  const summaryBytes =
    Summary.BYTES_PER_COLUMN * (train.inputs.columns + train.targets.columns) + categoryBytes(schema);
  return {
    dataset: { train, test, classes: output.classes },
    shards,
    input: { ...input, dialect },
    output: output.classes
      ? output
      : scaleTargets(output, await networkSummary(train.targets, shards, hosts)),
    energy,
    summaryBytes: summaryBytes * nodes,
    rows,
    hosting: { index: hosts.index, starts },
  };
}

export function trainingReadOptions(
  { missing, decimal, header, target, task, ignore, text = [] }: OwnDataOptions,
  signal?: AbortSignal,
): ReadOptions {
  const asText = [...text, ...(task === 'classification' ? (target ?? []) : [])];
  return { missing, decimal, header, signal, labels: target, ignore, text: asText };
}

async function readAll(
  sources: readonly Source[],
  options: ReadOptions,
  hosts: Collective,
): Promise<Frame[]> {
  const frames = await framesOf(sources, options, 'node');
  const own = frames.map(({ pixels, features, ...frame }) => ({
    source: sourceOn(hosts, frame),
    kind: pixels ? `images of ${counted(pixels.columns, 'pixel')}` : features ? 'LIBSVM rows' : 'a table',
    first: features?.indices.includes(0) ? 0 : 1,
    end: features?.columns ?? 0,
  }));
  const files = (await hosts.gather(own)).flat();
  const odd = files.find(({ kind }) => kind !== files[0].kind);
  if (odd) {
    throw new InputError(
      `${files[0].source} holds ${files[0].kind} and ${odd.source} ${odd.kind}. Give files of one kind.`,
    );
  }
  const first = files.reduce((least, file) => Math.min(least, file.first), 1);
  const end = files.reduce((most, file) => Math.max(most, file.end), first);
  return frames.map((frame) => withFeatureFields(frame, first, end));
}

export function usableRows(frame: Frame, targets: readonly string[], notice: Notice): Selection {
  const selection = labelledRows(frame, targets);
  const dropped = frame.rows - selection.rows.length;
  if (selection.rows.length === 0)
    throw new InputError(`${frame.source} has no row with a value for ${listed(targets)}.`);
  if (dropped > 0)
    notice(`${frame.source}: left out ${counted(dropped, 'row')} with no value for ${listed(targets)}.`);
  return withoutTotals(selection, targets, notice);
}

async function columnsOf(
  training: readonly Selection[],
  { inputs, kept }: Roles,
  notice: Notice,
  hosts: Collective,
): Promise<Column[]> {
  const { pixels, source } = training[0].frame;
  if (pixels) return pixelColumns(pixels);
  const isKept = (name: string): boolean => kept.includes(name);
  const columns = agreeOnColumns(
    inputs,
    await gatherProfiles(inputs, training, isKept, hosts),
    isKept,
    notice,
  );
  if (columns.length === 0)
    throw new InputError(`${source} has no column to learn from, besides the target.`);
  return columns;
}

export function examplesOf(
  { input, output }: Schema,
  selections: readonly Selection[],
  notice: Notice,
): Examples {
  return {
    inputs: inputTable(input.columns, selections, notice),
    targets: targetTable(output, selections, notice),
  };
}

function deal(
  training: readonly Selection[],
  targets: Table,
  { classes }: OutputLayer,
  options: Options,
  notice: Notice,
  usualNodes: number,
): Shards & { groups?: readonly string[] } {
  const { nodes, seed } = options;
  const fixedBy = (cause: string, count: number, owner: Int32Array): Shards => {
    if (nodes === undefined || nodes === count) return shardsFromOwners(owner, count);
    throw new InputError(
      `${cause} ${counted(count, 'node')}, but --nodes or --topology gives ${nodes}. Make them agree.`,
    );
  };
  if (training.length > 1) {
    if (options.partition)
      throw new InputError('--partition splits one file. With several, each is a node: leave it out.');
    return fixedBy('The files make', training.length, ownersByFile(training));
  }
  const partition = parsePartition(options.partition ?? 'iid') ?? { kind: 'iid' };
  if (partition.kind !== 'column') {
    return partitionRows(partition, {
      targets,
      classes: classes?.length,
      nodes: nodes ?? Math.min(usualNodes, targets.rows),
      seed,
    });
  }
  const { owner, groups } = ownersByColumn(training[0], partition.name);
  notice(`From node 0, the nodes hold ${listed(groups)}.`);
  return { ...fixedBy(`The values of ${quoted(partition.name)} make`, groups.length, owner), groups };
}

function categoryBytes({ input, output }: Schema): number {
  const names = input.columns.flatMap((column) => (column.kind === 'category' ? column.categories : []));
  return Buffer.byteLength([...names, ...(output.classes ?? [])].join('\n'));
}
