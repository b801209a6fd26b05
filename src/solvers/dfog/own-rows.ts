import type { LabelledRows } from '../../data/labelled-rows.js';
import type { AgentKernels } from '../../kernels/agent-kernels.js';
import type { Memory } from '../../kernels/memory.js';

export const ELSEWHERE = -1;
/** Inputs are sifted in groups of 2 to this power, since an agent's mostly lie together. */
export const GROUP_BITS = 6;

/** Where a worker learns each input. */
export interface Places {
  /** 1 for each group with an input that is learnt here. Every entry is looked up in this, and it stays in cache. */
  readonly groups: Uint8Array;
  /** Two numbers for each input: its place among the worker's weights, and its agent's place; or else ELSEWHERE. */
  readonly pairs: Int32Array;
}

/** Rows are taken up about this many non-zeros at a time, which keeps them in cache. */
const SLICE_ENTRIES = 1 << 15;

/** The end of the whole batches from `top` that first hold so many entries, or else `limit`. */
export function endOfSlice(
  { offsets }: LabelledRows,
  top: number,
  limit: number,
  batch: number,
  entries = SLICE_ENTRIES,
): number {
  let end = top;
  while (end < limit && offsets[end] - offsets[top] < entries) end = Math.min(limit, end + batch);
  return end;
}

/** The most entries in any slice of these rows. */
export function largestSlice(rows: LabelledRows, top: number, limit: number, batch: number): number {
  let most = 0;
  for (let first = top, end = top; first < limit; first = end) {
    end = endOfSlice(rows, first, limit, batch);
    most = Math.max(most, rows.offsets[end] - rows.offsets[first]);
  }
  return most;
}

/**
 * Sums the terms of each row from `top` up to `end`, in the row's own order, whichever workers found them. `terms`
 * begins with entry `first`.
 */
export function sumTerms(
  { offsets }: LabelledRows,
  top: number,
  end: number,
  terms: Float64Array,
  first: number,
  margins: Float64Array,
): void {
  for (let row = top; row < end; row++) {
    let margin = 0;
    for (let k = offsets[row] - first, last = offsets[row + 1] - first; k < last; k++) margin += terms[k];
    margins[row - top] = margin;
  }
}

/** Those entries of some rows that one worker's agents hold, in kernel memory. */
export class OwnRows {
  count = 0;
  /** x·w for each of these entries, as it was before its row was learnt. */
  terms: Float64Array = new Float64Array();
  readonly #memory: Memory;
  readonly #kernels: AgentKernels;
  #offsets: Int32Array = new Int32Array();
  #labels: Float64Array = new Float64Array();
  #caps: Float64Array = new Float64Array();
  /** An entry is a value, then its input's two places; these are two views of the same entries. */
  #values: Float64Array = new Float64Array();
  #places: Int32Array = new Int32Array();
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
    const { groups, pairs } = placesOf;
    for (let row = top, own = 0; row < end; this.#offsets[++row - top] = own) {
      for (let k = offsets[row], last = offsets[row + 1]; k < last; k++) {
        const input = indices[k];
        // A branch, unlike arithmetic on `own`, lets the processor wait for several pairs at once.
        if (groups[input >> GROUP_BITS] === 0 || pairs[2 * input] === ELSEWHERE) continue;
        ownValues[2 * own] = values[k];
        places[4 * own + 2] = pairs[2 * input];
        places[4 * own + 3] = pairs[2 * input + 1];
        origins[own++] = k - first;
      }
    }
  }

  /** Gives the longest step for each of the rows that were picked. */
  capSteps(caps: Float64Array): void {
    if (this.#caps.length < caps.length) this.#caps = this.#memory.floats(2 * caps.length);
    this.#caps.set(caps);
    this.#kernels.setCaps(this.#caps.byteOffset);
  }

  /** Writes its terms to their places among all of the rows' entries. A row's sum is its prediction. */
  reportTerms(terms: Float64Array): void {
    const [own, origins] = [this.terms, this.#origins];
    for (let k = 0, end = this.#offsets[this.count]; k < end; k++) terms[origins[k]] = own[k];
  }

  #makeRoom(entries: number): void {
    if (this.#labels.length < this.count) {
      this.#offsets = this.#memory.integers(2 * this.count + 1);
      this.#labels = this.#memory.floats(2 * this.count);
    }
    if (this.terms.length <= entries) {
      const room = 2 * entries + 1;
      this.#values = this.#memory.floats(2 * room);
      this.#places = new Int32Array(this.#values.buffer, this.#values.byteOffset, 4 * room);
      this.terms = this.#memory.floats(room);
      this.#origins = new Int32Array(room);
    }
    this.#kernels.setRows(
      this.#offsets.byteOffset,
      this.#labels.byteOffset,
      this.#values.byteOffset,
      this.terms.byteOffset,
    );
  }
}
