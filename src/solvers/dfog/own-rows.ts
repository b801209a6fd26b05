import type { LabelledRows } from '../../data/labelled-rows.js';
import type { AgentKernels } from '../../kernels/agent-kernels.js';
import type { Memory } from '../../kernels/memory.js';

/** Two numbers for each input say where it is learnt: its place among the worker's weights, and its agent's place. */
export type Places = Int32Array;
export const ELSEWHERE = -1;

/** Those entries of some rows that one worker's agents hold, in kernel memory. */
export class OwnRows {
  count = 0;
  readonly #memory: Memory;
  readonly #kernels: AgentKernels;
  #offsets: Int32Array = new Int32Array();
  #labels: Float64Array = new Float64Array();
  /** An entry is a value, then its input's two places; these are two views of the same entries. */
  #values: Float64Array = new Float64Array();
  #places: Int32Array = new Int32Array();
  #terms: Float64Array = new Float64Array();
  /** Each entry's place among all of those rows' entries. */
  #origins = new Int32Array();

  constructor(memory: Memory, kernels: AgentKernels) {
    this.#memory = memory;
    this.#kernels = kernels;
  }

  pick({ offsets, indices, values, labels }: LabelledRows, top: number, end: number, placesOf: Places): void {
    const first = offsets[top];
    this.count = end - top;
    this.#makeRoom(offsets[end] - first);
    this.#labels.set(labels.subarray(top, end));
    const [ownValues, places, origins] = [this.#values, this.#places, this.#origins];
    for (let row = top, own = 0; row < end; this.#offsets[++row - top] = own) {
      for (let k = offsets[row], last = offsets[row + 1]; k < last; k++) {
        // Always writing, and sometimes advancing, beats a branch that cannot be predicted.
        const place = placesOf[2 * indices[k]];
        ownValues[2 * own] = values[k];
        places[4 * own + 2] = place;
        places[4 * own + 3] = placesOf[2 * indices[k] + 1];
        origins[own] = k - first;
        own += Number(place !== ELSEWHERE);
      }
    }
  }

  /** Writes x·w, entry by entry, as it was before each row was learnt. A row's sum is its prediction. */
  reportTerms(terms: Float64Array): void {
    const [own, origins] = [this.#terms, this.#origins];
    for (let k = 0, end = this.#offsets[this.count]; k < end; k++) terms[origins[k]] = own[k];
  }

  #makeRoom(entries: number): void {
    if (this.#labels.length < this.count) {
      this.#offsets = this.#memory.integers(2 * this.count + 1);
      this.#labels = this.#memory.floats(2 * this.count);
    }
    if (this.#terms.length <= entries) {
      const room = 2 * entries + 1;
      this.#values = this.#memory.floats(2 * room);
      this.#places = new Int32Array(this.#values.buffer, this.#values.byteOffset, 4 * room);
      this.#terms = this.#memory.floats(room);
      this.#origins = new Int32Array(room);
    }
    this.#kernels.setRows(
      this.#offsets.byteOffset,
      this.#labels.byteOffset,
      this.#values.byteOffset,
      this.#terms.byteOffset,
    );
  }
}
