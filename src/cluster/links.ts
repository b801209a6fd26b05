import { reweighted } from '../graph/graph.js';
import { redrawnGraph, type Topology } from '../graph/topologies.js';
import type { Graph } from '../graph/types.js';
import { hashToUniform, seedFor } from '../random.js';
import type { LinkProperties } from '../solvers/site.js';
import { type Coding, noiseOf } from './codecs.js';
import { LinkTimes, longestDelay, type Timing } from './link-times.js';

/** Drawing a graph takes far longer than one of DFOG's steps, so its links come from a pool of this many at most. */
const MOST_GRAPHS = 256;
const MOST_POOLED_LINKS = 2_000_000;

/** How a run's links behave, in a form that can be sent to a worker. */
export interface LinkSettings {
  readonly seed: number;
  /** The share of messages that are lost. */
  readonly loss?: number;
  readonly redraw?: Redraw;
  /** The chance that a node takes part in a round. */
  readonly awake?: number;
  /** If nobody waits, a round is one tick of the timing's `compute`. */
  readonly isAsynchronous?: boolean;
  readonly timing?: Timing;
  readonly compression?: Compression;
}

export interface Compression {
  readonly coding: Coding;
  readonly seed: number;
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
  readonly isAsynchronous: boolean;
  readonly times?: LinkTimes;
  readonly compression?: Compression;
  graphAt(round: number): Graph;
  isAwake(round: number, node: number): boolean;
  /** Whether a message that is sent is not lost. */
  survives(round: number, from: number, to: number): boolean;
  /** Whether it survives, and both ends are awake. */
  delivers(round: number, from: number, to: number): boolean;
}

export function linkModelOf(graph: Graph, settings: LinkSettings): LinkModel {
  const { seed, loss = 0, awake = 1, isAsynchronous = false, timing, compression } = settings;
  const { nodes } = graph;
  const times = timing && new LinkTimes(timing);
  const slowdowns = isAsynchronous && timing?.stragglers ? times?.slowdowns : undefined;
  const hasSleepers = awake < 1 || slowdowns !== undefined;
  const wakingSeed = seedFor(seed, 'waking');
  const survives = (round: number, from: number, to: number): boolean =>
    loss === 0 || hashToUniform(seed, round * nodes + from, to) >= loss;
  // A straggler that nobody waits for wakes each time that it has ended a step.
  const isAwake = (round: number, node: number): boolean =>
    (!slowdowns || round % slowdowns[node] < 1) &&
    (awake === 1 || hashToUniform(wakingSeed, round, node) < awake);
  const { isRedrawn, graphs, graphAt } = graphsOf(graph, settings);
  return {
    isRedrawn,
    graphs,
    graphAt,
    isCompressed: compression !== undefined,
    noiseOf: (length) => (compression ? noiseOf(compression.coding, length) : 0),
    hasSleepers,
    isAsynchronous,
    times,
    compression,
    isAwake,
    survives,
    // A loss leaves the last message in use for longer. Mixing with copies d rounds old is stable below a gain of π/(4d).
    delayOf: (bytes) =>
      isAsynchronous && times ? (2 * (longestDelay(times, graph, bytes) + loss)) / (1 - loss) : 0,
    isLossy: isLossy(settings),
    delivers: hasSleepers
      ? (round, from, to) => isAwake(round, from) && isAwake(round, to) && survives(round, from, to)
      : survives,
  };
}

export function isLossy({ loss = 0, awake = 1, isAsynchronous = false }: LinkSettings): boolean {
  return loss > 0 || awake < 1 || isAsynchronous;
}

function graphsOf(
  graph: Graph,
  { seed, redraw }: LinkSettings,
): Pick<LinkModel, 'isRedrawn' | 'graphs' | 'graphAt'> {
  const { nodes } = graph;
  if (!redraw) return { isRedrawn: false, graphs: [graph], graphAt: () => graph };
  if (!redraw.isPooled)
    return { isRedrawn: true, graphs: [], graphAt: (round) => drawLinks(redraw, nodes, seed, round) };

  const length = Math.max(2, Math.min(MOST_GRAPHS, Math.floor(MOST_POOLED_LINKS / graph.neighbours.length)));
  const graphs = Array.from({ length }, (_, index) =>
    redrawnGraph(redraw.topology, { degree: redraw.degree, nodes, seed }, index),
  );
  return {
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
