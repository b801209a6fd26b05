import type { Architecture } from './architecture.js';
import { writeModelFile } from './model-file.js';

/** A trained extreme learning machine. */
export class Model {
  constructor(
    /** @internal */
    readonly architecture: Architecture,
    /** β, L × M, row by row. */
    readonly beta: Float64Array,
  ) {}

  save(path: string): Promise<void> {
    return writeModelFile(path, this.architecture, this.beta);
  }
}
