import type { Block } from '../kernels/block.js';
import type { Memory } from '../kernels/memory.js';
import { type Segments, segmentsLength } from '../kernels/segments.js';
import { Budget } from '../privacy/budget.js';
import { FixedPoint, NOISY, USUAL_DIGITS, WIDE } from '../privacy/fixed-point.js';
import { MaskedSum } from '../privacy/masked-sum.js';
import { type Masking, noiseShare } from '../privacy/masking.js';
import { addNoise } from '../privacy/noise.js';
import type { Contribution, Sums, TreeSums } from '../solvers/site.js';
import type { Job } from './job.js';

/** A sum of no more numbers than this can afford a form that holds any size. */
const FEW_NUMBERS = 64;
/** A node's part of a longer sum may reach this much for each row of the network, times the largest class weight. */
const MOST_PER_ROW = 2 ** 24;

/** The same sums, with each node's part under its masks and, in a private run, with its share of the noise. */
export class MaskedSums implements Sums {
  readonly tree: TreeSums;
  /** Whether a total may have been known here. A sum over other nodes would then give away the difference. */
  hasSeenTotal = false;
  readonly #plain: Sums;
  readonly #masking: Masking;
  readonly #nodes: Int32Array;
  readonly #count: number;
  readonly #memory: Memory;
  readonly #format: FixedPoint;
  readonly #budget?: Budget;
  #serial = 0;

  /** `nodes` are this worker's. */
  constructor(plain: Sums, { masking, problem, architecture }: Job, nodes: Int32Array, memory: Memory) {
    this.#plain = plain;
    this.#masking = masking as Masking;
    this.#nodes = nodes;
    this.#count = problem.graph.nodes;
    this.#memory = memory;
    const weight = Math.max(...(architecture.classWeights ?? [1]));
    this.#format = FixedPoint.upTo(MOST_PER_ROW * weight * (problem.rows + 1) * this.#count, USUAL_DIGITS);
    this.#budget = masking?.releases && new Budget(masking.releases);
    this.tree = {
      root: plain.tree.root,
      holdsRoot: plain.tree.holdsRoot,
      sumUp: (segments, contribute, release) => this.#sumUp(segments, contribute, release),
      passDown: (segments) => {
        plain.tree.passDown(segments);
        this.hasSeenTotal = true;
      },
    };
  }

  add(total: Block, contribute: Contribution): Block {
    const { sum, hide } = this.#begin(total.rowViews);
    // The last host has the total before any other.
    this.hasSeenTotal = true;
    this.#memory.scoped(() => {
      const digits = this.#plain.add(this.#memory.block(1, sum.length), (local, part) => {
        total.values.fill(0);
        contribute(local, total);
        hide(local, part.row(0));
      });
      total.values.fill(0);
      sum.open(digits.row(0));
    });
    return total;
  }

  mean(total: Block, rows: Block): Block {
    return this.add(total, (local, part) =>
      part.values.set(
        rows
          .rowBlock(local)
          .values.subarray(0, part.values.length)
          .map((value) => value / this.#count),
      ),
    );
  }

  largest(): Block {
    throw new RangeError('Masks hide sums, and not the largest of several numbers.');
  }

  /** All that is agreed follows from totals. */
  agree(block: Block): Block {
    return this.#plain.agree(block);
  }

  #sumUp(segments: Segments, contribute: (local: number) => void, release?: string): void {
    const { sum, hide } = this.#begin(segments, release);
    const digits = new Float64Array(sum.length);
    this.#plain.tree.sumUp([digits], (local) => {
      for (const piece of segments) piece.fill(0);
      contribute(local);
      hide(local, digits);
    });
    if (!this.tree.holdsRoot) return;
    this.hasSeenTotal = true;
    sum.open(digits);
  }

  #begin(
    segments: Segments,
    release?: string,
  ): { sum: MaskedSum; hide(local: number, out: Float64Array): void } {
    const sigma = this.#budget?.spend(release);
    const format = sigma ? NOISY : segmentsLength(segments) <= FEW_NUMBERS ? WIDE : this.#format;
    const sum = new MaskedSum(segments, format, this.#count, this.#serial++);
    const hide = (local: number, out: Float64Array): void => {
      const node = this.#nodes[local];
      const share = sigma && noiseShare(this.#masking, node);
      if (share) addNoise(segments, sigma * Math.sqrt(share));
      sum.hide(this.#masking.keys?.get(node), out);
    };
    return { sum, hide };
  }
}
