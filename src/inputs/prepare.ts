import { sequence } from '../arrays.js';
import type { Hosting } from '../cluster/placement.js';
import type { Frame, ReadOptions } from '../data/frame.js';
import { checkColumns } from '../data/limits.js';
import { rowsOfNode, type Shards, shardsFromOwners } from '../data/partition.js';
import { frameOf, type Source } from '../data/source.js';
import type { Dataset, Examples } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Hooks } from '../options/hooks.js';
import { type OwnDataOptions, parsePartition } from '../options/options.js';
import { ALONE, type Collective, sourceOn, startsOf } from '../preprocessing/collective.js';
import type { Selection } from '../preprocessing/column-profile.js';
import { alignedWith, readOptionsFor, type Schema } from '../preprocessing/for-model.js';
import { withSchemaKinds } from '../preprocessing/schema.js';
import { type Site, siteOf } from '../preprocessing/site-units.js';
import {
  inputTableInPlace,
  labelledRows,
  type Notice,
  noKnownClass,
  targetTable,
} from '../preprocessing/tables.js';
import { withoutTotals } from '../preprocessing/totals.js';
import { quoted } from '../text.js';
import { deal } from './deal.js';
import { type ExamplePasses, emptyTable, examplesIn, examplesOf, roomFor } from './examples.js';
import { agreeOnLayers, agreeOnSchema, type LayerOptions } from './layers.js';
import { type Open, openAll } from './open-sources.js';
import { changed, FileInPasses, heldRows } from './row-source.js';
import { type ScaledLayers, scaleLayers } from './scaled-layers.js';
import { NO_OWNER, type Sites, sitesOnHost } from './sites.js';
import { countOf, SplitSource, tellOfUnlabelled } from './split-source.js';
import { surveyOf } from './survey.js';

const DEFAULT_NODES = 10;

/** A user's rows on their nodes, and all that the nodes agreed about them. */
export interface Prepared extends ScaledLayers {
  readonly dataset: Dataset;
  readonly passes?: ExamplePasses;
  readonly shards: Shards;
  readonly sites?: Sites;
  /** For all the nodes together. */
  readonly summaryBytes?: number;
  /** The number of training rows on all hosts together. */
  readonly rows: number;
  readonly hosting: Hosting;
}

type Options = LayerOptions & {
  /** For reading, unless the user has named the workers. */
  readonly mostThreads?: number;
};

/** Whether the rows are held or read in passes, the steps are the same. A held source is a single chunk. */
export async function prepare(sources: readonly Source[], options: Options, hooks: Hooks): Promise<Prepared> {
  const { logger, signal, cache, hosts = ALONE } = hooks;
  const notice: Notice = (text) => logger?.info(text);
  const { text = [], sums } = options;
  const partition = parsePartition(options.partition ?? 'iid');
  const grouping = partition?.kind === 'column' ? [partition.name] : [];
  const likelyNodes = options.nodes ?? (sources.length > 1 ? sources.length : DEFAULT_NODES);
  const threads = Math.min(options.workers ?? options.mostThreads ?? Infinity, likelyNodes);
  const scanners: ReadOptions['scanners'] = () => hooks.earlyThreads?.start(threads, options.timeout);
  const open: Open = async (source, readOptions, name) =>
    options.passes && typeof source === 'string'
      ? FileInPasses.open(source, readOptions, hooks)
      : heldRows(await frameOf(source, { ...readOptions, cache }, name));
  const declared = options.schema === undefined ? undefined : await agreeOnSchema(options.schema, hosts);
  const readOptions = {
    ...trainingReadOptions({ ...options, text: [...text, ...grouping] }, signal),
    scanners,
    publicNames: sums && [...(options.target ?? []), ...(declared?.columns.map(({ name }) => name) ?? [])],
  };
  const opened = await openAll(sources, declared ? withSchemaKinds(readOptions, declared) : readOptions, {
    ...{ open, hosts, declared },
    staySparse: keepsSparse(options),
    isMasked: sums !== undefined,
  });
  const { span } = opened;
  const { splits, surveys, roles, schema } = await agreeOnLayers(
    opened,
    { ...options, declared, reserved: grouping.map((name) => [name, '--partition'] as const) },
    hosts,
    notice,
  );
  const {
    output,
    input: { columns, dialect },
  } = schema;
  const { head } = splits[0];
  const training = surveys.map(({ train }) => train);
  const ownRows = countOf(splits, 'train');

  const tests =
    options.test === undefined
      ? { splits, selections: surveys.map(({ test }) => test) }
      : await testFile(schema, options.test, open, { ...options, signal, scanners }, notice);
  const testRows = countOf(tests.splits, 'test');
  const test = testRows > 0 ? examplesOf(schema, tests.selections, notice) : undefined;
  if (options.test !== undefined && test?.targets.values.every(Number.isNaN))
    throw new InputError(noKnownClass(tests.splits[0].head, output));
  // Nothing looks at a lone file's cells from here on, unless they say which node has each row.
  const isSpent =
    !options.passes &&
    !span &&
    !cache &&
    sources.length === 1 &&
    typeof sources[0] === 'string' &&
    grouping.length === 0;
  const train = isSpent
    ? {
        targets: targetTable(output, training, notice),
        inputs: inputTableInPlace(columns, training[0], notice),
      }
    : examplesOf(schema, training, notice);
  const passes = options.passes && {
    train: () => examplesIn(schema, splits, 'train'),
    test: () => examplesIn(schema, tests.splits, 'test'),
  };

  const { groups, testOwner, ...dealt } = await deal(
    splits,
    { output, heldTargets: passes ? undefined : train.targets },
    options,
    notice,
    hooks.hosts ? 1 : DEFAULT_NODES,
  );
  const starts = await startsOf(hosts, dealt.offsets.length - 1);
  const nodes = starts[hosts.count];
  const shards =
    hosts.count > 1
      ? shardsFromOwners(
          dealt.owner.map((node) => starts[hosts.index] + node),
          nodes,
        )
      : dealt;
  const hosting = { index: hosts.index, starts };
  const names = groups ?? sources.map((source) => (typeof source === 'string' ? source : ''));
  const isHeldOut = options.test === undefined;
  // A lone node has all the rows that are held out and, on a host, those of its --test.
  const isLone = dealt.offsets.length === 2 && (isHeldOut || hosts.count > 1);
  const allOf = (owner: number): Int32Array => new Int32Array(testRows).fill(owner);
  const ownTestOwner = isLone ? allOf(0) : testOwner && (isHeldOut ? testOwner : allOf(NO_OWNER));
  const sites = ownTestOwner && sitesOnHost({ testOwner: ownTestOwner, names }, hosting);
  const rows = (await startsOf(hosts, ownRows))[hosts.count];
  const siteRows = sums ? [] : sitesOf(splits, dealt, groups, hosts);
  const scaled = await scaleLayers(
    { schema, roles, head, rows, train, shards, passes, sites: siteRows },
    options,
    hosts,
    notice,
  );
  const { input, summaryBytes } = scaled;
  if (!span) checkColumns('With an input for each category, the data', input.scale.length);
  const unread = (): Examples => ({
    inputs: emptyTable(testRows, 0),
    targets: emptyTable(testRows, train.targets.columns),
  });
  return {
    dataset: {
      ...(passes ? { train: roomFor(0, train), test: test && unread() } : { train, test }),
      classes: output.classes,
    },
    passes,
    shards,
    sites,
    ...scaled,
    input: { ...input, dialect },
    summaryBytes: summaryBytes && summaryBytes * nodes,
    rows,
    hosting,
  };
}

/** Whether LIBSVM rows would stay sparse. Deskewing takes them as images, and a private run centres them. */
export function keepsSparse({ hidden, deskew, epsilon }: OwnDataOptions): boolean {
  return hidden === 0 && !deskew && epsilon === undefined;
}

export function trainingReadOptions(
  { missing, decimal, header, sheet, memory, target, task, ignore, text = [] }: OwnDataOptions,
  signal?: AbortSignal,
): ReadOptions {
  const asText = [...text, ...(task === 'classification' ? (target ?? []) : [])];
  return { missing, decimal, header, sheet, memory, signal, labels: target, ignore, text: asText };
}

async function testFile(
  schema: Schema,
  source: Source,
  open: Open,
  { missing, decimal, header, sheet, memory, signal, scanners }: ReadOptions,
  notice: Notice,
): Promise<{ splits: SplitSource[]; selections: Selection[] }> {
  const { targets, classes } = schema.output;
  const file = await open(
    source,
    readOptionsFor(schema, { missing, decimal, header, sheet, memory, signal, scanners }),
    'the test x',
  );
  const split = await SplitSource.count(
    changed(file, (frame) => alignedWith(schema, frame)),
    targets,
  );
  split.leaveOut(notice);
  split.holdOut((rows) => new Uint8Array(rows).fill(1));
  return { splits: [split], selections: [(await surveyOf(split, [], classes ? targets : [])).test] };
}

/** A site for each value of the `--partition` column, or else for each file. */
function sitesOf(
  splits: readonly SplitSource[],
  dealt: Shards,
  groups: readonly string[] | undefined,
  hosts: Collective,
): Site[] {
  const names =
    groups?.map((group) => `the rows of ${quoted(group)}`) ?? splits.map(({ head }) => sourceOn(hosts, head));
  if (groups || splits.length > 1) return names.map((name, node) => siteOf(name, rowsOfNode(dealt, node)));
  // A lone site has none to differ from.
  return hosts.count > 1 ? [siteOf(names[0], sequence(dealt.rows.length))] : [];
}

export function usableRows(frame: Frame, targets: readonly string[], notice: Notice): Selection {
  const selection = labelledRows(frame, targets);
  tellOfUnlabelled(frame.source, frame.rows, selection.rows.length, targets, notice);
  return withoutTotals(selection, targets, notice);
}
