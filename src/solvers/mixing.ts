import { roundUp } from '../arrays.js';
import { type Graph, weightedDegrees } from '../graph/graph.js';
import { PADDING } from '../kernels/backend.js';
import type { Block } from '../kernels/block.js';
import { SparseRows } from '../kernels/sparse.js';
import { isLost } from './link-loss.js';
import type { Mail, MessagePlan, Site } from './solver.js';

/** The plan of a solver whose message is one β-shaped matrix, to all neighbours, every round. */
export function weightMessages({ features: { size, outputs } }: Site): MessagePlan {
  return { per: 'node', size: outputs * size, width: outputs * roundUp(size, PADDING) };
}

/** A zeroed β-shaped row for each local node. */
export function weightRows(site: Site): Block {
  return site.kernels.memory.block(site.nodes.length, weightMessages(site).width);
}

/** A row of `estimates`, or of anything shaped like them, as an M × L matrix. */
export function weightsIn({ features }: Site, rows: Block, local: number): Block {
  return rows.rowAsMatrix(local, features.outputs, features.size);
}

/**
 * The local rows of a matrix over the graph, for `mix` and `round` to apply to the inbox. Neighbours
 * come in node order, which keeps sums the same on any number of workers, and the node itself last.
 */
export function mixingMatrix(
  site: Pick<Site, 'kernels' | 'nodes'>,
  mail: Pick<Mail, 'graph' | 'slotOf'>,
  linkWeight: (node: number, neighbour: number, weight: number) => number,
  ownWeight: (node: number, linkTotal: number) => number,
  reused?: SparseRows,
): SparseRows {
  const { offsets, neighbours, weights } = mail.graph;
  const terms = site.nodes.reduce((sum, node) => sum + offsets[node + 1] - offsets[node] + 1, 0);
  const matrix = reused ?? new SparseRows(site.kernels.memory, site.nodes.length, terms);
  matrix.clear();
  for (const node of site.nodes) {
    let linkTotal = 0;
    for (let link = offsets[node]; link < offsets[node + 1]; link++) {
      const weight = linkWeight(node, neighbours[link], weights[link]);
      matrix.add(mail.slotOf(neighbours[link]), weight);
      linkTotal += weight;
    }
    matrix.add(mail.slotOf(node), ownWeight(node, linkTotal));
    matrix.endRow();
  }
  return matrix;
}

/** Gives Σⱼ aᵢⱼ (xⱼ − xᵢ). */
export function differenceMatrix(site: Site, mail: Mail): SparseRows {
  return mixingMatrix(
    site,
    mail,
    (_node, _neighbour, weight) => weight,
    (_node, degree) => -degree,
  );
}

/** Gives each round's differences, without the links that are down in it. Both ends skip such a link. */
export function changingDifferences(site: Site, mail: Mail): (round: number) => SparseRows {
  const { problem } = site;
  const differences = differenceMatrix(site, mail);
  if (!problem.linkLoss) return () => differences;
  return (round) =>
    mixingMatrix(
      site,
      mail,
      (a, b, weight) => (isLost(problem, round, Math.min(a, b), Math.max(a, b)) ? 0 : weight),
      (_node, degree) => -degree,
      differences,
    );
}

interface InLink {
  /** Its place in the graph's `neighbours`. */
  readonly index: number;
  readonly from: number;
  readonly to: number;
  readonly local: number;
}

/** The links that the local nodes hear over. A node's are those from `starts[local]` up to the next node's. */
export function linksInto({ nodes, problem }: Site): { links: InLink[]; starts: number[] } {
  const { offsets, neighbours } = problem.graph;
  const links: InLink[] = [];
  const starts = [0];
  nodes.forEach((to, local) => {
    for (let index = offsets[to]; index < offsets[to + 1]; index++)
      links.push({ index, from: neighbours[index], to, local });
    starts.push(links.length);
  });
  return { links, starts };
}

/** The graph with Metropolis weights. Means taken by them leave the network's mean as it is. */
export function metropolisGraph(graph: Graph): Graph {
  const { nodes, offsets, neighbours } = graph;
  const degrees = weightedDegrees(graph);
  const weights = Float64Array.from(graph.weights);
  for (let node = 0; node < nodes; node++) {
    for (let link = offsets[node]; link < offsets[node + 1]; link++)
      weights[link] /= weights[link] + Math.max(degrees[node], degrees[neighbours[link]]);
  }
  return { ...graph, weights };
}

/** Gives a mean of a node and its neighbours: A, or with a `centre` c, (A − cI) / (1 − c). */
export function metropolisMatrix(
  site: Pick<Site, 'kernels' | 'nodes'>,
  mail: Pick<Mail, 'graph' | 'slotOf'>,
  centre = 0,
): SparseRows {
  return mixingMatrix(
    site,
    { graph: metropolisGraph(mail.graph), slotOf: (node) => mail.slotOf(node) },
    (_node, _neighbour, weight) => weight / (1 - centre),
    (_node, others) => 1 - others,
  );
}
