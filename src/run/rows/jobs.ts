import { Coordinator } from '../../cluster/coordinator.js';
import { CutOff } from '../../cluster/host-port.js';
import type { HeldRows, Job, RowChanges } from '../../cluster/job.js';
import type { RunTraffic } from '../../cluster/traffic.js';
import { addTraffic, NO_TRAFFIC, totalTraffic } from '../../cluster/traffic.js';
import type { Workers } from '../../cluster/workers.js';
import type { Hosts } from '../../hosts/hosts.js';
import type { RowStore } from '../../inputs/row-store.js';
import { dataOfPart } from '../../plan/host-share.js';
import type { NetworkPart } from '../../plan/parts.js';
import { partsOf, shardsOfPart } from '../../plan/parts.js';
import type { PreparedRows } from '../../plan/row-job.js';
import { planJob } from '../../plan/row-job.js';
import { shapeOf } from '../../plan/workload.js';
import { ALONE } from '../../preprocessing/collective.js';
import { Betas } from '../../results/betas.js';
import type { PartSnapshot, RowSnapshot } from '../../results/snapshot.js';
import { RunningPart } from './part.js';

/** ADMM's penalty and the cheap test of convergence are scaled to the number of rows, and serve within this factor. */
const MOST_GROWTH = 2;

/** What new jobs go on from. */
export interface JobStart {
  readonly present: Int32Array;
  readonly rows: HeldRows;
  readonly round: number;
  /** Once it is known. */
  readonly c?: number;
  /** The nodes' weights, and the rows that led to them if those were others. */
  readonly earlier?: { readonly betas: Betas; readonly shards?: Job['shards'] };
  readonly resumed?: RowSnapshot['parts'];
  /** All that has been sent, where the jobs that are replaced cannot tell. */
  readonly traffic?: RunTraffic;
}

/**
 * The jobs on the workers: one for each connected part of the network. A change of membership replaces them with jobs
 * that go on from the nodes' weights, so the solvers know nothing of faults, and a run without any pays nothing.
 */
export class PartJobs {
  /** The largest first. */
  parts: readonly RunningPart[] = [];
  /** Whether a solver has taken edits, after which its state no longer follows from its rows alone. */
  areEdited = false;
  readonly #workers: Workers;
  readonly #prepared: PreparedRows;
  readonly #hosts?: Hosts;
  /** Of jobs that have been replaced. */
  #earlierTraffic: RunTraffic;
  /** The share of that which today's minor parts sent before the run was resumed. */
  #earlierMinorTraffic: RunTraffic;

  constructor(workers: Workers, prepared: PreparedRows, hosts?: Hosts) {
    this.#workers = workers;
    this.#prepared = prepared;
    this.#hosts = hosts;
    const snapshot = prepared.plan.resumed?.snapshot;
    this.#earlierTraffic = snapshot?.traffic ?? NO_TRAFFIC;
    this.#earlierMinorTraffic = snapshot?.minorTraffic ?? NO_TRAFFIC;
  }

  get earlierTraffic(): RunTraffic {
    return this.#earlierTraffic;
  }

  /** What the largest part's checks count on from. The other parts keep their own pace, so the history leaves them out. */
  get trafficBeforeChecks(): RunTraffic {
    return addTraffic(this.#earlierTraffic, this.#earlierMinorTraffic, -1);
  }

  async replace(start: JobStart): Promise<void> {
    this.#earlierTraffic = start.traffic ?? (await this.traffic());
    if (this.parts.length > 0 || start.traffic) this.#earlierMinorTraffic = NO_TRAFFIC;
    this.parts = await this.#start(start).catch((error) => {
      // The workers have dropped the old jobs, and a host may yet go on.
      if (error instanceof CutOff) this.parts = [];
      throw error;
    });
    this.areEdited = false;
  }

  async #start(start: JobStart): Promise<RunningPart[]> {
    const { plan, backend } = this.#prepared;
    const parts: RunningPart[] = [];
    for (const [index, part] of partsOf(plan.settings, plan.network, start.present).entries()) {
      const resumed = start.resumed?.[index];
      const coordinator = await Coordinator.start(
        this.#workers,
        await this.#withKeys(this.#jobOf(part, index > 0, start, resumed)),
        backend,
        index,
        this.#hosts,
      );
      if (resumed) await coordinator.restore(resumed.states);
      parts.push(new RunningPart(part, coordinator, resumed));
    }
    return parts;
  }

  async #withKeys(job: Job): Promise<Job> {
    if (!job.masking) return job;
    const { agreeOnKeys } = await import('../../privacy/keys.js');
    return {
      ...job,
      masking: { ...job.masking, keys: await agreeOnKeys(job.masking.plan, this.#hosts ?? ALONE) },
    };
  }

  /** Whether the solvers can take the rows that `store` now has, without being set up again. */
  canTake(store: RowStore): boolean {
    return this.parts.every(({ part, coordinator: { job, takesEdits }, isExact }) => {
      const rows = part.nodes.reduce((sum, node) => sum + store.rowsOf(node).length, 0);
      return (
        takesEdits &&
        (isExact || (rows <= MOST_GROWTH * job.problem.rows && job.problem.rows <= MOST_GROWTH * rows))
      );
    });
  }

  /** Hands each part the changes to its own nodes. Those of absent nodes wait in the store. */
  async edit({ train, held, edits }: RowChanges, restart: boolean): Promise<void> {
    this.areEdited = true;
    for (const { part, coordinator } of this.parts) {
      const isWhole = part.nodes.length === this.#prepared.plan.settings.nodes;
      const placeOf = (node: number): number => (isWhole ? node : part.nodes.indexOf(node));
      const ownRows = Array.from(held, ([node, rows]) => [placeOf(node), rows] as const).filter(
        ([node]) => node >= 0,
      );
      const ownEdits = edits
        .map((edit) => ({ ...edit, node: placeOf(edit.node) }))
        .filter(({ node }) => node >= 0);
      await coordinator.edit({ train, held: new Map(ownRows), edits: ownEdits }, restart);
    }
  }

  /** Makes the jobs answer for this host's nodes alone, once the run is cut off from the others. */
  leaveHosts(): void {
    for (const { coordinator } of this.parts) coordinator.leaveHosts();
  }

  /** Every node's weights, or only those of this host's nodes. They hold good until the next call. */
  async betas(whose: 'all' | 'own' = 'all'): Promise<Betas> {
    const { nodes } = this.#prepared.plan.settings;
    const [main] = this.parts;
    if (main.part.nodes.length === nodes) return new Betas(await main.coordinator.betas(whose), nodes);
    const { hidden, outputs } = shapeOf(main.coordinator.job);
    const betas = new Betas(new Float64Array(nodes * hidden * outputs).fill(Number.NaN), nodes);
    for (const { part, coordinator } of this.parts) betas.scatter(part.nodes, await coordinator.betas(whose));
    return betas;
  }

  traffic(): Promise<RunTraffic> {
    return trafficOf(this.parts, this.#earlierTraffic);
  }

  /** Of all parts but the largest, since they were formed. */
  minorTraffic(): Promise<RunTraffic> {
    return trafficOf(this.parts.slice(1), this.#earlierMinorTraffic);
  }

  async countTrafficAfresh(): Promise<void> {
    this.#earlierTraffic = addTraffic(this.#earlierTraffic, await this.traffic(), -1);
    this.#earlierMinorTraffic = addTraffic(this.#earlierMinorTraffic, await this.minorTraffic(), -1);
  }

  #jobOf(
    part: NetworkPart,
    isMinorPart: boolean,
    { rows, round, c, earlier }: JobStart,
    resumed?: PartSnapshot,
  ): Job {
    const { plan, data, job: whole, spectrum } = this.#prepared;
    const { summed } = rows;
    const isWhole = part.network === plan.network;
    const job =
      isWhole && rows.shards === whole.shards
        ? whole
        : planJob(
            plan,
            dataOfPart(data, this.#hosts?.members ?? [], part.nodes),
            part,
            rows,
            isWhole ? spectrum : undefined,
          );
    // With no rows β* is 0, which only a cold start reaches in relative terms.
    const warm = resumed || job.problem.rows === 0 ? undefined : earlier;
    return {
      ...job,
      train: rows.train,
      summed: summed && { ...summed, sums: Array.from(part.nodes, (node) => summed.sums[node]) },
      problem: {
        ...job.problem,
        c: c ?? job.problem.c,
        startRound: resumed?.startRound ?? round,
        isMinorPart,
      },
      firstRound: resumed?.round ?? round,
      earlier: warm && {
        betas: warm.betas.gather(part.nodes),
        rows: warm.shards && { train: rows.train, shards: shardsOfPart(warm.shards, part.nodes) },
      },
    };
  }
}

async function trafficOf(parts: readonly RunningPart[], earlier: RunTraffic): Promise<RunTraffic> {
  const shares = [earlier];
  for (const { coordinator } of parts) shares.push(await coordinator.traffic());
  return totalTraffic(shares);
}
