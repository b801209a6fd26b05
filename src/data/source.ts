import type { Frame, ReadOptions } from './frame.js';
import { type Arrays, frameOfArrays, type Rows } from './readers/in-memory.js';
import { readFrame } from './readers/read.js';

/** A file's path, what `readFrame` gave, or arrays. */
export type Source = string | Frame | Arrays;

export function isFrame(data: Source | Rows): data is Frame {
  return typeof data === 'object' && data !== null && 'fields' in data;
}

export function isSource(data: unknown): data is Source {
  if (typeof data === 'string') return data !== '';
  return typeof data === 'object' && data !== null && ('x' in data || 'fields' in data);
}

/** `name` is what messages call arrays. */
export async function frameOf(source: Source, options: ReadOptions, name?: string): Promise<Frame> {
  if (typeof source === 'string') {
    const read = (): Promise<Frame> => readFrame(source, options);
    return options.cache?.keep([source, options], read) ?? read();
  }
  return isFrame(source) ? source : frameOfArrays(source, options, name);
}

/** Reads each source. If there are several, messages tell them apart by `holder`, such as "node" or "agent". */
export async function framesOf(
  sources: readonly Source[],
  options: ReadOptions,
  holder: string,
): Promise<Frame[]> {
  const frames: Frame[] = [];
  for (const source of sources)
    frames.push(await frameOf(source, options, sources.length > 1 ? `x of ${holder} ${frames.length}` : 'x'));
  return frames;
}
