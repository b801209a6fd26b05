import type { SpanningTree } from '../graph/spanning-tree.js';
import type { Graph } from '../graph/types.js';
import type { Direction } from './clocks.js';
import { type LinkModel, type LinkSettings, linkModelOf } from './links.js';

/** Two rounds' trips set out this many hops apart. */
const MOST_HOPS = 10_000;

/** Counts the rounds and messages of trips along a tree, on which a lost message is sent again in the next round. */
export class TreeTrips {
  /** A trip goes up to the root, and down again. */
  count = 0;
  /** Where links are lossy: the rounds that the message between each node and its parent took, on the last pass. */
  readonly attempts?: Float64Array;
  readonly #tree: SpanningTree;
  readonly #links: LinkModel;

  /** `round` is the one after which the next trip sets out. */
  constructor(
    tree: SpanningTree,
    links: LinkModel,
    public round: number,
  ) {
    this.#tree = tree;
    this.#links = links;
    this.attempts = links.isLossy ? new Float64Array(tree.order.length) : undefined;
  }

  travel(direction: Direction): number {
    const { order, parent } = this.#tree;
    const ready = new Float64Array(order.length).fill(this.round);
    const children = order.subarray(0, -1);
    let messages = 0;
    for (const child of direction === 'up' ? children : children.toReversed()) {
      const [from, to] = direction === 'up' ? [child, parent[child]] : [parent[child], child];
      let arrival = ready[from] + 1;
      for (; !this.#links.delivers(arrival, from, to); arrival++)
        messages += Number(this.#links.isAwake(arrival, from));
      messages++;
      if (this.attempts) this.attempts[child] = arrival - ready[from];
      ready[to] = Math.max(ready[to], arrival);
      this.round = Math.max(this.round, arrival);
    }
    if (direction === 'down') this.count++;
    return messages;
  }
}

/** For a solver whose every round is a whole trip, each with losses of its own. */
export function tripOfRound(tree: SpanningTree, links: LinkModel, round: number): TreeTrips {
  return new TreeTrips(tree, links, round * MOST_HOPS);
}

/** The round in which an exact solver ends an exchange that it begins after `round`. Choosing C takes a second trip. */
export function endOfExchange(
  { graph, tree }: { graph: Graph; tree?: SpanningTree },
  links: LinkSettings,
  round: number,
  choosesC: boolean,
): number {
  if (!tree) return round;
  const trips = new TreeTrips(tree, linkModelOf(graph, links), round);
  for (let trip = 0; trip < (choosesC ? 4 : 2); trip++) trips.travel(trip % 2 ? 'down' : 'up');
  return trips.round;
}
