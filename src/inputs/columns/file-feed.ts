import { joined, sequence } from '../../arrays.js';
import type { Frame } from '../../data/frame.js';
import { type LabelledRows, marginsOf } from '../../data/labelled-rows.js';
import { framesOf, isFrame, type Source } from '../../data/source.js';
import { InputError } from '../../errors.js';
import { statsOf } from '../../files/byte-stream.js';
import { type InputLayer, type OutputLayer, widthOf } from '../../model/architecture.js';
import { inTargetUnits, scoresOf, type TestAnswers } from '../../model/scores.js';
import type { Hooks } from '../../options/hooks.js';
import { requireAgents, splitColumns } from '../../preprocessing/column-split.js';
import { joinedFor, readForModel } from '../../preprocessing/for-model.js';
import { type JoinedFrame, joinColumns } from '../../preprocessing/joining.js';
import { linearInputs, scaleBulk } from '../../preprocessing/linear-inputs.js';
import { NumericTarget, scalingOf } from '../../preprocessing/linear-target.js';
import { fieldNamed } from '../../preprocessing/roles.js';
import { holdOut, testRandom } from '../../preprocessing/row-assignment.js';
import { sameNamedColumns } from '../../preprocessing/row-matching.js';
import { Summary, scaleInputs } from '../../preprocessing/scaling.js';
import { inputTable, type Notice, targetTable } from '../../preprocessing/tables.js';
import { TwoClasses } from '../../preprocessing/two-classes.js';
import { Random } from '../../random.js';
import { columnSolver } from '../../solvers/catalogue.js';
import { isBatch } from '../../solvers/columns/definition.js';
import { usableRows } from '../prepare.js';
import { type Feed, type LoadedColumns, linearModel, withLoss } from './feed.js';
import { joinHostColumns } from './host-columns.js';
import { LabelRuns } from './label-runs.js';
import { withRemoteFiles } from './remote-files.js';
import { type FeedOptions, readOptionsOf, surveyColumns } from './survey.js';

/** One file whose columns are dealt to the agents, or a file for each agent. */
export async function fileFeed(
  sources: readonly Source[],
  options: FeedOptions,
  { logger, signal, hosts, cache }: Hooks,
): Promise<Feed> {
  const notice: Notice = (text) => logger?.info(text);
  const own = await framesOf(sources, { ...readOptionsOf(options, signal), cache }, 'agent');
  const others = hosts && (await withRemoteFiles(own, [options.key, options.target?.[0]], hosts));
  const frames = others?.frames ?? own;
  const areCompared = !hosts && (await compareIdentifiers(sources, own, options, { signal, cache }));
  const frame = joinColumns(frames, options.key, options.target?.[0], areCompared ? undefined : notice);

  const intercept = options.intercept ?? (others?.hasBulk ? false : undefined);
  const { target, column, columnsIn, ...survey } = surveyColumns(frame, { ...options, intercept }, notice);
  const constant = survey.constant && (!hosts || hosts.index === hosts.count - 1);
  const { train, test } = holdOut(
    usableRows(frame, [target], notice),
    options.testFraction,
    testRandom(options.seed, 0),
  );
  const labeller = survey.isRegression
    ? new NumericTarget(target, column, scalingOf(frame, column, train.rows, survey.constant))
    : new TwoClasses(target, column).survey(frame);
  for (let row = 0; row < frame.rows; row++) labeller.labelOf(frame, row);
  const output = withLoss(labeller.outputLayer(frame), options.loss);
  const input = {
    ...inputLayerOf(frame, train.rows, columnsIn(train.rows), notice),
    dialect: frame.dialect,
    key: frames.length > 1 ? options.key : undefined,
  };
  const { agents, owners } = ownersOf(
    frame,
    input,
    constant,
    { count: own.length, first: others?.firstOwn ?? 0 },
    options,
  );

  const encode = (part: JoinedFrame, rows: Int32Array): LabelledRows => {
    const labels = Float64Array.from(targetTable(output, [{ frame: part, rows }], notice).values);
    const unknown = labels.findIndex((label) => Number.isNaN(label));
    if (unknown >= 0)
      throw new InputError(`${part.source} has a third class, which no training row has. Correct it.`);
    const [shift, scale] = output.classes ? [0.5, 0.5] : [output.shift[0], output.scale[0]];
    for (let row = 0; row < labels.length; row++) labels[row] = (labels[row] - shift) / scale;
    return linearInputs(input, { frame: part, rows }, { constant, labels, notice });
  };
  const testFrame = await testFrameOf({ input, output }, options, { signal, hosts, cache }, notice);
  const testRows = testFrame ? usableRows(testFrame, output.targets, notice).rows : test.rows;
  // Every host draws the same order, since they have the same rows and the same seed.
  const order = options.shuffle
    ? new Random(options.seed, 'row order').shuffle(train.rows.slice())
    : train.rows;
  const loaded = {
    ...{ agents, constant, input, output },
    rows: encode(frame, order),
    owners,
    test: testRows.length > 0 ? encode(testFrame ?? frame, testRows) : undefined,
  };
  if (!isBatch(columnSolver(options.solver)))
    new LabelRuns(survey.isRegression).add(loaded.rows.labels).warnIfSorted('Add --shuffle.', logger);
  return wholeFeed(hosts ? await joinHostColumns(loaded, hosts) : loaded);
}

/**
 * The reader keeps no identifiers or dates. Where files without a key share such a column, they are read again with
 * it as text, so that joining can refuse rows in different orders. Returns whether that was done.
 */
async function compareIdentifiers(
  sources: readonly Source[],
  frames: readonly Frame[],
  options: FeedOptions,
  { signal, cache }: Hooks,
): Promise<boolean> {
  const target = options.target?.[0];
  const text = sameNamedColumns(frames, target)
    .flat()
    .filter(({ frame, column }) => ['identifier', 'date'].includes(frame.fields[column].kind))
    .map(({ name }) => name);
  const canReadAgain = (source: Source): boolean =>
    typeof source === 'string' ? statsOf(source)?.isFile() === true : !isFrame(source);
  if (options.key !== undefined || text.length === 0 || !sources.every(canReadAgain)) return false;
  const reading = readOptionsOf({ ...options, text: [...(options.text ?? []), ...text] }, signal);
  joinColumns(await framesOf(sources, { ...reading, cache }, 'agent'), undefined, target);
  return true;
}

export function wholeFeed(whole: LoadedColumns): Feed {
  const { agents, constant, input, owners } = whole;
  return {
    agents,
    target: whole.output.targets[0],
    targetScale: whole.output.classes ? undefined : whole.output.scale[0],
    constant,
    inputs: owners.length,
    testRows: whole.test?.rows ?? 0,
    whole,
    hasModel: true,
    chunks: () => [whole],
    learnt(weights, margins, temperature) {
      const output = { ...whole.output, temperature };
      const answers = whole.test && answersOf(output, whole.test, margins ?? marginsOf(whole.test, weights));
      return {
        model: linearModel(input, output, weights),
        owner: owners.slice(0, input.scale.length),
        test: answers && scoresOf(output, answers.targets, answers.outputs),
        answers,
      };
    },
    close: async () => {},
  };
}

/** The labels as class numbers or in the target's units, beside the outputs. */
function answersOf(output: OutputLayer, { rows, labels }: LabelledRows, margins: Float64Array): TestAnswers {
  const values = output.classes
    ? labels.map((label) => Number(label > 0))
    : inTargetUnits(output, labels.slice());
  return { targets: { rows, columns: 1, values }, outputs: inTargetUnits(output, margins.slice()) };
}

/** Each column's statistics are its own agent's, so there is nothing to agree on. */
function inputLayerOf(
  frame: JoinedFrame,
  rows: Int32Array,
  columns: InputLayer['columns'],
  notice: Notice,
): InputLayer {
  const table = inputTable(columns, [{ frame, rows }], notice);
  const { input } = scaleInputs(columns, Summary.of(table, sequence(rows.length)), false);
  const bulk = frame.bulk.map((part) => scaleBulk(part, rows));
  const scale = joined([input.scale, ...bulk.map((part) => part.scale)]);
  const shift = new Float64Array(scale.length);
  shift.set(input.shift);
  return { columns: input.columns, spans: bulk.map(({ span }) => span), shift, scale };
}

/** The agent of each input, and last of the constant. */
function ownersOf(
  frame: JoinedFrame,
  { columns, spans = [] }: InputLayer,
  constant: boolean,
  files: { readonly count: number; readonly first: number },
  options: FeedOptions,
): { agents: number; owners: Int32Array } {
  const names = columns.map(({ name }) => name);
  const inBulk = spans.reduce((sum, { count }) => sum + count, 0);
  let split: { agents: number; owners: Int32Array };
  if (files.count === 1 || options.solver === 'sgd')
    split = splitColumns({ source: frame.source, names, inBulk, constant }, options);
  else {
    if (options.split)
      throw new InputError(
        '--split deals the columns of one file. With several, each is an agent: leave it out.',
      );
    requireAgents('The files make', files.count, options.nodes);
    const parts = [
      Int32Array.from(names, (name) => frame.fileOf[fieldNamed(frame, name)] - files.first),
      ...spans.map(({ count }, part) => new Int32Array(count).fill(frame.bulk[part].file - files.first)),
      new Int32Array(Number(constant)).fill(files.count - 1),
    ];
    split = { agents: files.count, owners: joined(parts) };
  }
  const spread = columns.map((column, i) => new Int32Array(widthOf(column)).fill(split.owners[i]));
  return { agents: split.agents, owners: joined([...spread, split.owners.subarray(columns.length)]) };
}

/** With a file for each agent, `--test` may name as many, with commas between. */
async function testFrameOf(
  schema: { input: InputLayer; output: OutputLayer },
  options: FeedOptions,
  { signal, hosts, cache }: Hooks,
  notice: Notice,
): Promise<JoinedFrame | undefined> {
  const { test, missing, decimal, header, sheet, key } = options;
  if (test === undefined) return undefined;
  const sources = typeof test === 'string' && !statsOf(test) ? test.split(',') : [test];
  if (hosts) {
    const [target] = schema.output.targets;
    const own = await framesOf(sources, readOptionsOf(options, signal), 'agent');
    return joinColumns((await withRemoteFiles(own, [key, target], hosts)).frames, key, target, notice);
  }
  return joinedFor(
    schema,
    await readForModel(schema, sources, { missing, decimal, header, sheet, signal, cache }, 'the test x'),
    notice,
  );
}
