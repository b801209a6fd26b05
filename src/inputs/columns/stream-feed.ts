import { sequence } from '../../arrays.js';
import type { Frame } from '../../data/frame.js';
import { RowBuilder } from '../../data/labelled-rows.js';
import { openStream } from '../../data/readers/read.js';
import { frameOf } from '../../data/source.js';
import { InputError } from '../../errors.js';
import type { Logger } from '../../logger.js';
import { type Column, unscaledOutput } from '../../model/architecture.js';
import type { Hooks } from '../../options/hooks.js';
import { DEFAULT_AGENTS, isCounts, requireAgents, splitColumns } from '../../preprocessing/column-split.js';
import { joinedFor } from '../../preprocessing/for-model.js';
import { type JoinedFrame, joinColumns } from '../../preprocessing/joining.js';
import { untilOverflow } from '../../preprocessing/overflow.js';
import { fieldNamed } from '../../preprocessing/roles.js';
import { RunningEncoder } from '../../preprocessing/running-encoder.js';
import { allRows, inputTable } from '../../preprocessing/tables.js';
import { type Chunk, type Feed, linearModel } from './feed.js';
import { LabelRuns } from './label-runs.js';
import { type FeedOptions, readOptionsOf, surveyColumns } from './survey.js';

/** Rows that are learnt as they arrive, and then forgotten. */
export async function streamFeed(
  path: string,
  options: FeedOptions,
  { logger, signal }: Hooks,
): Promise<Feed> {
  const reading = readOptionsOf(options, signal);
  const test = options.test === undefined ? undefined : await frameOf(options.test, reading, 'the test x');
  const stream = await openStream(path, reading);
  try {
    return feedOf(stream, options, test, logger);
  } catch (error) {
    await stream.close();
    throw error;
  }
}

function feedOf(
  stream: Awaited<ReturnType<typeof openStream>>,
  options: FeedOptions,
  test: Frame | undefined,
  logger?: Logger,
): Feed {
  const head = joinColumns([stream.head]);
  const { classes, constant, columnsIn } = surveyColumns(head, options, (text) => logger?.info(text));
  const columns = columnsIn(sequence(head.rows));
  const { agents, encoder } =
    columns.length > 0 ? tableEncoder(head, columns, constant, options) : featureEncoder(constant, options);
  if (test && columns.length > 0) {
    // A test file that lacks a column is refused now. At the end, that would cost all that was learnt.
    const schema = { input: { columns }, output: unscaledOutput([classes.target]) };
    inputTable(columns, [allRows(joinedFor(schema, [test]))], () => {});
  }
  const builder = new RowBuilder();
  const runs = new LabelRuns();
  let dealt = 0;

  function* flush(rows: number): Iterable<Chunk> {
    if (rows === 0) return;
    const owners = Int32Array.from(encoder.owners.slice(dealt));
    dealt += owners.length;
    const first = builder.first(rows, dealt);
    runs.add(first.labels);
    yield { rows: first, owners };
    builder.drop(rows);
  }

  async function* chunks(batch: number): AsyncIterable<Chunk> {
    try {
      for await (const frame of untilOverflow(stream.frames)) {
        const features = joinColumns([frame]).bulk[0]?.table;
        for (let row = 0; row < frame.rows; row++) {
          const sign = classes.signOf(frame, row);
          if (sign === 0) continue;
          encoder.write(frame, features, row, builder);
          builder.endRow(sign);
        }
        yield* flush(builder.rows - (builder.rows % batch));
      }
    } catch (error) {
      // The rows before a bad one are still learnt.
      yield* flush(builder.rows);
      throw error;
    }
    yield* flush(builder.rows);
    runs.warnIfSorted('Train on them as a file, with --shuffle.', logger);
  }

  return {
    agents,
    target: classes.target,
    constant,
    inputs: Math.max(1, head.bulk[0]?.table.columns ?? 0, columns.length + Number(constant)),
    testRows: test?.rows ?? 0,
    get hasModel() {
      return classes.areKnown;
    },
    chunks,
    learnt(weights) {
      const output = { ...classes.outputLayer(head), loss: options.loss };
      const { input, numbers } = encoder.layer();
      const { orientation } = classes;
      const model = linearModel(
        { ...input, dialect: head.dialect },
        output,
        Float64Array.from(numbers, (number) => orientation * (weights[number] ?? 0)),
      );
      const owner = Int32Array.from(numbers.slice(0, input.scale.length), (number) => encoder.owners[number]);
      const answered = test && model.answer([test]);
      return { model, owner, test: answered?.scores, answers: answered?.scored };
    },
    close: stream.close,
  };
}

function tableEncoder(
  head: JoinedFrame,
  columns: readonly Column[],
  constant: boolean,
  options: FeedOptions,
): { agents: number; encoder: RunningEncoder } {
  const names = columns.map(({ name }) => name);
  const { agents, owners } = splitColumns({ source: head.source, names, inBulk: 0, constant }, options);
  const placed = columns.map(({ name, kind }, i) => ({
    name,
    kind,
    field: fieldNamed(head, name),
    agent: owners[i],
  }));
  return { agents, encoder: new RunningEncoder(placed, () => 0, owners[names.length]) };
}

/** How many features there will be is unknown, so they are dealt in turn unless `--split` counts them out. */
function featureEncoder(
  constant: boolean,
  { split, nodes }: FeedOptions,
): { agents: number; encoder: RunningEncoder } {
  if (split && !isCounts(split))
    throw new InputError('Features have no names. Give --split numbers of columns, such as 60,63.');
  const agents = split?.length ?? nodes ?? DEFAULT_AGENTS;
  requireAgents('--split names', agents, nodes);
  let total = 0;
  const lasts = split?.slice(0, -1).map((count) => (total += Number(count)));
  const agentOf = (feature: number): number =>
    lasts?.filter((last) => last < feature).length ?? (feature + agents - 1) % agents;
  return { agents, encoder: new RunningEncoder([], agentOf, constant ? agents - 1 : undefined) };
}
