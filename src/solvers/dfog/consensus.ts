import { roundUp } from '../../arrays.js';
import { laplacianExtremes } from '../../graph/spectrum.js';
import type { Graph } from '../../graph/types.js';
import type { AgentKernels } from '../../kernels/agent-kernels.js';
import { PADDING } from '../../kernels/backend.js';
import type { Block } from '../../kernels/block.js';
import type { SparseRows } from '../../kernels/sparse.js';
import { metropolisGraph, metropolisWeights, mixer } from '../shared/mixing.js';
import type { Mail, Site } from '../site.js';

export interface ConsensusPlan {
  readonly graph: Graph;
  /** The number of consensus steps in a round, B. */
  readonly steps: number;
  readonly chebyshev: boolean;
  readonly batch: number;
}

/**
 * Averages the agents' estimates: z ← A z, with Metropolis weights. Chebyshev's recurrence instead applies the
 * polynomial in A that is least on all of its other eigenvalues, for the same messages:
 *
 *     zₖ = ωₖ Ã zₖ₋₁ + (1 − ωₖ) zₖ₋₂        Ã is A with those eigenvalues centred on 0
 */
export class Consensus {
  readonly #mail: Mail;
  readonly #site: Pick<Site, 'kernels' | 'nodes' | 'links'>;
  readonly #agentKernels: AgentKernels;
  readonly #batch: number;
  readonly #matrix: () => SparseRows;
  readonly #omegas: Float64Array;
  readonly #mixed: Block;
  constructor(
    site: Pick<Site, 'kernels' | 'nodes' | 'links' | 'openMail'>,
    agentKernels: AgentKernels,
    plan: ConsensusPlan,
  ) {
    const { batch } = plan;
    const width = roundUp(batch, PADDING);
    const mail = site.openMail({ per: 'node', size: batch, width });
    const { centre, radius } = plan.chebyshev ? otherEigenvalues(plan.graph) : { centre: 0, radius: 0 };
    this.#mail = mail;
    this.#site = site;
    this.#agentKernels = agentKernels;
    this.#batch = batch;
    this.#mixed = site.kernels.memory.block(site.nodes.length, width);
    this.#matrix = mixer(site, mail, (graph) => metropolisWeights(graph, centre));
    this.#omegas = site.kernels.memory.floats(plan.steps).fill(1);
    for (let step = 1, omega = 2; step < plan.steps; step++) {
      omega = 1 / (1 - (radius * radius * omega) / 4);
      this.#omegas[step] = omega;
    }
  }

  /** Whether `runAlone` will serve a worker that holds every agent. */
  get canRunAlone(): boolean {
    const { isLossy, isRedrawn, isCompressed } = this.#site.links;
    return this.#batch === 1 && !isLossy && !isRedrawn && !isCompressed;
  }

  /** Whole rounds on the loaded rows, from step `t` on, in one call. The mail must then skip their steps. */
  runAlone(top: number, end: number, t: number): void {
    const { inbox, outbox } = this.#mail;
    const omegas = this.#omegas;
    this.#withMixing(this.#matrix()).runAlone(
      top,
      end,
      t,
      omegas.byteOffset,
      omegas.length,
      outbox.address,
      inbox.address,
    );
  }

  /** Takes step `step` of a round, from 0. The outbox still holds the estimates of two steps before. */
  mix(step: number): void {
    const { inbox, outbox } = this.#mail;
    const matrix = this.#matrix();
    const omega = this.#omegas[step];
    if (this.#batch === 1) this.#withMixing(matrix).mixSingly(omega, inbox.address, outbox.address);
    else if (omega === 1) this.#site.kernels.mix(outbox, matrix, inbox);
    else {
      const { kernels, nodes } = this.#site;
      kernels.mix(this.#mixed, matrix, inbox);
      kernels.combine(outbox.window(0, 0, nodes.length), omega, this.#mixed, 1 - omega, outbox);
    }
  }

  #withMixing({ rows, offsets, sources, weights }: SparseRows): AgentKernels {
    this.#agentKernels.setMixing(rows, offsets.byteOffset, sources.byteOffset, weights.byteOffset);
    return this.#agentKernels;
  }
}

/** About the largest share of the agents' disagreement that so many steps can leave. */
export function disagreementLeft(graph: Graph, steps: number, linkLoss = 0): number {
  if (graph.nodes === 1) return 0;
  const { second, largest } = laplacianExtremes(metropolisGraph(graph));
  return (linkLoss + (1 - linkLoss) * Math.max(1 - second, largest - 1, 0)) ** steps;
}

/** The middle of A's eigenvalues other than 1, and their reach once Ã has centred them. */
function otherEigenvalues(graph: Graph): { centre: number; radius: number } {
  if (graph.nodes === 1) return { centre: 0, radius: 0 };
  const { second, largest } = laplacianExtremes(metropolisGraph(graph));
  return { centre: 1 - (second + largest) / 2, radius: (largest - second) / (largest + second) };
}
