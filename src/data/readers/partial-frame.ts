import type { Frame } from '../frame.js';

/** Yields the rows that `read` gets through before throwing its error, so that a stream loses no good row. */
export function* frameThenError(read: () => void, frame: () => Frame): Iterable<Frame> {
  try {
    read();
  } finally {
    yield frame();
  }
}
