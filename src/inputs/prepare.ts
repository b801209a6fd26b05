import { addScaled, sequence } from '../arrays.js';
import type { Hosting } from '../cluster/placement.js';
import type { Frame, ReadOptions } from '../data/frame.js';
import { checkColumns } from '../data/limits.js';
import { rowsOfNode, type Shards, shardsFromOwners } from '../data/partition.js';
import { frameOf, type Source } from '../data/source.js';
import type { Dataset, Examples } from '../data/table.js';
import { InputError } from '../errors.js';
import {
  type Column,
  type InputLayer,
  type OutputLayer,
  type Span,
  unscaledSpan,
} from '../model/architecture.js';
import type { Hooks } from '../options/hooks.js';
import { type OwnDataOptions, parsePartition } from '../options/options.js';
import { classWeightsOf } from '../preprocessing/class-weights.js';
import { ALONE, type Collective, sourceOn, startsOf } from '../preprocessing/collective.js';
import { agreeOnColumns, gatherProfiles, type Selection } from '../preprocessing/column-profile.js';
import { alignedWith, readOptionsFor, type Schema } from '../preprocessing/for-model.js';
import { agreeOnRoles, type Roles, requireSameColumns } from '../preprocessing/roles.js';
import { testRandom } from '../preprocessing/row-assignment.js';
import { constantColumns, Summary, scaleInputs, scaleTargets } from '../preprocessing/scaling.js';
import { noticeOddUnits, type Site, siteOf } from '../preprocessing/site-units.js';
import {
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
import { counted, quoted } from '../text.js';
import { deal } from './deal.js';
import { type ExamplePasses, emptyTable, examplesIn, examplesOf, roomFor } from './examples.js';
import { changed, FileInPasses, heldRows, type RowSource } from './row-source.js';
import { NO_OWNER, type Sites, sitesOnHost } from './sites.js';
import { countOf, SplitSource, tellOfUnlabelled } from './split-source.js';
import { type Survey, sizesInPass, sizesOfHeld, surveyOf } from './survey.js';

const DEFAULT_NODES = 10;

/** A user's rows on their nodes, and all that the nodes agreed about them. */
export interface Prepared {
  readonly dataset: Dataset;
  readonly passes?: ExamplePasses;
  readonly shards: Shards;
  readonly sites?: Sites;
  readonly input: InputLayer;
  readonly output: OutputLayer;
  readonly classWeights?: Float64Array;
  /** The mean of ‖x‖² over the scaled rows. */
  readonly energy: number;
  readonly summaryBytes: number;
  /** The number of training rows on all hosts together. */
  readonly rows: number;
  readonly hosting: Hosting;
}

type Options = OwnDataOptions & {
  readonly seed: number;
  readonly testFraction: number;
  /** For reading, unless the user has named the workers. */
  readonly mostThreads?: number;
  /** Given if files are to be read in passes. It refuses a number of rows that is too great even for those. */
  readonly passes?: { requireRoom(rows: number): void };
};

/** Whether the rows are held or read in passes, the steps are the same. A held source is a single chunk. */
export async function prepare(sources: readonly Source[], options: Options, hooks: Hooks): Promise<Prepared> {
  const { logger, signal, cache, hosts = ALONE } = hooks;
  const notice: Notice = (text) => logger?.info(text);
  const { missing, text = [], task = 'auto' } = options;
  const partition = parsePartition(options.partition ?? 'iid');
  const grouping = partition?.kind === 'column' ? [partition.name] : [];
  const likelyNodes = options.nodes ?? (sources.length > 1 ? sources.length : DEFAULT_NODES);
  const threads = Math.min(options.workers ?? options.mostThreads ?? Infinity, likelyNodes);
  const scanners: ReadOptions['scanners'] = () => hooks.earlyThreads?.start(threads, options.timeout);
  const open: Open = async (source, readOptions, name) =>
    options.passes && typeof source === 'string'
      ? FileInPasses.open(source, readOptions, hooks)
      : heldRows(await frameOf(source, { ...readOptions, cache }, name));
  const { files, span } = await openAll(
    sources,
    { ...trainingReadOptions({ ...options, text: [...text, ...grouping] }, signal), scanners },
    open,
    hosts,
    keepsSparse(options),
  );

  const roleOptions = { ...options, reserved: grouping.map((name) => [name, '--partition'] as const) };
  const roles = await agreeOnRoles(
    files.map(({ head }) => head),
    roleOptions,
    notice,
    hosts,
  );
  const splits: SplitSource[] = [];
  for (const file of files) splits.push(await SplitSource.count(file, roles.targets));
  await requireSameColumns(splits, roleOptions, hosts);
  options.passes?.requireRoom(countOf(splits, 'train'));
  const firstFile = (await startsOf(hosts, files.length))[hosts.index];
  const surveys: Survey[] = [];
  for (const [file, split] of splits.entries()) {
    split.leaveOut(notice);
    split.holdOut(options.testFraction, testRandom(options.seed, firstFile + file));
    surveys.push(await surveyOf(split, roles.inputs, task === 'regression' ? [] : roles.targets));
  }
  const training = surveys.map(({ train }) => train);
  const ownRows = countOf(splits, 'train');
  const output = await agreeOnTask(
    { selections: training, rows: ownRows },
    roles.targets,
    task,
    notice,
    hosts,
  );
  const { head } = splits[0];
  const [dialect] = await hosts.gather(
    { ...head.dialect, missing: missing ?? head.dialect?.missing },
    'dialect',
  );
  const schema = {
    input: {
      ...(span ? unscaledSpan(span) : { columns: await columnsOf(head, surveys, roles, notice, hosts) }),
      dialect,
    },
    output,
  };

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
        inputs: inputTableInPlace(schema.input.columns, training[0], notice),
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
  const { classWeight } = options;
  const request = {
    sites: sitesOf(splits, dealt, groups, hosts),
    classes: classWeight ? (output.classes?.length ?? 0) : 0,
  };
  const sizes = passes
    ? await sizesInPass(passes.train(), train, request, hosts)
    : sizesOfHeld(train, shards, request, hosts);
  const classWeights = classWeight
    ? classWeightsOf(classWeight, output, await sumOverHosts(sizes.counts, hosts))
    : undefined;

  const arePixels =
    head.pixels !== undefined ||
    (options.activation === 'conv' && options.hidden !== 0) ||
    Boolean(options.deskew);
  const { columns } = schema.input;
  if (!arePixels) await noticeOddUnits(columns, sizes.sample.inputs, sizes.sites, notice, hosts);
  if (!output.classes) {
    const targets = output.targets.map((name) => ({ name, kind: 'number' }) as const);
    await noticeOddUnits(targets, sizes.sample.targets, sizes.sites, notice, hosts);
  }
  const summary = await sizes.summaryOf('inputs');
  // The first rows of a stream say little of whether a column will vary.
  const constants =
    arePixels || options.online
      ? undefined
      : constantColumns(columns, summary, rows, (name) => roles.kept.includes(name), notice);
  const { input, energy } = span
    ? { input: unscaledSpan(span), energy: 1 }
    : scaleInputs(columns, summary, arePixels, constants);
  if (!span) checkColumns('With an input for each category, the data', input.scale.length);
  const summaryBytes =
    Summary.BYTES_PER_COLUMN * (columns.length + train.targets.columns) +
    categoryBytes(schema) +
    sizes.counts.byteLength;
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
    input: { ...input, dialect },
    output: output.classes ? output : scaleTargets(output, await sizes.summaryOf('targets')),
    classWeights,
    energy,
    summaryBytes: summaryBytes * nodes,
    rows,
    hosting,
  };
}

/** Whether LIBSVM rows would stay sparse. Deskewing takes them as images. */
export function keepsSparse({ hidden, deskew }: OwnDataOptions): boolean {
  return hidden === 0 && !deskew;
}

function sumOverHosts(own: Float64Array, hosts: Collective): Promise<Float64Array> {
  return hosts.fold<Float64Array>((total = new Float64Array(own.length)) => {
    addScaled(total, 1, own);
    return total;
  }, 'totals');
}

export function trainingReadOptions(
  { missing, decimal, header, sheet, memory, target, task, ignore, text = [] }: OwnDataOptions,
  signal?: AbortSignal,
): ReadOptions {
  const asText = [...text, ...(task === 'classification' ? (target ?? []) : [])];
  return { missing, decimal, header, sheet, memory, signal, labels: target, ignore, text: asText };
}

/** `name` is what messages call arrays. */
type Open = (source: Source, options: ReadOptions, name: string) => Promise<RowSource>;

/** LIBSVM features become columns like any others, unless they are to stay sparse. They then have a `span`. */
async function openAll(
  sources: readonly Source[],
  options: ReadOptions,
  open: Open,
  hosts: Collective,
  staySparse: boolean,
): Promise<{ files: RowSource[]; span?: Span }> {
  const opened: RowSource[] = [];
  const own = [];
  for (const source of sources) {
    const file = await open(source, options, sources.length > 1 ? `x of node ${opened.length}` : 'x');
    const { pixels, features } = file.head;
    let [first, end] = [1, 0];
    // LIBSVM rows have no header, so only a pass over them can tell which features there are.
    for await (const frame of features ? file.frames() : []) {
      if (frame.features?.indices.includes(0)) first = 0;
      end = frame.features?.columns ?? 0;
    }
    const kind = pixels
      ? `images of ${counted(pixels.columns, 'pixel')}`
      : features
        ? 'LIBSVM rows'
        : 'a table';
    opened.push(file);
    own.push({ source: sourceOn(hosts, file.head), kind, first, end });
  }
  const files = (await hosts.gather(own, 'kinds of files')).flat();
  const odd = files.find(({ kind }) => kind !== files[0].kind);
  if (odd) {
    throw new InputError(
      `${files[0].source} holds ${files[0].kind} and ${odd.source} ${odd.kind}. Give files of one kind.`,
    );
  }
  const first = files.reduce((least, file) => Math.min(least, file.first), 1);
  const end = files.reduce((most, file) => Math.max(most, file.end), first);
  if (staySparse && end > first) return { files: opened, span: { first, count: end - first } };
  return { files: opened.map((file) => changed(file, (frame) => withFeatureFields(frame, first, end))) };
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
  split.holdOut(1);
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

async function columnsOf(
  { pixels, source }: Frame,
  surveys: readonly Survey[],
  { inputs, kept }: Roles,
  notice: Notice,
  hosts: Collective,
): Promise<Column[]> {
  if (pixels) return pixelColumns(pixels);
  const isKept = (name: string): boolean => kept.includes(name);
  const columns = agreeOnColumns(
    inputs,
    await gatherProfiles(
      inputs,
      surveys.map(({ profiles }) => profiles),
      isKept,
      hosts,
    ),
    isKept,
    notice,
  );
  if (columns.length === 0)
    throw new InputError(`${source} has no column to learn from, besides the target.`);
  return columns;
}

function categoryBytes({ input, output }: Schema): number {
  const names = input.columns.flatMap((column) => (column.kind === 'category' ? column.categories : []));
  return Buffer.byteLength([...names, ...(output.classes ?? [])].join('\n'));
}
