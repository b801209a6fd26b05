import type { Address } from './backend.js';

/**
 * DFOG's loops, which take a number at a time. A native call would cost more than such a loop, so they are
 * WebAssembly on every back end. An instance remembers one worker's rows and weights.
 */
export interface AgentKernels {
  setLoss(isHinge: number, agents: number): void;
  setPenalty(kind: number, prior: number): void;
  setWeights(count: number, stored: Address, paid: Address): void;
  setRows(offsets: Address, labels: Address, entries: Address, terms: Address): void;

  /** Writes zₖ = K · xₖ·wₖ for rows `top` up to `end`, with a row of z for each agent held, and each entry's x·w. */
  estimate(top: number, end: number, held: number, z: Address, zRow: number): void;

  /** wₖ −= rate · (f′(zₖ, y) xₖ + λ ∇r(wₖ)), with the first term a mean over the rows. */
  learn(top: number, end: number, rate: number, lambda: number, z: Address, zRow: number): void;

  /** out = ω W x + (1 − ω) out for each of `steps` omegas, on rows of one number. x and out swap after each. */
  mixSingly(
    rows: number,
    offsets: Address,
    sources: Address,
    weights: Address,
    omegas: Address,
    steps: number,
    x: Address,
    out: Address,
  ): void;

  weightOf(input: number): number;
}
