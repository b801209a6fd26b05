import { Random } from '../random.js';
import { breadthFirst } from './components.js';
import { picked, type Renumbered, renumbered } from './locality.js';
import { graphFromPairs, rowPairs } from './pairs.js';
import { Tridiagonal } from './tridiagonal.js';
import type { Graph, Links } from './types.js';

/** An eigenvalue is settled once its error bound is this share of it… */
const TOLERANCE = 1e-8;
/** …or this share of λ_max, below which rounding decides. */
const ROUNDING = 1e-13;

/** Multiply-adds to spend before settling for an estimate. */
const WORK_BUDGET = 15_000_000;
const FEWEST_STEPS = 50;

export interface Spectrum {
  readonly second: number;
  readonly largest: number;
  readonly estimated: boolean;
}

/**
 * λ₂ and λ_max of the weighted Laplacian, by Lanczos's method. A directed graph counts as the undirected
 * one with weights (W + Wᵀ) / 2. If `estimated`, the work ran out first: `second` is then too high and
 * `largest` too low, if anything.
 */
export function laplacianExtremes(graph: Graph): Spectrum {
  if (graph.neighbours.length === 0) return { second: 0, largest: 0, estimated: false };
  const undirected = graph.directed ? symmetrised(graph) : graph;
  const workPerStep = undirected.neighbours.length + 5 * graph.nodes;
  const lastStep = Math.max(FEWEST_STEPS, Math.floor(WORK_BUDGET / workPerStep));
  const lanczos = new Lanczos(undirected);
  const { matrix } = lanczos;

  // Rounding makes copies of a settled eigenvalue, which blur its error bound: once settled, it stays so.
  let secondSettled = false;
  let largestSettled = false;
  for (let steps = FEWEST_STEPS; ; steps = Math.min(lastStep, Math.ceil(1.4 * steps))) {
    lanczos.runTo(steps);
    const second = matrix.eigenvalue(0);
    const largest = matrix.eigenvalue(matrix.size - 1);
    secondSettled ||= matrix.errorBound(second) <= TOLERANCE * second + ROUNDING * largest;
    largestSettled ||= matrix.errorBound(largest) <= TOLERANCE * largest;
    const settled = lanczos.exhausted || (secondSettled && largestSettled);
    if (settled || steps === lastStep) return { second, largest, estimated: !settled };
  }
}

/** Two opposite links stay apart as parallel ones, which gives the same Laplacian as their sum. */
function symmetrised(graph: Graph): Graph {
  return graphFromPairs(graph.nodes, rowPairs(graph), { weights: graph.weights.map((weight) => weight / 2) });
}

/**
 * Distance from a node on the rim is already close to λ₂'s eigenvector on the long, thin graphs where
 * Lanczos's method is slowest. A little noise gives every other eigenvector a share.
 */
function startingVector(links: Renumbered): Float64Array {
  const { depth } = breadthFirst(links, links.reached - 1);
  const random = new Random(0, 'spectrum');
  const vector = new Float64Array(links.nodes);
  for (let node = 0; node < links.nodes; node++) vector[node] = depth[links.rankOf[node]] + random.uniform();
  return vector;
}

/**
 * Lanczos's recurrence for the Laplacian, kept clear of the constant vector so that λ₂ is the lowest
 * eigenvalue left. The extremes need no reorthogonalisation, so two vectors are enough. They are held twice: renumbered
 * for the product, and by node for the sums, whose rounding then owes nothing to the numbering.
 */
class Lanczos {
  readonly matrix = new Tridiagonal();
  /** True once the vectors so far span all that the starting vector can reach. */
  exhausted = false;
  readonly #links: Renumbered;
  readonly #weights?: Float64Array;
  #byRank: [current: Float64Array, previous: Float64Array];
  #byNode: [current: Float64Array, spare: Float64Array];
  #coupling = 0;

  constructor(graph: Graph) {
    const zeros = (): Float64Array => new Float64Array(graph.nodes);
    this.#links = renumbered(graph);
    this.#weights = weightsByRank(graph, this.#links);
    const start = startingVector(this.#links);
    normalise(start, start, 0, momentsOf(start, start, 0));
    this.#byNode = [start, zeros()];
    this.#byRank = [picked(start, this.#links.order, zeros()), zeros()];
  }

  runTo(steps: number): void {
    while (this.matrix.size < steps && !this.exhausted) this.#step();
  }

  #step(): void {
    const [x, y] = this.#byRank;
    const [current, next] = this.#byNode;
    applyLaplacian(this.#links, this.#weights, x, y, -this.#coupling);
    const diagonal = putInNodeOrder(next, y, this.#links.rankOf, current);
    const moments = momentsOf(next, current, diagonal);
    normalise(next, current, diagonal, moments);
    normalise(y, x, diagonal, moments);
    this.#coupling = moments.length;
    this.matrix.addRow(diagonal, this.#coupling);
    this.exhausted = this.#coupling <= ROUNDING * diagonal;
    this.#byRank.reverse();
    this.#byNode.reverse();
  }
}

/** There are none if all are 1. */
function weightsByRank({ offsets, weights }: Graph, links: Renumbered): Float64Array | undefined {
  let ones = 0;
  while (ones < weights.length && weights[ones] === 1) ones++;
  if (ones === weights.length) return undefined;
  const byRank = new Float64Array(weights.length);
  links.order.forEach((node, rank) => {
    byRank.set(weights.subarray(offsets[node], offsets[node + 1]), links.offsets[rank]);
  });
  return byRank;
}

/** y ← Lx + scale · y */
function applyLaplacian(
  { nodes, offsets, neighbours }: Links,
  weights: Float64Array | undefined,
  x: Float64Array,
  y: Float64Array,
  scale: number,
): void {
  for (let node = 0, k = 0; node < nodes; node++) {
    const own = x[node];
    const end = offsets[node + 1];
    let sum = scale * y[node];
    if (weights) for (; k < end; k++) sum += weights[k] * (own - x[neighbours[k]]);
    else for (; k < end; k++) sum += own - x[neighbours[k]];
    y[node] = sum;
  }
}

/** Returns the dot product of `byNode` and x. */
function putInNodeOrder(
  byNode: Float64Array,
  byRank: Float64Array,
  rankOf: Int32Array,
  x: Float64Array,
): number {
  let product = 0;
  for (let node = 0; node < rankOf.length; node++) {
    const value = byRank[rankOf[node]];
    byNode[node] = value;
    product += x[node] * value;
  }
  return product;
}

interface Moments {
  readonly mean: number;
  /** Once the mean is taken out. */
  readonly length: number;
}

/** Of y − a x. */
function momentsOf(y: Float64Array, x: Float64Array, a: number): Moments {
  let sum = 0;
  for (let i = 0; i < y.length; i++) sum += y[i] - a * x[i];
  const mean = sum / y.length;
  let squares = 0;
  for (let i = 0; i < y.length; i++) {
    const centred = y[i] - a * x[i] - mean;
    squares += centred * centred;
  }
  return { mean, length: Math.sqrt(squares) };
}

/** y ← y − a x, less its mean and scaled to length 1. */
function normalise(y: Float64Array, x: Float64Array, a: number, { mean, length }: Moments): void {
  for (let i = 0; i < y.length; i++) y[i] = (y[i] - a * x[i] - mean) / length;
}
