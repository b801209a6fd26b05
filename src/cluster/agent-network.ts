import { performance } from 'node:perf_hooks';
import type { AgentKernels } from '../kernels/agent-kernels.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Rule } from '../solvers/dfog/agents.js';
import { Consensus, type ConsensusPlan } from '../solvers/dfog/consensus.js';
import type { MessagePlan } from '../solvers/site.js';
import { Barrier } from './barrier.js';
import { HostChannel } from './host-channel.js';
import type { HostPort } from './host-port.js';
import { type LinkModel, type LinkSettings, linkModelOf } from './links.js';
import { openMail } from './open-mail.js';
import { nodesOf, type Placement } from './placement.js';
import type { SharedBuffers } from './shared-buffers.js';
import type { RoundLog } from './timings.js';
import type { WorkerMail } from './worker-mail.js';

/** All that the workers are told before a run on split columns. */
export interface ColumnJob {
  readonly solver: string;
  readonly parameters: Readonly<Record<string, number>>;
  readonly rule: Rule;
  /** The rows that a round learns from. A message has a number for each. */
  readonly rowsPerRound: number;
  readonly consensus: ConsensusPlan;
  readonly links: LinkSettings;
  readonly placement: Placement;
  readonly sumsPenalties: boolean;
  readonly wasm: WebAssembly.Module;
  readonly firstRound: number;
}

/** What one worker's rounds have taken so far. */
export interface Spent {
  readonly messages: number;
  readonly micros: number;
}

/** One worker's end of the agents' network: their consensus, and the timing of their rounds. */
export class AgentNetwork {
  readonly loops: AgentKernels;
  /** The agents held here. */
  readonly nodes: Int32Array;
  readonly barrier: Barrier;
  readonly channel?: HostChannel;
  readonly links: LinkModel;
  readonly consensus: Consensus;
  readonly isAlone: boolean;
  mailboxes!: WorkerMail;
  /** By `performance.now`. */
  firstRoundAt?: number;
  /** The round under way has spent this many milliseconds on mail and on waiting. */
  readonly times = { mail: 0.0, wait: 0.0 };

  constructor(
    readonly kernels: Kernels,
    readonly job: ColumnJob,
    readonly buffers: SharedBuffers,
    worker: number,
    readonly log: RoundLog,
    port?: HostPort,
  ) {
    const { consensus, placement, wasm, firstRound } = job;
    const { graph, steps } = consensus;
    const { memory } = kernels;
    const nodes = nodesOf(placement, worker);
    const barrier = new Barrier(buffers.barrier, worker);
    const channel =
      placement.hosting && port && new HostChannel(placement.hosting, port, barrier, buffers.isCutOff);
    const links = linkModelOf(graph, job.links);
    const open = (plan: MessagePlan): WorkerMail => {
      const rounds = { firstRound: firstRound * steps, startRound: 0 };
      this.mailboxes = openMail({ kernels, graph, placement, worker, links, channel, ...rounds }, plan);
      return this.mailboxes;
    };
    this.loops = memory.openAgentKernels(wasm);
    this.nodes = nodes;
    this.barrier = barrier;
    this.channel = channel;
    this.links = links;
    this.isAlone = barrier.workers === 1 && !channel;
    this.consensus = new Consensus({ kernels, nodes, links, openMail: open }, this.loops, consensus);
  }

  /** Waits for the other workers, so that their set-up counts in no round. Returns the time. */
  beginRounds(): number {
    this.barrier.wait();
    this.channel?.takeWait();
    const start = performance.now();
    this.firstRoundAt ??= start;
    return start;
  }

  /** Takes the estimates in the outbox through a round's consensus steps. */
  average(): void {
    const { mailboxes, consensus, isAlone } = this;
    mailboxes.forget?.();
    for (let step = 0, { steps } = this.job.consensus; step < steps; step++) {
      // A lone worker has nothing to wait for, and its steps are shorter than a clock read.
      if (isAlone && !mailboxes.copies) mailboxes.collect();
      else this.#exchange();
      consensus.mix(step);
    }
  }

  /** Logs a round that began at `start`, and returns the time. */
  endRound(round: number, start: number): number {
    const { times } = this;
    const end = performance.now();
    const compute = end - start - times.mail - times.wait;
    const since = start - (this.firstRoundAt as number);
    this.log.add(
      round,
      1e3 * since,
      1e3 * compute,
      1e3 * times.mail,
      1e3 * times.wait,
      this.channel?.takeWait(),
    );
    times.mail = times.wait = 0;
    return end;
  }

  /** Writes each local agent's last z to its place among all the agents'. */
  showEstimates(estimates: Float64Array): void {
    const { batch } = this.job.rule;
    this.nodes.forEach((agent, local) => {
      estimates.set(this.mailboxes.outbox.row(local).subarray(0, batch), agent * batch);
    });
  }

  /** Its messages are those that its agents have been sent. */
  spent(): Spent {
    return { messages: this.mailboxes.messages, micros: this.log.micros };
  }

  #exchange(): void {
    const start = performance.now();
    this.mailboxes.post();
    const posted = performance.now();
    this.barrier.wait();
    const met = performance.now();
    this.mailboxes.collect();
    this.times.mail += posted - start + (performance.now() - met);
    this.times.wait += met - posted;
  }
}
