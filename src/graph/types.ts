/**
 * A network in compressed rows. Node i hears from `neighbours[offsets[i] … offsets[i + 1])`, in
 * ascending order, over links with the matching `weights`. An undirected link appears at both ends.
 */
export interface Graph {
  readonly nodes: number;
  readonly directed: boolean;
  readonly offsets: Int32Array;
  readonly neighbours: Int32Array;
  readonly weights: Float64Array;
  /** Of each link, where any has its own: in seconds, and in bits a second. NaN leaves it to the run's options. */
  readonly latency?: Float64Array;
  readonly bandwidth?: Float64Array;
  /** x and y of each node in the unit square, where the topology has a natural layout. */
  readonly positions?: Float64Array;
}

/** Who hears whom, and no more. */
export type Links = Pick<Graph, 'nodes' | 'offsets' | 'neighbours'>;

/** In a directed graph, `to` hears `from`; otherwise each hears the other. */
export interface Link {
  readonly from: number;
  readonly to: number;
  readonly weight: number;
  /** For simulated time: in seconds, and in bits a second. */
  readonly latency?: number;
  readonly bandwidth?: number;
}
