import { shared, sharedCopy } from '../arrays.js';
import { Coordinator } from '../cluster/coordinator.js';
import type { Job, NodeStates } from '../cluster/job.js';
import { InputError } from '../errors.js';
import { endOfExchange } from '../solvers/tree-trips.js';
import { counted, grouped } from '../text.js';
import { Betas } from './betas.js';
import type { Keeper } from './checkpoint/keeper.js';
import { addTraffic, NO_TRAFFIC, type Outcome } from './conclude.js';
import { type Epoch, epochsOf } from './faults/epochs.js';
import { jobOfPart, partsOf, shardsOfPart } from './faults/parts.js';
import type { Hooks } from './hooks.js';
import type { Part, Result } from './result.js';
import { type Check, type Ending, endExchange, runRounds } from './rounds.js';
import { abandonOnSignal, type Stage } from './stage.js';
import { splitVerdict, verdict } from './verdict.js';

/** How far a run has come. This is what a checkpoint holds. */
export interface Standing {
  epoch: number;
  /** Those of this epoch's parts that have had their rounds. */
  parts: Part[];
  /** Of each epoch's largest part. */
  checks: Check[];
  traffic: Result['traffic'];
  /** Once it is known. */
  c?: number;
  betas?: Float64Array;
  /** β* of the rows now present. */
  reference?: Float64Array;
  /** Of the part whose rounds are under way. */
  underway?: { readonly round: number; readonly checks: readonly Check[]; readonly states: NodeStates };
  /** Set when a run stops in good order. `betas` are then its last. */
  ended?: { readonly c: number };
}

/**
 * Takes a network through its epochs. In each, every part that hangs together is an ordinary job that goes on
 * from its nodes' weights, so the solvers know nothing of faults. A run without any is one epoch of one part.
 */
export class Course {
  readonly #stage: Stage;
  readonly #hooks: Hooks;
  readonly #keeper?: Keeper<Standing>;
  readonly #epochs: readonly Epoch[];
  readonly #standing: Standing;
  #coordinator!: Coordinator;
  #timed?: Pick<Outcome, 'timings' | 'placement'>;
  #setUpAt?: number;

  constructor(stage: Stage, hooks: Hooks, keeper?: Keeper<Standing>) {
    const { order, material } = stage;
    this.#stage = stage;
    this.#hooks = hooks;
    this.#keeper = keeper;
    this.#epochs = epochsOf(order.settings);
    const betas = material.earlier && sharedCopy(material.earlier.betas);
    this.#standing = {
      epoch: 0,
      parts: [],
      checks: [],
      traffic: NO_TRAFFIC,
      betas,
      ...order.resumed?.standing,
      ended: undefined,
    };
  }

  async run(): Promise<Outcome> {
    const standing = this.#standing;
    for (; ; this.#beginNextEpoch()) {
      const parts = partsOf(this.#stage.order.network.graph, this.#epoch.present);
      while (standing.parts.length < parts.length) {
        const ending = await this.#runPart(parts);
        if (ending) return this.#outcome(ending, parts);
      }
    }
  }

  get #epoch(): Epoch {
    return this.#epochs[this.#standing.epoch];
  }

  /** The round after which the membership next changes. */
  get #nextFault(): number | undefined {
    return this.#epochs[this.#standing.epoch + 1]?.round;
  }

  get #betas(): Betas {
    const { shape, job } = this.#stage.plan;
    const { nodes } = job.problem.graph;
    const isNew = !this.#standing.betas;
    this.#standing.betas ??= shared(Float64Array, nodes * shape.hidden * shape.outputs);
    const betas = new Betas(this.#standing.betas, nodes);
    if (isNew) for (const node of this.#epochs[0].failed) betas.of(node).fill(Number.NaN);
    return betas;
  }

  get #isWarm(): boolean {
    return this.#standing.epoch > 0 || this.#stage.material.earlier !== undefined;
  }

  #beginNextEpoch(): void {
    const betas = this.#betas;
    const mean = betas.mean(this.#epoch.present);
    this.#standing.epoch++;
    this.#standing.parts = [];
    for (const node of this.#epoch.failed) betas.of(node).fill(Number.NaN);
    for (const node of this.#epoch.joined) betas.of(node).set(mean);
  }

  /** Gives the next of the parts its rounds. Returns an ending if the run stops there. */
  async #runPart(parts: readonly Int32Array[]): Promise<Ending | undefined> {
    const standing = this.#standing;
    const nodes = parts[standing.parts.length];
    const job = this.#jobFor(nodes);
    const part = { nodes: [...nodes], rows: job.problem.rows };
    if (!this.#hasTimeFor(job)) {
      standing.parts.push({ ...part, status: 'interrupted', rounds: this.#epoch.round, disagreement: 0 });
      return undefined;
    }

    const { ending, c, ownReference } = await this.#learn(job, parts.length > 1);
    const report = await this.#coordinator.report();
    if (nodes.length === this.#stage.order.settings.nodes) standing.betas = report.betas;
    else this.#betas.scatter(nodes, report.betas);
    if (!(job.aside && this.#timed)) this.#timed = { timings: report.timings, placement: job.placement };

    const isLast = this.#nextFault === undefined && standing.parts.length === parts.length - 1;
    const isCutShort = !isLast && this.#hooks.signal?.aborted && ending.status !== 'diverged';
    const status = isCutShort ? 'interrupted' : ending.status;
    const stops = isLast || status === 'interrupted' || status === 'diverged';
    if (stops && status !== 'diverged') await this.#keep(ending.checks, { c });

    const { round: rounds, disagreement } = ending.checks[ending.checks.length - 1];
    const distance = ownReference && this.#betas.distance(nodes, ownReference);
    standing.parts.push({ ...part, status, rounds, disagreement, distance });
    if (!job.aside) standing.checks = [...standing.checks, ...ending.checks];
    Object.assign(standing, { c, traffic: addTraffic(standing.traffic, report), underway: undefined });
    return stops ? { ...ending, status } : undefined;
  }

  #jobFor(nodes: Int32Array): Job {
    const { c, underway, parts, traffic } = this.#standing;
    const job = jobOfPart(this.#stage, nodes);
    const before = this.#stage.material.earlier?.shards;
    // With no rows β* is 0, which only a cold start reaches in relative terms.
    const goesOn = this.#isWarm && !underway && job.problem.rows > 0;
    return {
      ...job,
      problem: c === undefined ? job.problem : { ...job.problem, c, choosesC: false },
      firstRound: underway?.round ?? this.#epoch.round,
      earlierBytes: traffic.bytes,
      earlier: goesOn
        ? {
            betas: this.#betas.gather(nodes),
            rows: before && { train: job.train, shards: shardsOfPart(before, nodes) },
          }
        : undefined,
      aside: parts.length > 0,
    };
  }

  /** A tree's exchange that a fault would cut short comes to nothing. */
  #hasTimeFor({ tree, problem }: Job): boolean {
    const { rounds } = this.#stage.order.settings;
    const end = tree ? endOfExchange(tree, problem, this.#epoch.round) : 0;
    if (this.#nextFault !== undefined || end <= rounds) return end <= (this.#nextFault ?? rounds);
    throw new InputError(
      `With these faults tree needs ${counted(end, 'round')}, and --rounds is ${grouped(rounds)}. Raise it.`,
    );
  }

  async #learn(
    job: Job,
    isSplit: boolean,
  ): Promise<{ ending: Ending; c: number; ownReference?: Float64Array }> {
    const { threads, backend, order, material } = this.#stage;
    const { settings } = order;
    const standing = this.#standing;
    const hooks = this.#hooks;
    // Once the nodes have a model, it is worth waiting for.
    const signal = standing.checks.length === 0 ? hooks.signal : undefined;
    const abandonable = <T>(work: () => Promise<T>): Promise<T> => abandonOnSignal(threads, signal, work);

    hooks.logger?.debug(
      `Setting up ${counted(job.problem.graph.nodes, 'node')} on ${counted(threads.count, 'worker')}.`,
    );
    const coordinator = await abandonable(() => Coordinator.start(threads, job, backend));
    this.#coordinator = coordinator;
    if (standing.underway) await coordinator.restore(standing.underway.states);
    this.#setUpAt ??= performance.now();

    // A tree solver goes first, as it may choose the C that the reference needs.
    const solution = job.tree && (await abandonable(() => coordinator.solve()));
    const c = solution?.c ?? job.problem.c;
    const referenceOf = (rows?: Int32Array): Promise<Float64Array> =>
      abandonable(() => coordinator.findReference(c, rows));
    const ownReference =
      settings.reference && isSplit && this.#nextFault === undefined ? await referenceOf() : undefined;
    if (settings.reference && !job.aside)
      standing.reference = await referenceOf(
        isSplit ? shardsOfPart(material.shards, this.#epoch.present).rows : undefined,
      );

    hooks.logger?.debug('Running rounds.');
    const ending = await (solution
      ? endExchange(coordinator, solution, settings.tol, hooks)
      : this.#runRounds());
    return { ending, c, ownReference };
  }

  #runRounds(): Promise<Ending> {
    const { rounds, tol } = this.#stage.order.settings;
    const [keeper, coordinator, { onProgress, signal }] = [this.#keeper, this.#coordinator, this.#hooks];
    const pauses = keeper && {
      next: (round: number) => keeper.nextPause(round),
      at: async (checks: readonly Check[]) =>
        keeper.isDue(coordinator.round) ? this.#keep(checks) : undefined,
    };
    const stretch = {
      first: this.#epoch.round,
      last: this.#nextFault ?? rounds,
      tol: this.#nextFault === undefined ? tol : 0,
      isWarm: this.#isWarm,
      checks: this.#standing.underway?.checks,
      pauses,
    };
    return runRounds(coordinator, stretch, {
      signal,
      onProgress: (progress) => onProgress?.({ ...progress, rounds }),
    });
  }

  /** A resume takes this round's check again, if one falls on it; and it does a tree's whole exchange again. */
  async #keep(checks: readonly Check[], ended?: Standing['ended']): Promise<void> {
    if (!this.#keeper) return;
    const coordinator = this.#coordinator;
    const { round } = coordinator;
    const progress = !coordinator.job.tree && {
      traffic: addTraffic(this.#standing.traffic, await coordinator.report()),
      underway: {
        round,
        checks: checks.filter((check) => check.round < round),
        states: await coordinator.states(),
      },
    };
    await this.#keeper.save(round, { ...this.#standing, ...progress, ended });
  }

  #outcome(ending: Ending, allParts: readonly Int32Array[]): Outcome {
    const { order, material, loadedAt } = this.#stage;
    const { parts, checks, traffic, c, reference, epoch } = this.#standing;
    const { present } = this.#epoch;
    const betas = this.#betas;
    const isSplit = allParts.length > 1 && ending.status !== 'interrupted' && ending.status !== 'diverged';
    const events = this.#epochs
      .slice(0, epoch + 1)
      .flatMap(({ round, failed, joined }) =>
        failed.length + joined.length > 0 ? { round, failed, joined } : [],
      );
    return {
      ...(this.#timed as Pick<Outcome, 'timings' | 'placement'>),
      ...{ checks, traffic, reference, betas, present, c: c as number },
      status: isSplit ? 'split' : ending.status,
      message: isSplit ? splitVerdict(parts) : verdict(ending, order.settings, order.network),
      events: events.length > 0 ? events : undefined,
      parts: isSplit ? parts : undefined,
      overall:
        allParts.length > 1
          ? {
              rounds: parts.reduce((most, { rounds }) => Math.max(most, rounds), 0),
              disagreement: betas.distance(present, betas.mean(present)),
              distance: reference && betas.distance(present, reference),
            }
          : undefined,
      coordinator: this.#coordinator,
      milestones: { startedAt: order.startedAt, loadedAt, setUpAt: this.#setUpAt as number },
      modelNode: allParts[0][0],
      owner: material.shards.owner,
      checkpointStamp: this.#keeper?.stamp,
      prelude: material.prelude,
    };
  }
}
