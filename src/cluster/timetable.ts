import type { PlacedLink } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import { ticksOf } from './link-times.js';
import type { LinkModel } from './links.js';

/** When messages set out and when they land, where nobody waits for them. A round is one tick of `--compute`. */
export class Timetable {
  /** For each link, as `ticksOf` gives them. */
  readonly lags: Float64Array;
  readonly periods: Float64Array;
  /** For each link, the round in which its first message lands. */
  readonly firstLandings: Float64Array;
  readonly #links: LinkModel;
  readonly #startRound: number;

  /** All the nodes have their first messages ready after `startRound`. */
  constructor(graph: Graph, links: LinkModel, bytes: number, startRound = 0) {
    this.#links = links;
    this.#startRound = startRound;
    this.lags = new Float64Array(graph.neighbours.length);
    this.periods = new Float64Array(graph.neighbours.length).fill(1);
    this.firstLandings = this.lags.slice();
    const times = links.isAsynchronous ? links.times : undefined;
    for (let to = 0; to < graph.nodes; to++) {
      for (let index = graph.offsets[to]; index < graph.offsets[to + 1]; index++) {
        if (times) [this.lags[index], this.periods[index]] = ticksOf(times, graph, index, to, bytes);
        const link = { index, from: graph.neighbours[index], to };
        let first = startRound + 1;
        while (!this.carries(first, link)) first += this.periods[index];
        this.firstLandings[index] = first + this.lags[index];
      }
    }
  }

  /** The most messages that can be on a link at once. */
  capacityOf(link: number): number {
    return Math.ceil(this.lags[link] / this.periods[link]);
  }

  /** Whether a message sets out at the start of this round: the link is free, and the sender has something new. */
  departs(round: number, { index, from }: PlacedLink): boolean {
    const since = round - 1 - this.#startRound;
    if (since <= 0) return since === 0;
    const period = this.periods[index];
    if (since % period !== 0) return false;
    for (let earlier = round - period; earlier < round; earlier++)
      if (this.#links.isAwake(earlier, from)) return true;
    return false;
  }

  /** Whether one sets out in this round, and is not lost on the way. */
  carries(round: number, link: PlacedLink): boolean {
    return this.departs(round, link) && this.#links.survives(round, link.from, link.to);
  }

  /** The place on its link of the message that sets out in this round. */
  placeOf(round: number, link: number): number {
    return ((round - 1 - this.#startRound) / this.periods[link]) % this.capacityOf(link);
  }
}
