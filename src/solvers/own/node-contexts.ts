import type * as MlMatrix from 'ml-matrix';
import { sequence } from '../../arrays.js';
import type { Graph } from '../../graph/types.js';
import { Random } from '../../random.js';
import type { Site } from '../site.js';
import type { NodeContext } from './types.js';

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

/** What a user's solver is told about each local node. */
export class NodeContexts {
  readonly all: readonly Mutable<NodeContext>[];
  /** How many random numbers each node has drawn, which is all that a checkpoint needs of its stream. */
  readonly draws: Float64Array;

  constructor({ nodes, problem }: Site, linalg: typeof MlMatrix) {
    const { graph, c, parameters, seed } = problem;
    this.draws = new Float64Array(nodes.length);
    this.all = Array.from(nodes, (id, local) => {
      const stream = new Random(seed, 'own solver', id);
      let drawn = 0;
      const random = (): number => {
        for (; drawn < this.draws[local]; drawn++) stream.uniform();
        this.draws[local] = ++drawn;
        return stream.uniform();
      };
      return {
        id,
        links: [],
        degree: 0,
        listeners: 0,
        nodes: graph.nodes,
        c,
        gamma: parameters.gamma,
        parameters,
        random,
        linalg,
      };
    });
    this.showLinks(graph, () => true);
  }

  /** Has each context describe the links of `graph` that are up. */
  showLinks(
    { nodes, offsets, neighbours, weights }: Graph,
    isUp: (from: number, to: number) => boolean,
  ): void {
    const [degrees, listeners] = [new Float64Array(nodes), new Int32Array(nodes)];
    const linksInto = (node: number): number[] =>
      Array.from(sequence(offsets[node + 1] - offsets[node]), (k) => offsets[node] + k).filter((link) =>
        isUp(neighbours[link], node),
      );
    for (let node = 0; node < nodes; node++) {
      for (const link of linksInto(node)) {
        degrees[node] += weights[link];
        listeners[neighbours[link]]++;
      }
    }
    for (const context of this.all) {
      context.degree = degrees[context.id];
      context.listeners = listeners[context.id];
      context.links = linksInto(context.id).map((link) => ({
        from: neighbours[link],
        weight: weights[link],
        degree: degrees[neighbours[link]],
      }));
    }
  }
}
