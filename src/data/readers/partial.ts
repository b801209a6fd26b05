import type { Frame } from '../frame.js';

/** The frame of the rows that `read` gets through, and only then its error, so that a stream loses no good row. */
export function* frameThenError(read: () => void, frame: () => Frame): Iterable<Frame> {
  try {
    read();
  } finally {
    yield frame();
  }
}
