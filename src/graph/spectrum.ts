import { Random } from '../random.js';
import { breadthFirst } from './components.js';
import { graphFromPairs, rowPairs } from './pairs.js';
import { Tridiagonal } from './tridiagonal.js';
import type { Graph } from './types.js';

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
  const lanczos = new Lanczos(undirected, startingVector(undirected));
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
function startingVector(graph: Graph): Float64Array {
  const { order } = breadthFirst(graph, 0);
  const { depth } = breadthFirst(graph, order[order.length - 1]);
  const random = new Random(0, 'spectrum');
  return Float64Array.from(depth).map((distance) => distance + random.uniform());
}

/**
 * Lanczos's recurrence for the Laplacian, kept clear of the constant vector so that λ₂ is the lowest
 * eigenvalue left. The extremes need no reorthogonalisation, so two vectors are enough.
 */
class Lanczos {
  readonly matrix = new Tridiagonal();
  /** True once the vectors so far span all that the starting vector can reach. */
  exhausted = false;
  readonly #graph: Graph;
  #previous: Float64Array;
  #current: Float64Array;
  #coupling = 0;

  constructor(graph: Graph, start: Float64Array) {
    this.#graph = graph;
    this.#previous = new Float64Array(graph.nodes);
    this.#current = start;
    centreAndNormalise(start);
  }

  runTo(steps: number): void {
    while (this.matrix.size < steps && !this.exhausted) this.#step();
  }

  #step(): void {
    const current = this.#current;
    const next = this.#previous;
    const diagonal = applyLaplacian(this.#graph, current, next, -this.#coupling);
    for (let node = 0; node < next.length; node++) next[node] -= diagonal * current[node];
    this.#coupling = centreAndNormalise(next);
    this.matrix.addRow(diagonal, this.#coupling);
    this.exhausted = this.#coupling <= ROUNDING * diagonal;
    this.#previous = current;
    this.#current = next;
  }
}

/** y ← Lx + scale · y. Returns xᵀy. */
function applyLaplacian(graph: Graph, x: Float64Array, y: Float64Array, scale: number): number {
  const { nodes, offsets, neighbours, weights } = graph;
  let product = 0;
  for (let node = 0; node < nodes; node++) {
    const own = x[node];
    const end = offsets[node + 1];
    let sum = scale * y[node];
    for (let k = offsets[node]; k < end; k++) sum += weights[k] * (own - x[neighbours[k]]);
    y[node] = sum;
    product += own * sum;
  }
  return product;
}

/** Takes out the mean and scales to length 1. Returns the length before scaling. */
function centreAndNormalise(vector: Float64Array): number {
  const size = vector.length;
  let sum = 0;
  for (let i = 0; i < size; i++) sum += vector[i];
  const mean = sum / size;
  let squares = 0;
  for (let i = 0; i < size; i++) squares += (vector[i] - mean) * (vector[i] - mean);
  const length = Math.sqrt(squares);
  for (let i = 0; i < size; i++) vector[i] = (vector[i] - mean) / length;
  return length;
}
