import { reversed, reweighted } from '../../graph/graph.js';
import type { Graph } from '../../graph/types.js';
import type { Block } from '../../kernels/block.js';
import { SparseRows } from '../../kernels/sparse.js';
import type { Mail, Site } from '../site.js';

/** How a node weighs what it hears. */
interface Weights {
  /** For the link at this place in the graph's `neighbours`. */
  link(index: number): number;
  /** For its own message, given the total weight of the messages that arrived. */
  own(node: number, heard: number): number;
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
  const termsIn = ({ offsets }: Graph): number =>
    nodes.reduce((sum, node) => sum + offsets[node + 1] - offsets[node] + 1, 0);
  const allocate = (terms: number): SparseRows => new SparseRows(kernels.memory, nodes.length, terms);

  function fill(matrix: SparseRows, { offsets, neighbours }: Graph, weights: Weights): SparseRows {
    matrix.clear();
    for (const node of nodes) {
      let heard = 0;
      for (let link = offsets[node]; link < offsets[node + 1]; link++) {
        const weight = mail.arrived(neighbours[link], node) ? weights.link(link) : 0;
        matrix.add(mail.slotOf(neighbours[link]), weight);
        heard += weight;
      }
      matrix.add(mail.slotOf(node), weights.own(node, heard));
      matrix.endRow();
    }
    return matrix;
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
  return { link: (index) => weights[index], own: (_node, heard) => -heard };
}

/** Gives Σⱼ aᵢⱼ (xᵢ − xⱼ). */
export function laplacianWeights({ weights }: Graph): Weights {
  return { link: (index) => -weights[index], own: (_node, heard) => -heard };
}

/** A node keeps one share, and sends one down each of its links. It also keeps those that do not arrive. */
export function pushWeights(mail: Mail): (graph: Graph) => Weights {
  return (graph) => {
    const { offsets, neighbours: listeners } = reversed(graph);
    const sharesOf = (node: number): number => offsets[node + 1] - offsets[node] + 1;
    return {
      link: (index) => 1 / sharesOf(graph.neighbours[index]),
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
  return { link: (index) => weights[index] / (1 - centre), own: (_node, heard) => 1 - heard };
}

/** The graph with Metropolis weights. Means taken by them leave the network's mean as it is. */
export function metropolisGraph(graph: Graph): Graph {
  return reweighted(graph, (weight, degree) => weight / (weight + degree));
}

interface InLink {
  /** Its place in the graph's `neighbours`. */
  readonly index: number;
  readonly from: number;
  readonly to: number;
  readonly local: number;
}

/** The links that the local nodes hear over, and a zeroed row for each, for a solver that keeps state by link. */
export function linksInto(
  { nodes, problem, kernels }: Site,
  width: number,
): { links: InLink[]; rows: Block; rowsOf(local: number): Float64Array } {
  const { offsets, neighbours } = problem.graph;
  const links: InLink[] = [];
  const starts = [0];
  nodes.forEach((to, local) => {
    for (let index = offsets[to]; index < offsets[to + 1]; index++)
      links.push({ index, from: neighbours[index], to, local });
    starts.push(links.length);
  });
  const rows = kernels.memory.block(links.length, width);
  return {
    links,
    rows,
    rowsOf: (local) => rows.window(starts[local], 0, starts[local + 1] - starts[local]).values,
  };
}
