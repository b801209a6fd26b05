import { joined, shared } from '../../arrays.js';
import { InputError } from '../../errors.js';
import { openBytes, sourceName } from '../../files/byte-stream.js';
import type { Frame, ReadOptions } from '../frame.js';
import { checkSize } from '../limits.js';
import type { SparseTable } from '../table.js';
import { arrayFrame, isArrayFile } from './array-frame.js';
import { csvFrames } from './csv.js';
import { isLibsvm, libsvmFrames } from './libsvm.js';
import { splitHead, wholeLines } from './lines.js';
import { refuseOtherFormats } from './other-formats.js';

/** The format, the layout and the columns' kinds are chosen from at least this many lines. */
const HEAD_LINES = 100;
/** A live stream that pauses for this long is started on the lines that it has. */
const IDLE_MILLISECONDS = 500;

/**
 * Reads a CSV, TSV, LIBSVM, IDX or .npy file, gzipped or not. The content tells which it is, not the name.
 */
export async function readFrame(path: string, options: ReadOptions = {}): Promise<Frame> {
  const frames: Frame[] = [];
  let [rows, cells] = [0, 0];
  for await (const frame of streamFrames(path, options)) {
    frames.push(frame);
    rows += frame.rows;
    cells += frame.values.length + 1.5 * (frame.features?.values.length ?? 0);
    checkSize(frame.source, rows, cells, frame.values.BYTES_PER_ELEMENT);
  }
  if (rows === 0) throw new InputError(`${sourceName(path)} has no rows of data.`);
  return joinFrames(frames);
}

/** A file's rows as they arrive, in frames that have the same fields. */
export async function openStream(
  path: string,
  options: ReadOptions,
): Promise<{ head: Frame; frames: AsyncIterable<Frame>; close(): Promise<void> }> {
  // Aborting is the only way to end a read that is still waiting for its bytes.
  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, ...(options.signal ? [options.signal] : [])]);
  const rest = streamFrames(path, { ...options, signal }, IDLE_MILLISECONDS);
  let first = await rest.next();
  while (!first.done && first.value.rows === 0) first = await rest.next();
  if (first.done) throw new InputError(`${sourceName(path)} has no rows of data.`);
  const head = first.value;
  async function* frames(): AsyncIterable<Frame> {
    yield head;
    for (let next = await rest.next(); !next.done; next = await rest.next()) yield next.value;
  }
  const close = async (): Promise<void> => {
    closing.abort();
    await rest.return(undefined);
  };
  return { head, frames: frames(), close };
}

async function* streamFrames(
  path: string,
  options: ReadOptions,
  idleMilliseconds?: number,
): AsyncGenerator<Frame> {
  const source = sourceName(path);
  const bytes = await openBytes(path, options.signal);
  try {
    const start = await bytes.peek(4);
    refuseOtherFormats(source, start);
    if (isArrayFile(start)) {
      yield await arrayFrame(path, bytes, options);
      return;
    }
    const isEnough = (text: string): boolean => text.split('\n', HEAD_LINES + 1).length > HEAD_LINES;
    const { head, rest } = await splitHead(wholeLines(source, bytes), isEnough, idleMilliseconds);
    yield* (isLibsvm(head) ? libsvmFrames : csvFrames)(source, head, rest, options);
  } finally {
    await bytes.close();
  }
}

/** Joins the frames of one stream end to end. */
export function joinFrames(frames: readonly Frame[]): Frame {
  const last = frames[frames.length - 1];
  if (!last.lines) return last;
  const lines = joined(frames.map((frame) => frame.lines as Int32Array));
  return {
    ...last,
    rows: lines.length,
    values: joined(frames.map(({ values }) => values)),
    lines,
    features: last.features && joinSparse(frames.map(({ features }) => features as SparseTable)),
  };
}

function joinSparse(parts: readonly SparseTable[]): SparseTable {
  const rows = parts.reduce((sum, part) => sum + part.rows, 0);
  const offsets = shared(Int32Array, rows + 1);
  let row = 0;
  for (const part of parts) {
    const start = offsets[row];
    for (let i = 1; i <= part.rows; i++) offsets[++row] = start + part.offsets[i];
  }
  const indices = joined(parts.map((part) => part.indices));
  const values = joined(parts.map((part) => part.values));
  return { rows, columns: parts[parts.length - 1].columns, offsets, indices, values };
}
