import type { Frame, ReadOptions } from '../../data/frame.js';
import { RowBuilder } from '../../data/labelled-rows.js';
import { openStream } from '../../data/readers/read.js';
import { frameOf } from '../../data/source.js';
import type { Hooks } from '../../options/hooks.js';
import { joinColumns } from '../../preprocessing/joining.js';
import { type LinearTarget, NumericTarget } from '../../preprocessing/linear-target.js';
import { untilOverflow } from '../../preprocessing/overflow.js';
import { TwoClasses } from '../../preprocessing/two-classes.js';
import type { FeedSnapshot } from '../../results/snapshot.js';
import { fromStart, positionAfter, restAfter } from '../stream-position.js';
import { type Chunk, type Cuts, type Feed, linearModel, withLoss } from './feed.js';
import { LabelRuns } from './label-runs.js';
import { type FramePiece, layoutOf, placeIn, readOptionsAfter, type StreamLayout } from './stream-layout.js';
import { type FeedOptions, readOptionsOf } from './survey.js';

type Stream = Awaited<ReturnType<typeof openStream>>;

interface Start {
  readonly path: string;
  readonly layout: StreamLayout;
  readonly loss?: string;
  readonly saved?: FeedSnapshot;
}

/** Rows that are learnt as they arrive, and then forgotten. */
export async function streamFeed(path: string, options: FeedOptions, hooks: Hooks): Promise<Feed> {
  const reading = readOptionsOf(options, hooks.signal);
  const test = options.test === undefined ? undefined : await frameOf(options.test, reading, 'the test x');
  return withStream(path, reading, (stream) => {
    const layout = layoutOf(joinColumns([stream.head]), options, test, (text) => hooks.logger?.info(text));
    return feedOf(stream, { path, layout, loss: options.loss }, hooks);
  });
}

/** The rows that a saved run has yet to learn. */
export function resumedFeed(start: Start, given: ReadOptions, hooks: Hooks): Promise<Feed> {
  return withStream(start.path, readOptionsAfter(start.layout, given), (stream) =>
    feedOf(stream, start, hooks),
  );
}

async function withStream(
  path: string,
  reading: ReadOptions,
  open: (stream: Stream) => Promise<Feed>,
): Promise<Feed> {
  const stream = await openStream(path, reading);
  try {
    return await open(stream);
  } catch (error) {
    await stream.close();
    throw error;
  }
}

async function feedOf(
  stream: Stream,
  { path, layout, loss, saved }: Start,
  { logger }: Hooks,
): Promise<Feed> {
  const { target, test, dialect, scaling } = layout;
  const head = joinColumns([stream.head]);
  const { labelField, encoder, pieceOf } = placeIn(layout, head);
  const labeller: LinearTarget = scaling
    ? new NumericTarget(target, labelField, scaling)
    : saved
      ? new TwoClasses(target, labelField, saved.classes)
      : new TwoClasses(target, labelField).survey(head);
  const builder = new RowBuilder();
  if (saved) encoder.restore(saved.encoder);
  if (saved?.waiting) builder.append(saved.waiting);

  async function* pieces(): AsyncIterable<FramePiece> {
    for await (const frame of untilOverflow(stream.frames)) yield pieceOf(frame);
  }
  const rest = saved
    ? await restAfter(saved.position, pieces(), path, (text) => logger?.info(text))
    : fromStart(pieces(), path);
  let { position } = rest;
  const runs = new LabelRuns(scaling !== undefined);
  let dealt = 0;

  function* flush(rows: number, isPastLimit?: boolean): Iterable<Chunk> {
    const owners = Int32Array.from(encoder.owners.slice(dealt));
    dealt += owners.length;
    const first = builder.first(rows, dealt);
    runs.add(first.labels);
    yield { rows: first, owners, isPastLimit };
    builder.drop(rows);
  }

  /** Whole batches come apart from a short one, so that a checkpoint can be taken between them. */
  function* flushAll(batch: number): Iterable<Chunk> {
    if (builder.rows >= batch) yield* flush(builder.rows - (builder.rows % batch));
    if (builder.rows > 0) yield* flush(builder.rows);
  }

  /** No row is encoded until the chunk before it has been learnt, so the encoder is never ahead of a checkpoint. */
  async function* chunks({ batch, firstRound, lastRound, every, isSaved }: Cuts): AsyncIterable<Chunk> {
    let encoded = firstRound * batch + builder.rows;
    // The agents need the earlier inputs, even if no row follows.
    if (saved) yield* flush(0);
    try {
      for await (const [piece, top] of rest.pieces) {
        const { frame, features } = piece;
        const total = encoded + labelledFrom(frame, top, labelField);
        for (let row = top; row < frame.rows; row++) {
          const label = labeller.labelOf(frame, row);
          const isLabelled = !Number.isNaN(label);
          if (isLabelled && encoded >= lastRound * batch) return yield* flush(builder.rows, true);
          if (isLabelled) encoder.write(frame, features, row, builder);
          if (isSaved) position = positionAfter(position, piece, row);
          if (!isLabelled) continue;
          builder.endRow(label);
          const round = ++encoded / batch;
          if (
            encoded % batch === 0 &&
            (total - encoded < batch || round === lastRound || round % every === 0)
          )
            yield* flush(builder.rows);
        }
      }
    } catch (error) {
      // The rows before a bad one are still learnt.
      yield* flushAll(batch);
      throw error;
    }
    yield* flushAll(batch);
    runs.warnIfSorted('Train on them as a file, with --shuffle.', logger);
  }

  return {
    agents: layout.agents,
    target,
    targetScale: scaling?.scale,
    constant: layout.agentOfConstant !== undefined,
    inputs: layout.inputs,
    testRows: test?.rows ?? 0,
    stream: {
      layout,
      isEmpty: rest.isEmpty,
      snapshot: (waiting) => ({ position, waiting, encoder: encoder.save(), classes: labeller.save?.() }),
    },
    get hasModel() {
      return labeller.isKnown;
    },
    chunks,
    learnt(weights, _margins, temperature) {
      const output = { ...withLoss(labeller.outputLayer(head), loss), temperature };
      const { input, numbers } = encoder.layer();
      const { orientation } = labeller;
      const model = linearModel(
        { ...input, dialect },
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

function labelledFrom({ rows, columns, values }: Frame, top: number, field: number): number {
  let count = 0;
  for (let row = top; row < rows; row++) count += Number(!Number.isNaN(values[row * columns + field]));
  return count;
}
