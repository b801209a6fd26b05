import type { SpanningTree } from '../graph/spanning-tree.js';
import { isLost } from './link-loss.js';
import type { Problem } from './solver.js';

/** The rounds and messages of trips along a tree, on which a lost message is sent again in the next round. */
export class TreeTrips {
  readonly #tree: SpanningTree;
  readonly #problem: Problem;

  /** `round` is the one after which the next trip sets out. */
  constructor(
    tree: SpanningTree,
    problem: Problem,
    public round: number,
  ) {
    this.#tree = tree;
    this.#problem = problem;
  }

  /** Returns the messages sent. */
  travel(direction: 'up' | 'down'): number {
    const { order, parent } = this.#tree;
    const ready = new Float64Array(order.length).fill(this.round);
    const children = order.subarray(0, -1);
    let messages = 0;
    for (const child of direction === 'up' ? children : children.toReversed()) {
      const [from, to] = direction === 'up' ? [child, parent[child]] : [parent[child], child];
      let arrival = ready[from] + 1;
      while (isLost(this.#problem, arrival, from, to)) arrival++;
      messages += arrival - ready[from];
      ready[to] = Math.max(ready[to], arrival);
      this.round = Math.max(this.round, arrival);
    }
    return messages;
  }
}

/** The round in which `tree` ends an exchange that it begins after `round`. */
export function endOfExchange(tree: SpanningTree, problem: Problem, round: number): number {
  const trips = new TreeTrips(tree, problem, round);
  for (let trip = 0; trip < (problem.choosesC ? 4 : 2); trip++) trips.travel(trip % 2 ? 'down' : 'up');
  return trips.round;
}
