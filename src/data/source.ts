import type { Frame, ReadOptions } from './frame.js';
import type { Arrays, Rows } from './readers/memory.js';

/** A file's path, what `readFrame` gave, or arrays. */
export type Source = string | Frame | Arrays;

export function isFrame(data: Source | Rows): data is Frame {
  return typeof data === 'object' && data !== null && 'fields' in data;
}

export function isSource(data: unknown): data is Source {
  if (typeof data === 'string') return data !== '';
  return typeof data === 'object' && data !== null && ('x' in data || 'fields' in data);
}

/** The readers load only when they are needed. `name` is what messages call arrays. */
export async function frameOf(source: Source, options: ReadOptions, name?: string): Promise<Frame> {
  if (typeof source === 'string') return (await import('./readers/read.js')).readFrame(source, options);
  return isFrame(source)
    ? source
    : (await import('./readers/memory.js')).frameOfArrays(source, options, name);
}
