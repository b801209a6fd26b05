// A source's rows, either held in memory or read from its file again for each pass.

import { statSync } from 'node:fs';
import { sliceFrame } from '../data/first-rows.js';
import type { Frame, ReadOptions } from '../data/frame.js';
import { InputError } from '../errors.js';
import { splitPath } from '../files/byte-stream.js';
import type { Hooks } from '../options/hooks.js';
import { framesIn } from './file-chunks.js';

/** No chunk has more cells than this, even once LIBSVM's rows have had their zeros filled in. */
const CHUNK_CELLS = 1 << 19;

export interface RowSource {
  readonly isHeld: boolean;
  /** It has the columns. Only if the rows are held does it have them all. */
  readonly head: Frame;
  /** One pass over the rows. Held rows come as a single frame. */
  frames(): Iterable<Frame> | AsyncIterable<Frame>;
}

export function heldRows(frame: Frame): RowSource {
  return { isHeld: true, head: frame, frames: () => [frame] };
}

/** The source with `change` made to each of its frames. */
export function changed(source: RowSource, change: (frame: Frame) => Frame): RowSource {
  if (source.isHeld) return heldRows(change(source.head));
  return {
    isHeld: false,
    get head() {
      return change(source.head);
    },
    async *frames() {
      for await (const frame of source.frames()) yield change(frame);
    },
  };
}

/** A file that is read anew for each pass, and must be the same each time. */
export class FileInPasses implements RowSource {
  readonly isHeld = false;
  head!: Frame;
  readonly #path: string;
  readonly #options: ReadOptions;
  readonly #hooks: Hooks;
  readonly #stamp: string;
  #passes = 0;
  /** Known once a pass has reached the end. */
  #rows?: number;

  private constructor(path: string, options: ReadOptions, hooks: Hooks) {
    this.#path = path;
    this.#options = options;
    this.#hooks = hooks;
    this.#stamp = stampOf(path);
  }

  static async open(path: string, options: ReadOptions, hooks: Hooks): Promise<FileInPasses> {
    const file = new FileInPasses(path, options, hooks);
    for await (const frame of framesIn(path, options)) {
      file.head = sliceFrame(frame, 0, 1);
      break;
    }
    return file;
  }

  async *frames(): AsyncIterable<Frame> {
    const pass = ++this.#passes;
    const show = (rows: number, of?: number): void =>
      this.#hooks.onProgress?.({
        ...{ round: 0, rounds: 0, disagreement: 0 },
        reading: { file: this.#path, pass, rows, of },
      });
    let [rows, last] = [0, this.head];
    try {
      for await (const frame of framesIn(this.#path, this.#options)) {
        this.#requireSame();
        last = frame;
        // Only the end of a file settles what kind each column is.
        const fields = this.#rows === undefined ? frame.fields : this.head.fields;
        const width =
          frame.columns + Math.max(frame.features?.columns ?? 0, this.head.features?.columns ?? 0);
        const step = this.#hooks.passRows ?? Math.ceil(CHUNK_CELLS / width);
        for (let top = 0; top < frame.rows; top += step)
          yield { ...sliceFrame(frame, top, top + step), fields };
        rows += frame.rows;
        show(rows, this.#rows);
      }
      if (rows !== (this.#rows ?? rows)) throw this.#hasChanged();
      const { features } = this.head;
      this.#rows = rows;
      this.head = {
        ...this.head,
        fields: last.fields,
        features: features && { ...features, columns: last.features?.columns ?? 0 },
      };
    } finally {
      show(rows, rows);
      // A change is the cause of whatever else went wrong.
      this.#requireSame();
    }
  }

  #requireSame(): void {
    if (stampOf(this.#path) !== this.#stamp) throw this.#hasChanged();
  }

  #hasChanged(): InputError {
    return new InputError(
      `${this.#path} changed while it was being read in passes. Train on a copy that nothing writes to.`,
    );
  }
}

/** The time of the last change cannot be set back, as the time of the last write can. */
export function stampOf(path: string): string {
  const stats = statSync(splitPath(path).file, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeNs} ${stats?.ctimeNs}`;
}
