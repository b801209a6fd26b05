import { performance } from 'node:perf_hooks';
import type { LabelledRows } from '../data/labelled-rows.js';
import { Kernels } from '../kernels/kernels.js';
import { Agents, type LazyWeights, type Rule } from '../solvers/dfog/agents.js';
import { Consensus, type ConsensusPlan } from '../solvers/dfog/consensus.js';
import { endOfSlice, sumTerms } from '../solvers/dfog/own-rows.js';
import type { MessagePlan } from '../solvers/site.js';
import { Barrier } from './barrier.js';
import { HostChannel } from './host-channel.js';
import type { HostPort } from './host-port.js';
import { type LinkSettings, linkModelOf } from './links.js';
import { Mailboxes } from './mailboxes.js';
import { nodesOf, type Placement } from './placement.js';
import type { SharedBuffers } from './shared-buffers.js';
import type { RoundLog } from './timings.js';

const TIMED_TOGETHER = 32;

/** All that the workers are told before a DFOG run. */
export interface ColumnJob {
  readonly rule: Rule;
  readonly consensus: ConsensusPlan;
  readonly links: LinkSettings;
  readonly placement: Placement;
  readonly sumsPenalties: boolean;
  readonly wasm: WebAssembly.Module;
  readonly firstRound: number;
}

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

/** All that a worker does when the columns are split. A round is one row, or one batch. */
export class ColumnWorker {
  readonly #job: ColumnJob;
  readonly #agents: Agents;
  readonly #consensus: Consensus;
  readonly #barrier: Barrier;
  readonly #isAlone: boolean;
  readonly #penalties: Float64Array;
  readonly #log: RoundLog;
  #mailboxes!: Mailboxes;
  #rows!: LabelledRows;
  #round: number;
  #firstRoundAt?: number;
  /** The round under way has spent this many milliseconds on mail and on waiting. */
  readonly #spent = { mail: 0.0, wait: 0.0 };

  constructor(job: ColumnJob, buffers: SharedBuffers, worker: number, log: RoundLog, port?: HostPort) {
    const { rule, consensus, placement, wasm, firstRound } = job;
    const kernels = new Kernels(buffers.backend);
    const { memory } = kernels;
    const loops = memory.openAgentKernels(wasm);
    const nodes = nodesOf(placement, worker);
    const barrier = new Barrier(buffers.barrier, worker);
    const channel =
      placement.hosting && port && new HostChannel(placement.hosting, port, barrier, buffers.isCutOff);
    const { graph, steps } = consensus;
    const links = linkModelOf(graph, job.links);

    const firstStep = firstRound * steps;
    const openMail = (plan: MessagePlan): Mailboxes => {
      this.#mailboxes = new Mailboxes(memory, graph, placement, worker, plan, links, firstStep, channel);
      return this.#mailboxes;
    };
    this.#job = job;
    this.#round = firstRound;
    this.#log = log;
    this.#barrier = barrier;
    this.#isAlone = barrier.workers === 1 && !channel;
    this.#agents = new Agents(memory, loops, rule, graph.nodes, nodes);
    this.#consensus = new Consensus({ kernels, nodes, links, openMail }, loops, consensus);
    this.#penalties = new Float64Array(nodes.length);
  }

  get mailboxLength(): number {
    return this.#mailboxes.sharedLength;
  }

  connect(mailboxes: Float64Array): void {
    this.#mailboxes.connect(mailboxes);
  }

  /** `owners` has the agent of each input that earlier rows lacked. */
  load(rows: LabelledRows, owners: Int32Array): void {
    this.#rows = rows;
    this.#agents.adopt(owners);
  }

  /** Learns the loaded rows from `top` up to `end`. */
  advance(top: number, end: number, { terms, margins, penalties, estimates }: SharedReadings): void {
    const { batch } = this.#job.rule;
    for (let first = top, last = top; first < end; first = last) {
      last = endOfSlice(this.#rows, first, end, batch);
      this.#learn(first, last);
      this.#predict(first, last, terms, margins.subarray(first - top));
    }
    this.#agents.held.forEach((agent, local) => {
      penalties[agent] = this.#penalties[local];
      estimates.set(this.#mailboxes.outbox.row(local).subarray(0, batch), agent * batch);
    });
  }

  showWeights(weights: Float64Array): void {
    this.#agents.reportWeights(weights);
  }

  saveWeights(entries: Float64Array): LazyWeights {
    return this.#agents.save(entries);
  }

  restore(weights: LazyWeights, penalties: Float64Array): void {
    this.#agents.restore(weights);
    this.#penalties.set(Array.from(this.#agents.held, (agent) => penalties[agent]));
  }

  /** Counts the messages that this worker's agents have been sent. */
  messages(): number {
    return this.#mailboxes.messages;
  }

  #learn(top: number, end: number): void {
    const { sumsPenalties, rule } = this.#job;
    this.#agents.load(this.#rows, top, end);
    this.#barrier.wait();
    let start = performance.now();
    this.#firstRoundAt ??= start;
    if (this.#isAlone && this.#consensus.canRunAlone && !sumsPenalties) this.#runAlone(end - top);
    else for (let row = 0; row < end - top; row += rule.batch) start = this.#timedRound(row, start);
  }

  /** The workers put a slice's terms together, and each sums a share of its rows. */
  #predict(top: number, end: number, terms: Float64Array, margins: Float64Array): void {
    const { worker, workers } = this.#barrier;
    const { offsets } = this.#rows;
    this.#agents.rows.reportTerms(terms);
    this.#barrier.wait();
    const [from, to] = [worker, worker + 1].map((share) => top + Math.floor((share * (end - top)) / workers));
    sumTerms(this.#rows, from, to, terms, offsets[top], margins.subarray(from - top));
    // Other hosts' entries are never written, and must count as 0 in the next slice too.
    if (this.#job.placement.hosting) terms.fill(0, offsets[from] - offsets[top], offsets[to] - offsets[top]);
  }

  /** These rounds take a few clock reads' time, so they are timed in groups and each is given its share. */
  #runAlone(rows: number): void {
    const times = new Float64Array(Math.ceil(rows / TIMED_TOGETHER) + 1);
    times[0] = performance.now();
    for (let row = 0, group = 1; row < rows; row += TIMED_TOGETHER, group++) {
      const end = Math.min(rows, row + TIMED_TOGETHER);
      this.#consensus.runAlone(row, end, this.#round + row + 1);
      this.#mailboxes.skip((end - row) * this.#job.consensus.steps);
      times[group] = performance.now();
    }
    for (let row = 0; row < rows; row++) {
      const [group, place] = [Math.floor(row / TIMED_TOGETHER), row % TIMED_TOGETHER];
      const share = (times[group + 1] - times[group]) / Math.min(TIMED_TOGETHER, rows - row + place);
      const start = times[group] + place * share - (this.#firstRoundAt as number);
      this.#log.add(++this.#round, 1e3 * start, 1e3 * share, 0, 0);
    }
  }

  /** Returns the time at which it ended. */
  #timedRound(row: number, start: number): number {
    const mailboxes = this.#mailboxes;
    const spent = this.#spent;
    if (this.#job.sumsPenalties) this.#agents.addPenalties(row, this.#penalties);
    this.#agents.estimate(row, mailboxes.outbox);
    for (let step = 0, { steps } = this.#job.consensus; step < steps; step++) {
      // A lone worker has nothing to wait for, and its steps are shorter than a clock read.
      if (this.#isAlone) mailboxes.collect();
      else this.#exchange();
      this.#consensus.mix(step);
    }
    this.#agents.learn(row, ++this.#round, mailboxes.outbox);

    const end = performance.now();
    const compute = end - start - spent.mail - spent.wait;
    this.#log.add(
      this.#round,
      1e3 * (start - (this.#firstRoundAt as number)),
      1e3 * compute,
      1e3 * spent.mail,
      1e3 * spent.wait,
    );
    spent.mail = spent.wait = 0;
    return end;
  }

  #exchange(): void {
    const start = performance.now();
    this.#mailboxes.post();
    const posted = performance.now();
    this.#barrier.wait();
    const met = performance.now();
    this.#mailboxes.collect();
    this.#spent.mail += posted - start + (performance.now() - met);
    this.#spent.wait += met - posted;
  }
}
