import type { Block } from '../kernels/block.js';
import type { Features } from '../model/features.js';
import type { Shard } from '../model/shard.js';
import type { Parcel } from './parcel.js';

/** Room for the upper triangle of P = HᵀH, and for Q = TᵀH. */
export class Moments {
  readonly p: Block;
  readonly q: Block;

  constructor({ kernels, size, outputs }: Features) {
    this.p = kernels.memory.block(size, size);
    this.q = kernels.memory.block(outputs, size);
  }

  static of(shard: Shard): Moments {
    const moments = new Moments(shard.features);
    shard.addMoments(moments.p, moments.q);
    return moments;
  }

  /** Both as one message, of L(L + 1)/2 + LM numbers. */
  get parcel(): Parcel {
    return [...Array.from({ length: this.p.rows }, (_, i) => this.p.row(i).subarray(i)), ...this.q.rowViews];
  }
}
