import { reweighted } from '../graph/graph.js';
import { redrawnGraph, type Topology } from '../graph/topologies.js';
import type { Graph } from '../graph/types.js';
import { hashToUniform } from '../random.js';
import type { LinkProperties } from '../solvers/site.js';

/** Drawing a graph takes far longer than one of DFOG's steps, so its links come from a pool of this many at most. */
const MOST_GRAPHS = 256;
const MOST_POOLED_LINKS = 2_000_000;

/** How a run's links behave, in a form that can be sent to a worker. */
export interface LinkSettings {
  readonly seed: number;
  /** The share of messages that are lost. */
  readonly loss?: number;
  readonly redraw?: Redraw;
}

/** The family of random graphs from which each round's links are drawn. */
export interface Redraw {
  readonly topology: Topology;
  readonly degree?: number;
  /** The d_max that step sizes were chosen for. */
  readonly maxDegree: number;
  readonly isPooled?: boolean;
}

/**
 * What happens to a message between outbox and inbox. Its answers depend on nothing but their arguments, so every
 * worker and host gets the same ones, and a checkpoint need save nothing.
 */
export interface LinkModel extends LinkProperties {
  graphAt(round: number): Graph;
  delivers(round: number, from: number, to: number): boolean;
}

export function linkModelOf(graph: Graph, { seed, loss = 0, redraw }: LinkSettings): LinkModel {
  const { nodes } = graph;
  const losses = {
    isLossy: loss > 0,
    delivers: (round: number, from: number, to: number) =>
      loss === 0 || hashToUniform(seed, round * nodes + from, to) >= loss,
  };
  if (!redraw) return { ...losses, isRedrawn: false, graphs: [graph], graphAt: () => graph };
  if (!redraw.isPooled)
    return {
      ...losses,
      isRedrawn: true,
      graphs: [],
      graphAt: (round) => drawLinks(redraw, nodes, seed, round),
    };

  const length = Math.max(2, Math.min(MOST_GRAPHS, Math.floor(MOST_POOLED_LINKS / graph.neighbours.length)));
  const graphs = Array.from({ length }, (_, index) =>
    redrawnGraph(redraw.topology, { degree: redraw.degree, nodes, seed }, index),
  );
  return {
    ...losses,
    isRedrawn: true,
    graphs,
    graphAt: (step) => graphs[Math.floor(length * hashToUniform(seed, step, 0))],
  };
}

/**
 * Draws one round's links. Those of a crowded node are weakened, so that a step size that suits d_max suits every
 * round.
 */
export function drawLinks(
  { topology, degree, maxDegree }: Redraw,
  nodes: number,
  seed: number,
  round: number,
): Graph {
  const graph = redrawnGraph(topology, { degree, nodes, seed }, round);
  return reweighted(graph, (weight, largerDegree) => weight * Math.min(1, maxDegree / largerDegree));
}
