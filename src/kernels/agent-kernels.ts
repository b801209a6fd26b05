import type { Address } from './backend.js';

/**
 * DFOG's loops, which take a number at a time. A native call would cost more than such a loop, so they are
 * WebAssembly on every back end. An instance remembers one worker's rows and weights.
 */
export interface AgentKernels {
  setRule(loss: number, mu: number, lambda: number, agents: number, held: number): void;
  setPenalty(kind: number, prior: number): void;
  setWeights(count: number, stored: Address, paid: Address): void;
  setRows(offsets: Address, labels: Address, entries: Address, terms: Address): void;
  /** Gives each row a limit on the μ/√t of its loss's term. */
  setCaps(caps: Address): void;
  /** Sets the sparse mixing matrix W, which has a row for each agent held. */
  setMixing(held: number, offsets: Address, sources: Address, weights: Address): void;

  /** Writes zₖ = K · xₖ·wₖ for rows `top` up to `end`, with a row of z for each agent held, and each entry's x·w. */
  estimate(top: number, end: number, z: Address, zRow: number): void;

  /** wₖ −= μ/√t · (f′(zₖ, y) xₖ + λ ∇r(wₖ)), with the first term a mean over the rows. */
  learn(top: number, end: number, t: number, z: Address, zRow: number): void;

  /** out = ω W x + (1 − ω) out, on padded rows of one number. */
  mixSingly(omega: number, x: Address, out: Address): void;

  /** Whole rounds of one row each, from step `t` on, where every agent is held. Each step swaps z and `spare`. */
  runAlone(
    top: number,
    end: number,
    t: number,
    omegas: Address,
    steps: number,
    z: Address,
    spare: Address,
  ): void;

  weightOf(input: number): number;

  /** The penalty that the stored weights have yet to take: L2's common factor, and L1's total shrinkage. */
  owedScale(): number;
  owedShrinkage(): number;
  setOwed(scale: number, shrinkage: number): void;
}
