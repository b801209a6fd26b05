import { createCipheriv } from 'node:crypto';
import { RunError } from '../errors.js';
import { beat } from '../heartbeat.js';
import { type Segments, segmentsLength } from '../kernels/segments.js';
import { rounded } from '../text.js';
import type { FixedPoint } from './fixed-point.js';

/** The key that a node shares with one other. One of the two adds its stream, and the other subtracts it. */
export interface MaskKey {
  readonly key: Uint8Array;
  readonly sign: 1 | -1;
}

/** So many numbers stay in the cache while all their masks are added. */
const CHUNK_NUMBERS = 2048;

/** One sum across `nodes` nodes, whose parts look random until they are all added up. */
export class MaskedSum {
  /** The digits in a part. Its last number is 1, so that the total shows whether the masks have cancelled. */
  readonly length: number;

  /** `segments` hold each part in turn, and then the total. No two sums under the same keys may have the same `serial`. */
  constructor(
    readonly segments: Segments,
    readonly format: FixedPoint,
    readonly nodes: number,
    readonly serial: number,
  ) {
    this.length = (segmentsLength(segments) + 1) * format.digits;
  }

  /** Writes the part that the segments hold to `out`, under a node's masks. */
  hide(keys: readonly MaskKey[] | undefined, out: Float64Array): void {
    if (!keys?.length) throw new RangeError('A node has no masks.');
    const { format } = this;
    const bound = format.limit / this.nodes;
    let start = 0;
    for (const piece of [...this.segments, Float64Array.of(1)]) {
      if (!format.encode(piece, bound, out.subarray(start)))
        throw new RunError(
          `A node's part of a masked sum is not within ±${rounded(bound)}, and would overflow. Scale its columns, or give their ranges in a --schema.`,
        );
      start += piece.length * format.digits;
    }
    this.#addMasks(keys, out);
  }

  /** Fills the segments from the sum of every node's digits. */
  open(total: Float64Array): void {
    const { format } = this;
    const count = new Float64Array(1);
    format.reduce(total);
    let start = 0;
    for (const piece of [...this.segments, count]) {
      format.decode(total.subarray(start), piece);
      start += piece.length * format.digits;
    }
    if (count[0] !== this.nodes)
      throw new RunError(
        'The masks of a sum did not cancel, so a key or a message was changed on its way. Check the server, and give --pins.',
      );
  }

  #addMasks(keys: readonly MaskKey[], out: Float64Array): void {
    // The serial fills the upper half of the counter, so the streams of two sums never overlap.
    const counter = Buffer.alloc(16);
    counter.writeBigUInt64BE(BigInt(this.serial));
    const streams = keys.map(({ key }) => createCipheriv('aes-256-ctr', key, counter));
    const step = CHUNK_NUMBERS * this.format.digits;
    const zeros = new Uint8Array(4 * Math.min(step, out.length));
    for (let start = 0; start < out.length; start += step) {
      const chunk = out.subarray(start, start + step);
      for (const [link, stream] of streams.entries()) {
        const { buffer, byteOffset } = stream.update(zeros.subarray(0, 4 * chunk.length));
        addWords(chunk, keys[link].sign, new Int32Array(buffer, byteOffset, chunk.length));
      }
      this.format.reduce(chunk);
      beat();
    }
  }
}

function addWords(digits: Float64Array, sign: number, words: Int32Array): void {
  if (sign > 0) for (let i = 0; i < words.length; i++) digits[i] += words[i];
  else for (let i = 0; i < words.length; i++) digits[i] -= words[i];
}
