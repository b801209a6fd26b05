import { performance } from 'node:perf_hooks';
import type { LabelledRows } from '../data/labelled-rows.js';
import { Agents, type LazyWeights } from '../solvers/dfog/agents.js';
import { endOfSlice, sumTerms } from '../solvers/dfog/own-rows.js';
import type { AgentNetwork, Spent } from './agent-network.js';
import type { Mailboxes } from './mailboxes.js';

const TIMED_TOGETHER = 32;

/** The workers write their state to these shared arrays at each pause, for the main thread to read. */
export interface SharedReadings {
  /** Room in which to put together one slice's x·w, entry by entry. */
  readonly terms: Float64Array;
  /** For each of the last rows learnt: its prediction, as it was before the row was learnt. */
  readonly margins: Float64Array;
  /** The current weight of each input. */
  readonly weights: Float64Array;
  /** For each agent: its summed λ r(wₖ), and its last batch's z. */
  readonly penalties: Float64Array;
  readonly estimates: Float64Array;
}

/** A worker's agents under DFOG, which learn each row once, in order. A round is one row, or one batch. */
export class DfogWorker {
  readonly #network: AgentNetwork;
  readonly #agents: Agents;
  readonly #penalties: Float64Array;
  #rows!: LabelledRows;
  #caps?: Float64Array;
  #round: number;

  constructor(network: AgentNetwork) {
    const { job, kernels, loops, nodes } = network;
    this.#network = network;
    this.#round = job.firstRound;
    this.#agents = new Agents(kernels.memory, loops, job.rule, job.consensus.graph.nodes, nodes);
    this.#penalties = new Float64Array(nodes.length);
  }

  /** `owners` has the agent of each input that earlier rows lacked, and `caps` the longest step for each row. */
  load(rows: LabelledRows, owners: Int32Array, caps?: Float64Array): void {
    this.#rows = rows;
    this.#caps = caps;
    this.#agents.adopt(owners);
  }

  /** Learns the loaded rows from `top` up to `end`. */
  learn(top: number, end: number, { terms, margins, penalties, estimates }: SharedReadings): Spent {
    const { batch } = this.#network.job.rule;
    for (let first = top, last = top; first < end; first = last) {
      last = endOfSlice(this.#rows, first, end, batch);
      this.#learnSlice(first, last);
      this.#predict(first, last, terms, margins.subarray(first - top));
    }
    this.#agents.held.forEach((agent, local) => {
      penalties[agent] = this.#penalties[local];
    });
    this.#network.showEstimates(estimates);
    return this.#network.spent();
  }

  showWeights(weights: Float64Array): void {
    this.#agents.reportWeights(weights);
  }

  saveWeights(entries: Float64Array): LazyWeights {
    return this.#agents.save(entries);
  }

  restoreWeights(weights: LazyWeights, penalties: Float64Array): void {
    this.#agents.restore(weights);
    this.#penalties.set(Array.from(this.#agents.held, (agent) => penalties[agent]));
  }

  #learnSlice(top: number, end: number): void {
    const network = this.#network;
    const { sumsPenalties, rule } = network.job;
    this.#agents.load(this.#rows, top, end, this.#caps);
    let start = network.beginRounds();
    if (network.isAlone && network.consensus.canRunAlone && !sumsPenalties) this.#runAlone(end - top);
    else for (let row = 0; row < end - top; row += rule.batch) start = this.#timedRound(row, start);
  }

  /** The workers put a slice's terms together, and each sums a share of its rows. */
  #predict(top: number, end: number, terms: Float64Array, margins: Float64Array): void {
    const { barrier, job } = this.#network;
    const { worker, workers } = barrier;
    const { offsets } = this.#rows;
    this.#agents.rows.reportTerms(terms);
    barrier.wait();
    const [from, to] = [worker, worker + 1].map((share) => top + Math.floor((share * (end - top)) / workers));
    sumTerms(this.#rows, from, to, terms, offsets[top], margins.subarray(from - top));
    // Other hosts' entries are never written, and must count as 0 in the next slice too.
    if (job.placement.hosting) terms.fill(0, offsets[from] - offsets[top], offsets[to] - offsets[top]);
  }

  /** These rounds take a few clock reads' time, so they are timed in groups and each is given its share. */
  #runAlone(rows: number): void {
    const { consensus, mailboxes, job, log, firstRoundAt } = this.#network;
    const times = new Float64Array(Math.ceil(rows / TIMED_TOGETHER) + 1);
    times[0] = performance.now();
    for (let row = 0, group = 1; row < rows; row += TIMED_TOGETHER, group++) {
      const end = Math.min(rows, row + TIMED_TOGETHER);
      consensus.runAlone(row, end, this.#round + row + 1);
      (mailboxes as Mailboxes).skip((end - row) * job.consensus.steps);
      times[group] = performance.now();
    }
    for (let row = 0; row < rows; row++) {
      const [group, place] = [Math.floor(row / TIMED_TOGETHER), row % TIMED_TOGETHER];
      const share = (times[group + 1] - times[group]) / Math.min(TIMED_TOGETHER, rows - row + place);
      const start = times[group] + place * share - (firstRoundAt as number);
      log.add(++this.#round, 1e3 * start, 1e3 * share, 0, 0);
    }
  }

  /** Returns the time at which it ended. */
  #timedRound(row: number, start: number): number {
    const network = this.#network;
    if (network.job.sumsPenalties) this.#agents.addPenalties(row, this.#penalties);
    this.#agents.estimate(row, network.mailboxes.outbox);
    network.average();
    this.#agents.learn(row, ++this.#round, network.mailboxes.outbox);
    return network.endRound(this.#round, start);
  }
}
