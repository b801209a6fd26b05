import type { Frame, ReadOptions } from '../data/frame.js';
import { joinFrames } from '../data/readers/frame-joiner.js';
import { openStream } from '../data/readers/read.js';

/** A chunk ends once it has this many rows or cells. That is enough for what each chunk costs not to tell. */
const CHUNK_ROWS = 8192;
const CHUNK_CELLS = 1 << 20;

/** A file's frames as they are read. The file is closed when they end, or are no longer wanted. */
export async function* framesIn(path: string, options: ReadOptions): AsyncGenerator<Frame> {
  const { frames, close } = await openStream(path, options);
  try {
    yield* frames;
  } finally {
    await close();
  }
}

export function cellsOf({ values, features }: Frame): number {
  return values.length + 1.5 * (features?.values.length ?? 0);
}

/** A file's rows in chunks of a few megabytes. */
export async function* chunksIn(path: string, options: ReadOptions): AsyncGenerator<Frame> {
  let [frames, rows, cells] = [[] as Frame[], 0, 0];
  for await (const frame of framesIn(path, options)) {
    if (frame.rows > 0 && (rows >= CHUNK_ROWS || cells >= CHUNK_CELLS)) {
      yield joinFrames(frames);
      [frames, rows, cells] = [[], 0, 0];
    }
    frames.push(frame);
    rows += frame.rows;
    cells += cellsOf(frame);
  }
  yield joinFrames(frames);
}
