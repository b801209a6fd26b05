import { addScaled, norm, relative, shared } from '../arrays.js';

/** Every node's β, end to end. That of a node that is absent is NaN. */
export class Betas {
  readonly #length: number;

  constructor(
    readonly values: Float64Array,
    readonly nodes: number,
  ) {
    this.#length = values.length / nodes;
  }

  of(node: number): Float64Array {
    return this.between(node, node + 1);
  }

  /** Those of the nodes from `first` up to `end`. */
  between(first: number, end: number): Float64Array {
    return this.values.subarray(first * this.#length, end * this.#length);
  }

  areEqual(a: number, b: number): boolean {
    const [values, length] = [this.values, this.#length];
    for (let i = 0; i < length; i++) if (values[a * length + i] !== values[b * length + i]) return false;
    return true;
  }

  /** Puts these nodes' weights end to end. */
  gather(
    nodes: Int32Array,
    into: Float64Array = shared(Float64Array, nodes.length * this.#length),
  ): Float64Array {
    const length = this.#length;
    // Consecutive nodes are copied together.
    for (let first = 0, end = 1; first < nodes.length; first = end++) {
      while (end < nodes.length && nodes[end] === nodes[end - 1] + 1) end++;
      into.set(this.values.subarray(nodes[first] * length, (nodes[end - 1] + 1) * length), first * length);
    }
    return into;
  }

  scatter(nodes: Int32Array, values: Float64Array): void {
    const part = new Betas(values, nodes.length);
    for (const [place, node] of nodes.entries()) this.of(node).set(part.of(place));
  }

  mean(nodes: Int32Array): Float64Array {
    const mean = new Float64Array(this.#length);
    for (const node of nodes) addScaled(mean, 1 / nodes.length, this.of(node));
    return mean;
  }

  /** The largest ‖βᵢ − point‖ / ‖point‖. */
  distance(nodes: Int32Array, point: Float64Array): number {
    return relative(
      nodes.reduce((most, node) => Math.max(most, norm(this.of(node), point)), 0),
      norm(point),
    );
  }
}

/** A node's part of `betas`, as L × M. */
export function betaIn(betas: Float64Array, node: number, outputs: number, hidden: number): Float64Array {
  const beta = new Float64Array(hidden * outputs);
  for (let m = 0, from = node * beta.length; m < outputs; m++) {
    for (let unit = 0; unit < hidden; unit++) beta[unit * outputs + m] = betas[from++];
  }
  return beta;
}
