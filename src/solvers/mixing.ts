import { roundUp } from '../arrays.js';
import { type Graph, weightedDegrees } from '../graph/graph.js';
import { PADDING } from '../kernels/backend.js';
import type { Block } from '../kernels/block.js';
import { SparseRows } from '../kernels/sparse.js';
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
): SparseRows {
  const { offsets, neighbours, weights } = mail.graph;
  const terms = site.nodes.reduce((sum, node) => sum + offsets[node + 1] - offsets[node] + 1, 0);
  const matrix = new SparseRows(site.kernels.memory, site.nodes.length, terms);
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
