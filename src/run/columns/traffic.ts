import type { ColumnJob } from '../../cluster/agent-network.js';
import { RoundClock, TreeClock } from '../../cluster/clocks.js';
import { type LinkModel, linkModelOf } from '../../cluster/links.js';
import { MessageCoder } from '../../cluster/message-coder.js';
import { type RunTraffic, tidySeconds } from '../../cluster/traffic.js';
import { tripOfRound } from '../../cluster/tree-trips.js';
import { type SpanningTree, spanningTree } from '../../graph/spanning-tree.js';
import { columnSolver } from '../../solvers/catalogue.js';

/** How far a run on split columns has come. */
interface Extent {
  readonly round: number;
  readonly messages: number;
  /** The rows that its rounds have learnt from, each time counted. */
  readonly rows: number;
  /** The other sums that it has taken, and the numbers in each. */
  readonly sums: number;
  readonly sumLength: number;
}

/** Works out the bytes and the simulated seconds of agents whose columns are split. */
export class ColumnTraffic {
  readonly #job: ColumnJob;
  readonly #codedBytes?: number;
  readonly #clock?: AgentClock;

  constructor(job: ColumnJob) {
    const { compression, timing } = job.links;
    const size = job.rowsPerRound;
    this.#job = job;
    this.#codedBytes = compression && new MessageCoder({ size }, compression.coding, compression.seed).bytes;
    this.#clock = timing && new AgentClock(job, linkModelOf(job.consensus.graph, job.links));
  }

  at({ round, messages, rows, sums, sumLength }: Extent): RunTraffic {
    const { rowsPerRound, consensus } = this.#job;
    const coded = this.#codedBytes;
    // A message has a number for each row of its round, and the last batch may be short.
    const bytesIn = (own: number): number =>
      coded ?? 8 * Math.min(rowsPerRound, rows - (own - 1) * rowsPerRound);
    const ofSums = 2 * (consensus.graph.nodes - 1) * sums;
    return {
      messages,
      bytes: coded === undefined ? Math.round((8 * messages * rows) / (round || 1)) : messages * coded,
      simulated: this.#clock && tidySeconds(this.#clock.secondsAt(round, bytesIn)),
      reduce: {
        messages: ofSums,
        bytes: 8 * ofSums * sumLength,
        simulated: this.#clock && sums * this.#clock.sums.trip(8 * sumLength),
      },
    };
  }
}

/** A round is B exchanges and a step, or one sum along a tree. */
class AgentClock {
  readonly sums: TreeClock;
  readonly #job: ColumnJob;
  readonly #links: LinkModel;
  readonly #tree: SpanningTree;
  readonly #rounds: RoundClock;
  #round = 0;
  #inSums = 0;

  constructor(job: ColumnJob, links: LinkModel) {
    const times = links.times as NonNullable<LinkModel['times']>;
    this.#job = job;
    this.#links = links;
    this.#tree = spanningTree(job.consensus.graph);
    this.#rounds = new RoundClock(links, times);
    this.sums = new TreeClock(job.consensus.graph, times, this.#tree);
  }

  secondsAt(round: number, bytesIn: (round: number) => number): number {
    const { steps } = this.#job.consensus;
    const takesSums = columnSolver(this.#job.solver).exchange === 'sum' && this.#tree.depth > 0;
    while (this.#round < round) {
      const bytes = bytesIn(++this.#round);
      if (takesSums) this.#inSums += this.#trip(bytes);
      else {
        for (let step = 1; step <= steps; step++)
          this.#rounds.exchange((this.#round - 1) * steps + step, bytes);
        this.#rounds.compute(this.#round);
      }
    }
    return this.#inSums + this.#rounds.seconds;
  }

  #trip(bytes: number): number {
    if (!this.#links.isLossy) return this.sums.trip(bytes);
    const trips = tripOfRound(this.#tree, this.#links, this.#round);
    return (['up', 'down'] as const).reduce((seconds, direction) => {
      trips.travel(direction);
      return seconds + this.sums.pass(direction, bytes, trips.attempts);
    }, 0);
  }
}
