import { linksFrom, linksTo, type PlacedLink, reversed, reweighted } from '../../graph/graph.js';
import type { Graph } from '../../graph/types.js';
import type { Block } from '../../kernels/block.js';
import { SparseRows } from '../../kernels/sparse.js';
import type { Copies, Mail, Site } from '../site.js';

/** How a node weighs what it hears. */
interface Weights {
  /** For the link at this place in the graph's `neighbours`. */
  link(index: number): number;
  /** For its own message, given the total weight of the messages that arrived. */
  own(node: number, heard: number): number;
  /** What that comes to with no links: 1 for a mean, and 0 for a sum of differences. */
  readonly alone: number;
}

/**
 * Gives each round's mixing matrix, for `mix` and `round` to apply to the inbox. A message that did not arrive has
 * no weight. Neighbours come in node order, which keeps sums the same on any number of workers.
 */
export function mixer(
  { kernels, nodes, links }: Pick<Site, 'kernels' | 'nodes' | 'links'>,
  mail: Mail,
  weightsOn: (graph: Graph) => Weights,
): () => SparseRows {
  const { copies } = mail;
  const linksOut = copies && linksFrom(mail.graph, nodes);
  const termsIn = ({ offsets }: Graph): number =>
    nodes.reduce(
      (sum, node, local) => sum + offsets[node + 1] - offsets[node] + 1 + (linksOut?.[local].length ?? 0),
      0,
    );
  const allocate = (terms: number): SparseRows => new SparseRows(kernels.memory, nodes.length, terms);

  function fill(matrix: SparseRows, graph: Graph, weights: Weights): SparseRows {
    const { offsets, neighbours } = graph;
    matrix.clear();
    const damping = copies?.damping ?? 1;
    for (let local = 0; local < nodes.length; local++) {
      const node = nodes[local];
      let heard = 0;
      for (let link = offsets[node]; link < offsets[node + 1]; link++) {
        const weight = mail.arrived(neighbours[link], node) ? weights.link(link) : 0;
        matrix.add(mail.slotIn(link, graph), damping * weight);
        heard += weight;
      }
      if (linksOut) takeCopies(matrix, linksOut[local], weights);
      matrix.add(local, copies ? weights.alone : weights.own(node, heard));
      matrix.endRow();
    }
    return matrix;
  }

  /** A node gives up just what its hearers take in, so that coding never changes the network's sum. */
  function takeCopies(matrix: SparseRows, links: readonly PlacedLink[], weights: Weights): void {
    const { damping, slotOf } = copies as Copies;
    let total = 0;
    links.forEach(({ index, from, to }, k) => {
      if (mail.arrived(from, to)) total += weights.link(index);
      if (k + 1 < links.length && slotOf(links[k + 1].index) === slotOf(index)) return;
      matrix.add(slotOf(index), -damping * total);
      total = 0;
    });
  }

  if (!links.isLossy && links.graphs.length > 0) {
    const matrices = links.graphs.map((graph) => fill(allocate(termsIn(graph)), graph, weightsOn(graph)));
    const matrixOf = new Map(links.graphs.map((graph, index) => [graph, matrices[index]]));
    return links.isRedrawn ? () => matrixOf.get(mail.graph) as SparseRows : () => matrices[0];
  }
  const known = new Map(links.graphs.map((graph) => [graph, weightsOn(graph)]));
  let matrix = allocate(termsIn(mail.graph));
  return () => {
    const { graph } = mail;
    if (links.isRedrawn && matrix.weights.length <= termsIn(graph)) matrix = allocate(2 * termsIn(graph));
    return fill(matrix, graph, known.get(graph) ?? weightsOn(graph));
  };
}

/** Gives Σⱼ aᵢⱼ (xⱼ − xᵢ). */
export function differenceWeights({ weights }: Graph): Weights {
  return { link: (index) => weights[index], own: (_node, heard) => -heard, alone: 0 };
}

/** Gives Σⱼ aᵢⱼ (xᵢ − xⱼ). */
export function laplacianWeights({ weights }: Graph): Weights {
  return { link: (index) => -weights[index], own: (_node, heard) => -heard, alone: 0 };
}

/** A node keeps one share, and sends one down each of its links. It also keeps those that do not arrive. */
export function pushWeights(mail: Mail): (graph: Graph) => Weights {
  return (graph) => {
    const { offsets, neighbours: listeners } = reversed(graph);
    const sharesOf = (node: number): number => offsets[node + 1] - offsets[node] + 1;
    return {
      link: (index) => 1 / sharesOf(graph.neighbours[index]),
      alone: 1,
      own(node) {
        let kept = 1;
        for (let link = offsets[node]; link < offsets[node + 1]; link++)
          kept += Number(!mail.arrived(node, listeners[link]));
        return kept / sharesOf(node);
      },
    };
  };
}

/** Gives a mean of a node and its neighbours: A, or with a `centre` c, (A − cI) / (1 − c). */
export function metropolisWeights(graph: Graph, centre = 0): Weights {
  const { weights } = metropolisGraph(graph);
  return { link: (index) => weights[index] / (1 - centre), own: (_node, heard) => 1 - heard, alone: 1 };
}

/** The graph with Metropolis weights. Means taken by them leave the network's mean as it is. */
export function metropolisGraph(graph: Graph): Graph {
  return reweighted(graph, (weight, degree) => weight / (weight + degree));
}

interface InLink extends PlacedLink {
  readonly local: number;
}

/** The links that the local nodes hear over, and a zeroed row for each, for a solver that keeps state by link. */
export function linksInto(
  { nodes, problem, kernels }: Site,
  width: number,
): { links: InLink[]; rows: Block; rowsOf(local: number): Float64Array } {
  const links: InLink[] = [];
  const starts = [0];
  linksTo(problem.graph, nodes).forEach((own, local) => {
    for (const { index, from, to } of own) links.push({ index, from, to, local });
    starts.push(links.length);
  });
  const rows = kernels.memory.block(links.length, width);
  return {
    links,
    rows,
    rowsOf: (local) => rows.window(starts[local], 0, starts[local + 1] - starts[local]).values,
  };
}
