import { type Scan, type ScanRules, type ScanSpace, scanLines } from '../data/readers/csv-scan.js';
import { Kernels } from '../kernels/kernels.js';
import { Features } from '../model/features.js';
import { columnSolver } from '../solvers/catalogue.js';
import { isBatch } from '../solvers/columns/definition.js';
import { AgentNetwork, type ColumnJob } from './agent-network.js';
import { BatchWorker } from './batch-worker.js';
import { DfogWorker } from './dfog-worker.js';
import type { HostPort } from './host-port.js';
import type { Job } from './job.js';
import { addToSums, type PassChunk } from './node-sums.js';
import { RowWorker } from './row-worker.js';
import type { SharedBuffers } from './shared-buffers.js';
import type { WorkerTimings } from './timings.js';
import { WorkerLog } from './worker-log.js';

/** All that the main thread can ask of one worker. */
export class WorkerService {
  /** A job for each connected part of the network, the largest first. */
  parts: RowWorker[] = [];
  columns!: DfogWorker | BatchWorker;
  #agents!: AgentNetwork;
  readonly #port?: HostPort;
  #kernels?: Kernels;
  #features!: Features;
  #log = new WorkerLog();
  /** The rounds of smaller parts overlap those of the largest, so their times are not reported. */
  #unreportedLog?: WorkerLog;

  /** `port` leads to the other hosts, if there are any. */
  constructor(port?: HostPort) {
    this.#port = port;
  }

  scan(space: ScanSpace, length: number, rules: ScanRules): Scan | undefined {
    return scanLines(space, length, rules);
  }

  /** Sets up a part's nodes; the first part replaces all earlier jobs. Returns the length of the mailboxes needed. */
  async openRows(job: Job, buffers: SharedBuffers, worker: number, part: number): Promise<number> {
    this.#kernels ??= new Kernels(buffers.backend);
    if (part === 0) {
      this.parts = [];
      this.#kernels.clear();
      this.#features = new Features(this.#kernels, job.architecture);
    } else this.#unreportedLog ??= new WorkerLog();
    const log = (): WorkerLog => (part === 0 ? this.#log : (this.#unreportedLog as WorkerLog));
    const context = { features: this.#features, buffers, worker, port: this.#port, log };
    this.parts[part] = await RowWorker.open(job, context);
    return this.parts[part].mailboxLength;
  }

  /** This is no job's affair, since a node that is absent has rows too. */
  addToSums(
    chunk: PassChunk,
    sums: readonly Float64Array[],
    share: { worker: number; workers: number },
  ): void {
    addToSums(this.#features, chunk, sums, share);
  }

  /** Returns the length of the mailboxes needed. */
  openColumns(job: ColumnJob, buffers: SharedBuffers, worker: number): number {
    const solver = columnSolver(job.solver);
    this.#kernels ??= new Kernels(buffers.backend);
    this.#kernels.clear();
    this.#agents = new AgentNetwork(this.#kernels, job, buffers, worker, this.#log.rounds, this.#port);
    this.columns = isBatch(solver) ? new BatchWorker(this.#agents, solver) : new DfogWorker(this.#agents);
    return this.#agents.mailboxes.sharedLength;
  }

  connectColumns(mailboxes: Float64Array): void {
    this.#agents.mailboxes.connect(mailboxes);
  }

  timings(): WorkerTimings {
    return this.#log.report();
  }

  restartTimings(round: number): void {
    this.#log = new WorkerLog(round);
  }
}
