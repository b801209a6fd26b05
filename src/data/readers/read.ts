import { InputError } from '../../errors.js';
import { openBytes, sourceName, splitPath, storedSize } from '../../files/byte-stream.js';
import type { Frame, ReadOptions } from '../frame.js';
import { checkSize, mostRows } from '../limits.js';
import { arrayFrame, isArrayFile } from './array-frame.js';
import { csvFrames } from './csv.js';
import { FrameJoiner } from './frame-joiner.js';
import { isLibsvm, libsvmFrames } from './libsvm.js';
import { splitHead, wholeLines } from './lines.js';
import { refuseOtherFormats } from './other-formats.js';
import { firstStatement, isArff, isParquet, isZip, SIGNATURE_BYTES } from './signatures.js';

/** The format, the layout and the columns' kinds are chosen from at least this many lines. */
const HEAD_LINES = 100;
/** An ARFF file may open with many more lines of comments, up to this many characters. */
const LONGEST_PREAMBLE = 1 << 20;
/** A live stream that pauses for this long is started on the lines that it has. */
const IDLE_MILLISECONDS = 500;
/** A smaller file is read before other threads could start. */
const LEAST_SHARED_BYTES = 4e6;
const USUAL_ZIP_RATIO = 4;

/**
 * Reads a CSV, TSV, Parquet, .xlsx, ARFF, LIBSVM, IDX or .npy file, gzipped or not. The content tells which it is, not
 * the name.
 */
export async function readFrame(path: string, options: ReadOptions = {}): Promise<Frame> {
  const joiner = new FrameJoiner();
  let cells = 0;
  for await (const [frame, expectedRows, isExact] of streamFrames(path, options)) {
    if (isExact) checkSize(frame.source, expectedRows, expectedRows * frame.columns);
    cells += frame.values.length + 1.5 * (frame.features?.values.length ?? 0);
    checkSize(frame.source, joiner.rows + frame.rows, cells, frame.values.BYTES_PER_ELEMENT);
    joiner.add(frame, Math.min(expectedRows, mostRows(frame.columns)));
  }
  if (joiner.rows === 0) throw new InputError(`${sourceName(path)} has no rows of data.`);
  return joiner.frame;
}

/** A file's rows as they arrive, in frames that have the same fields. */
export async function openStream(
  path: string,
  options: ReadOptions,
): Promise<{ head: Frame; frames: AsyncIterable<Frame>; close(): Promise<void> }> {
  // Aborting is the only way to end a read that is still waiting for its bytes.
  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, ...(options.signal ? [options.signal] : [])]);
  // A stored file never pauses, and must read the same however busy the machine is.
  const idle = storedSize(path) > 0 ? undefined : IDLE_MILLISECONDS;
  const rest = ownCopies(streamFrames(path, { ...options, signal }, idle));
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

async function* ownCopies(frames: AsyncIterable<[Frame, ...unknown[]]>): AsyncGenerator<Frame> {
  for await (const [frame] of frames)
    yield frame.lines ? { ...frame, values: frame.values.slice(), lines: frame.lines.slice() } : frame;
}

/** Each frame, which holds only until the next, with the rows of them all, or a generous guess at them. */
async function* streamFrames(
  path: string,
  options: ReadOptions,
  idleMilliseconds?: number,
): AsyncGenerator<[Frame, expectedRows: number, isExact?: boolean]> {
  const source = sourceName(path);
  const bytes = await openBytes(path, options.signal);
  try {
    const start = await bytes.peek(SIGNATURE_BYTES);
    refuseOtherFormats(source, start);
    const { sheet } = splitPath(path);
    if (isZip(start)) {
      const { workbookFrames } = await import('./workbook.js');
      const frames = workbookFrames(source, bytes, { ...options, sheet: sheet ?? options.sheet });
      for await (const frame of frames) yield [frame, 0];
      return;
    }
    if (sheet !== undefined)
      throw new InputError(`${source} names a sheet, but the file is not a workbook. Leave out #${sheet}.`);
    if (isParquet(start)) {
      const { parquetFrames } = await import('./parquet.js');
      for await (const [frame, rows] of parquetFrames(path, bytes, options)) yield [frame, rows, true];
      return;
    }
    if (isArrayFile(start)) {
      yield [await arrayFrame(path, bytes, options), 0];
      return;
    }
    const isEnough = (text: string): boolean =>
      text.split('\n', HEAD_LINES + 1).length > HEAD_LINES &&
      (text.length > LONGEST_PREAMBLE || firstStatement(text) !== undefined);
    const { head, rest } = await splitHead(wholeLines(source, bytes), isEnough, idleMilliseconds);
    const size = storedSize(path) * (bytes.isUnzipped ? USUAL_ZIP_RATIO : 1);
    const expectedRows = Math.floor((2 * size * head.split('\n').length) / (head.length || 1));
    const frames = isArff(head)
      ? (await import('./arff.js')).arffFrames(source, head, rest, options)
      : isLibsvm(head)
        ? libsvmFrames(source, head, rest, options)
        : csvFrames(
            source,
            head,
            rest,
            options,
            size >= LEAST_SHARED_BYTES ? options.scanners?.() : undefined,
          );
    for await (const frame of frames) yield [frame, expectedRows];
  } finally {
    await bytes.close();
  }
}
