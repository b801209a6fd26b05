import { norm, relative, thinned } from '../../arrays.js';
import { type LabelledRows, marginsOf } from '../../data/labelled-rows.js';
import type { LoadedColumns } from '../../inputs/columns/feed.js';
import { sumOverHosts } from '../../inputs/columns/row-norms.js';
import { costAt, gradientAt, isSmooth, slopesAt, smoothOptimum } from '../../objectives/mean-cost.js';
import type { Collective } from '../../preprocessing/collective.js';
import type { Optimality } from '../../results/result.js';
import type { Rule } from '../../solvers/dfog/agents.js';
import { bestFixedWeights } from '../../solvers/dfog/hindsight.js';

interface Optimum {
  readonly weights: Float64Array;
  readonly cost: number;
}

/** The runs of a comparison share their rows, and so the work of finding w*. */
const optima = new WeakMap<LabelledRows, Map<string, Optimum>>();

/** Measures how near some weights are to the least cost on the training rows. */
export class CostMeter {
  readonly #loaded: LoadedColumns;
  readonly #rule: Rule;
  /** Where each host has only its own columns. */
  readonly #hosts?: Collective;
  #atZero?: number;
  #margins?: Float64Array;

  constructor(loaded: LoadedColumns, rule: Rule, hosts?: Collective) {
    this.#loaded = loaded;
    this.#rule = rule;
    this.#hosts = loaded.hosting && hosts;
  }

  /** w*, found centrally the first time that it is asked for. */
  get optimum(): Optimum {
    const [{ rows }, rule] = [this.#loaded, this.#rule];
    const key = `${rule.loss} ${rule.penalty} ${rule.lambda}`;
    const known = optima.get(rows) ?? new Map<string, Optimum>();
    if (!known.has(key)) {
      const weights = isSmooth(rule) ? smoothOptimum(rows, rule) : bestFixedWeights(rows, rule);
      known.set(key, { weights, cost: costAt(rule, rows.labels, marginsOf(rows, weights), weights) });
      optima.set(rows, known);
    }
    return known.get(key) as Optimum;
  }

  /** The cost of a model that has learnt nothing. */
  get atZero(): number {
    const { labels } = this.#loaded.rows;
    this.#atZero ??= costAt(this.#rule, labels, new Float64Array(labels.length), new Float64Array());
    return this.#atZero;
  }

  /** A cost with corners has no gradient norm. */
  async measure(weights: Float64Array, withGap: boolean): Promise<Optimality> {
    const { rows } = this.#loaded;
    const rule = this.#rule;
    const margins = await this.#total(marginsOf(rows, weights));
    this.#margins = margins;
    const cost = costAt(rule, rows.labels, margins, weights);
    return {
      cost,
      gradientNorm: isSmooth(rule) ? await this.#gradientNorm(weights, margins) : undefined,
      costGap: withGap ? relative(cost - this.optimum.cost, this.optimum.cost) : undefined,
    };
  }

  /** Of the weights that were last measured: the margins of some evenly spaced rows, each times its label. */
  sampleOfMargins(most: number): Float64Array | undefined {
    const { labels } = this.#loaded.rows;
    return (
      this.#margins &&
      Float64Array.from(
        thinned(
          this.#margins.map((z, row) => z * labels[row]),
          most,
        ),
      )
    );
  }

  /** A true bound on ‖w − w*‖ / ‖w*‖. A cost that curves by at least λ is least within ‖gradient‖ / λ. */
  boundOnDistance(weights: Float64Array, gradientNorm = Infinity): number {
    if (this.#rule.lambda === 0) return Infinity;
    const reach = gradientNorm / this.#rule.lambda;
    return relative(reach, Math.max(0, norm(weights) - reach));
  }

  async #gradientNorm(weights: Float64Array, margins: Float64Array): Promise<number> {
    const { rows, hosting, owners } = this.#loaded;
    const { loss, lambda } = this.#rule;
    const gradient = gradientAt(rows, slopesAt(loss, rows.labels, margins), lambda, weights);
    if (!hosting) return norm(gradient);
    const [first, end] = hosting.starts.subarray(hosting.index);
    const own = norm(gradient.filter((_, input) => owners[input] >= first && owners[input] < end));
    return Math.sqrt((await this.#total(Float64Array.of(own * own)))[0]);
  }

  async #total(own: Float64Array): Promise<Float64Array> {
    return this.#hosts ? sumOverHosts(own, this.#hosts) : own;
  }
}
