import { sequence } from '../arrays.js';

/** Tracks the parts of a graph as links are added to it (union–find). */
export class DisjointSets {
  readonly #parent: Int32Array;
  count: number;

  constructor(nodes: number) {
    this.#parent = sequence(nodes);
    this.count = nodes;
  }

  /** The node that stands for this node's part. */
  find(node: number): number {
    const parent = this.#parent;
    let root = node;
    while (parent[root] !== root) {
      parent[root] = parent[parent[root]];
      root = parent[root];
    }
    return root;
  }

  /** Merges two nodes' parts. False if they were one already. */
  join(a: number, b: number): boolean {
    const rootA = this.find(a);
    const rootB = this.find(b);
    if (rootA === rootB) return false;
    this.#parent[Math.max(rootA, rootB)] = Math.min(rootA, rootB);
    this.count--;
    return true;
  }
}
