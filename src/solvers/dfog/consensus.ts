import { roundUp } from '../../arrays.js';
import type { Graph } from '../../graph/graph.js';
import { laplacianExtremes } from '../../graph/spectrum.js';
import { redrawnGraph } from '../../graph/topologies.js';
import type { AgentKernels } from '../../kernels/agent-kernels.js';
import { PADDING } from '../../kernels/backend.js';
import type { Block } from '../../kernels/block.js';
import type { SparseRows } from '../../kernels/sparse.js';
import { scramble } from '../../random.js';
import { metropolisGraph, metropolisMatrix } from '../mixing.js';
import type { Mail, Problem, Site } from '../solver.js';

/** NetworkLayout a graph takes far longer than a step, so changing links come from a pool of this many at most. */
const MOST_GRAPHS = 256;
const MOST_POOLED_LINKS = 2_000_000;

export interface ConsensusPlan extends Pick<Problem, 'graph' | 'redraw' | 'seed'> {
  /** B */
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
  readonly #site: Pick<Site, 'kernels' | 'nodes'>;
  readonly #singly: AgentKernels;
  readonly #batch: number;
  readonly #matrices: readonly SparseRows[];
  readonly #omegas: Float64Array;
  readonly #mixed: Block;
  #drawn = 0;

  constructor(site: Pick<Site, 'kernels' | 'nodes' | 'openMail'>, singly: AgentKernels, plan: ConsensusPlan) {
    const { batch, seed } = plan;
    const graphs = graphsOf(plan);
    const draw = (step: number): Graph => {
      this.#drawn = Math.floor(graphs.length * scramble(seed, step, 0));
      return graphs[this.#drawn];
    };
    const width = roundUp(batch, PADDING);
    const mail = site.openMail({ per: 'node', size: batch, width, graphAt: plan.redraw && draw });
    const { centre, radius } = plan.chebyshev ? otherEigenvalues(plan.graph) : { centre: 0, radius: 0 };
    this.#mail = mail;
    this.#site = site;
    this.#singly = singly;
    this.#batch = batch;
    this.#mixed = site.kernels.memory.block(site.nodes.length, width);
    this.#matrices = graphs.map((graph) =>
      metropolisMatrix(site, { graph, slotOf: (node) => mail.slotOf(node) }, centre),
    );
    this.#omegas = site.kernels.memory.floats(plan.steps).fill(1);
    for (let step = 1, omega = 2; step < plan.steps; step++) {
      omega = 1 / (1 - (radius * radius * omega) / 4);
      this.#omegas[step] = omega;
    }
  }

  /** Whether `runAlone` will serve a worker that holds every agent. */
  get canRunAlone(): boolean {
    return this.#batch === 1 && this.#matrices.length === 1;
  }

  /** Whole rounds on the loaded rows, from step `t` on, in one call. The mail must then skip their steps. */
  runAlone(top: number, end: number, t: number): void {
    const { inbox, outbox } = this.#mail;
    const omegas = this.#omegas;
    this.#withMixing().runAlone(top, end, t, omegas.byteOffset, omegas.length, outbox.address, inbox.address);
  }

  /** Takes step `step` of a round, from 0. The outbox still holds the estimates of two steps before. */
  mix(step: number): void {
    const { inbox, outbox } = this.#mail;
    const matrix = this.#matrices[this.#drawn];
    const omega = this.#omegas[step];
    if (this.#batch === 1) this.#withMixing().mixSingly(omega, inbox.address, outbox.address);
    else if (omega === 1) this.#site.kernels.mix(outbox, matrix, inbox);
    else {
      const { kernels, nodes } = this.#site;
      kernels.combine(
        outbox.window(0, 0, nodes.length),
        omega,
        kernels.mix(this.#mixed, matrix, inbox),
        1 - omega,
        outbox,
      );
    }
  }

  #withMixing(): AgentKernels {
    const { offsets, sources, weights } = this.#matrices[this.#drawn];
    this.#singly.setMixing(offsets.byteOffset, sources.byteOffset, weights.byteOffset);
    return this.#singly;
  }
}

function graphsOf({ graph, redraw, seed }: ConsensusPlan): Graph[] {
  if (!redraw) return [graph];
  const count = Math.max(2, Math.min(MOST_GRAPHS, Math.floor(MOST_POOLED_LINKS / graph.neighbours.length)));
  const request = { degree: redraw.degree, nodes: graph.nodes, seed };
  return Array.from({ length: count }, (_, index) => redrawnGraph(redraw.topology, request, index));
}

/** The middle of A's eigenvalues other than 1, and their reach once Ã has centred them. */
function otherEigenvalues(graph: Graph): { centre: number; radius: number } {
  if (graph.nodes === 1) return { centre: 0, radius: 0 };
  const { second, largest } = laplacianExtremes(metropolisGraph(graph));
  return { centre: 1 - (second + largest) / 2, radius: (largest - second) / (largest + second) };
}
