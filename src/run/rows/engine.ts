import { sequence } from '../../arrays.js';
import { hostsOf } from '../../cluster/hosting.js';
import type { HeldRows } from '../../cluster/job.js';
import type { PassChunk } from '../../cluster/node-sums.js';
import type { Hosting } from '../../cluster/placement.js';
import type { RunTraffic } from '../../cluster/traffic.js';
import { addTraffic, NO_TRAFFIC, tidySeconds } from '../../cluster/traffic.js';
import type { Workers } from '../../cluster/workers.js';
import { shardsOf } from '../../data/partition.js';
import { RunError } from '../../errors.js';
import type { Hosts } from '../../hosts/hosts.js';
import type { RowCheckpoint } from '../../inputs/checkpoint.js';
import type { RowEdit } from '../../inputs/row-store.js';
import { RowStore } from '../../inputs/row-store.js';
import type { Epoch } from '../../options/epochs.js';
import { epochsOf } from '../../options/epochs.js';
import type { Hooks, Progress } from '../../options/hooks.js';
import type { Settings } from '../../options/options.js';
import { firstEpochOf, requireOnePart, shardsOfPart } from '../../plan/parts.js';
import type { PreparedRows } from '../../plan/row-job.js';
import { Betas } from '../../results/betas.js';
import { type HostChange, membersAfter } from '../../results/host-changes.js';
import type { Status } from '../../results/result.js';
import type { Check, PartSnapshot, RowSnapshot } from '../../results/snapshot.js';
import type { Engine } from '../loop.js';
import { Stopwatch } from '../stopwatch.js';
import { agreeOnStanding, describeChange, withJoined } from './host-change.js';
import type { JobStart } from './jobs.js';
import { PartJobs } from './jobs.js';
import { OpenedTotals } from './opened-totals.js';
import type { RoundRange, RunningPart } from './part.js';
import { Passes } from './passes.js';

export type RowEvent =
  | { readonly kind: 'rounds'; readonly range: RoundRange }
  /** The next nodes in the schedule of faults fail or join; or, given `hosts`, those of the hosts that have left or come. */
  | { readonly kind: 'membership'; readonly hosts?: Hosts }
  /** Rows that do not fit in memory go past, and leave their sums. */
  | { readonly kind: 'pass'; readonly chunk: PassChunk }
  /** `restart` drops the agreement reached, as the DC-ELM paper does. */
  | { readonly kind: 'rows'; readonly edits: readonly RowEdit[]; readonly restart?: boolean };

/** A network whose rows are split across its nodes. */
export class RowEngine implements Engine<RowEvent> {
  readonly jobs: PartJobs;
  readonly epochs: readonly Epoch[];
  /** Where rows come and go. */
  readonly store?: RowStore;
  /** Where rows that do not fit in memory come from. */
  readonly passes?: Passes;
  readonly stopwatch: Stopwatch;
  /** The place in `epochs`. */
  epoch = 0;
  /** The round from which the run counts its own. */
  origin = 0;
  /** The limit and the tolerance of the rounds under way. */
  limits: Pick<Settings, 'rounds' | 'tol'>;
  c: number | 'auto';
  /** The checks of the largest part, with rounds counted from `origin`. */
  history: Check[] = [];
  hostChanges: readonly HostChange[] = [];
  readonly #openedTotals = new OpenedTotals();
  #hasBeenChecked = false;
  /** On a host, the last meeting of the hosts that the jobs take account of. */
  #beginning?: Hosts['beginning'];
  /** The weights to go on from, while there are no jobs to hold them. */
  #waiting?: Betas;
  #hasPassed = false;
  /** The network has reached this round, whether or not any part ran that far. */
  #leastRound = 0;
  #range?: RoundRange;
  /** Whether C was still open when the range began. */
  #choosesC = false;
  #reference?: Float64Array;

  constructor(
    readonly workers: Workers,
    readonly prepared: PreparedRows,
    readonly hooks: Hooks,
  ) {
    const { settings, resumed, startedAt } = prepared.plan;
    this.jobs = new PartJobs(workers, prepared, hooks.hosts);
    this.epochs = epochsOf(settings);
    this.store = prepared.job.problem.editable ? new RowStore(prepared.job) : undefined;
    this.passes = prepared.data.passes && new Passes(workers, prepared, prepared.data.passes, hooks);
    this.stopwatch = new Stopwatch(startedAt);
    this.limits = { rounds: settings.rounds, tol: settings.tol };
    this.c = resumed?.snapshot?.choosesC ? 'auto' : (resumed?.snapshot?.c ?? settings.c);
  }

  /** The largest part, which gives the model and the history. */
  get main(): RunningPart {
    return this.jobs.parts[0];
  }

  get round(): number {
    return this.jobs.parts.reduce(
      (most, { coordinator }) => Math.max(most, coordinator.round),
      this.#leastRound,
    );
  }

  get status(): Status | undefined {
    const { parts } = this.jobs;
    if (parts.some(({ status }) => status === 'diverged')) return 'diverged';
    return parts.every(({ status }) => status) ? this.main.status : undefined;
  }

  /** A host has no jobs if it was cut off while it set them up. */
  get hasModel(): boolean {
    return this.#hasBeenChecked && this.jobs.parts.length > 0;
  }

  /** A host's signal cuts off the run instead, which stops the other hosts too. */
  get canStop(): boolean {
    return !this.hooks.hosts && this.main.check !== undefined;
  }

  get present(): Int32Array {
    const { present } = this.epochs[this.epoch];
    const hosting = this.prepared.data.share?.hosting;
    if (!hosting || this.hostChanges.length === 0) return present;
    const [hostOf, members] = [hostsOf(hosting), membersAfter(this.hostChanges, hosting.starts.length - 1)];
    return present.filter((node) => members.includes(hostOf[node]));
  }

  get rows(): HeldRows {
    if (this.passes) return this.passes.held;
    return this.store ? { train: this.store.train, shards: this.store.shards() } : this.prepared.job;
  }

  get checkpointData(): RowCheckpoint['data'] {
    return { graph: this.prepared.plan.network.graph, training: this.prepared.data };
  }

  async start(): Promise<void> {
    const { plan, data } = this.prepared;
    const snapshot = plan.resumed?.snapshot;
    const from = snapshot?.betas ? { betas: snapshot.betas } : data.earlier;
    const earlier = from && { ...from, betas: new Betas(from.betas, plan.settings.nodes) };
    this.epoch = firstEpochOf(plan.settings, this.epochs);
    this.#leastRound = this.epochs[this.epoch].round;
    if (snapshot) {
      ({ epoch: this.epoch, origin: this.origin, round: this.#leastRound } = snapshot);
      this.history = [...snapshot.history];
      this.hostChanges = snapshot.hostChanges ?? [];
    }
    if (this.origin > 0) await this.#restartTimings();
    const { hosts } = this.hooks;
    this.#waiting = hosts && earlier?.betas;
    // Hosts that do not stand at one point are set up by their first event.
    if (hosts?.beginning.from === 'change') return;
    this.#beginning = hosts?.beginning;
    await this.stopwatch.setUp(() => this.#replaceJobs(earlier, snapshot?.parts));
  }

  /** The rounds of a run whose rows are all known: through its faults, to convergence or the limit. */
  async *events(): AsyncIterable<RowEvent> {
    const { hosts } = this.hooks;
    if (hosts && (hosts.beginning !== this.#beginning || this.jobs.parts.length === 0))
      yield { kind: 'membership', hosts };
    if (this.passes && !this.#hasPassed) {
      const stopTiming = this.stopwatch.startSetUp();
      for await (const chunk of this.passes.chunks()) yield { kind: 'pass', chunk };
      stopTiming();
      this.#hasPassed = true;
    }
    yield* this.roundsUntil(this.origin + this.limits.rounds);
  }

  /** Rounds up to `limit`, with the faults that fall in them. Unless they are provisional, they wait for those faults. */
  *roundsUntil(limit: number, isProvisional = false): Iterable<RowEvent> {
    for (;;) {
      const fault = this.epochs[this.epoch + 1]?.round ?? Infinity;
      const endsAtFault = fault <= limit;
      const tol = endsAtFault && !isProvisional ? 0 : this.limits.tol;
      const last = Math.max(this.round, Math.min(fault, limit));
      yield { kind: 'rounds', range: { last, tol, endsAtFault, isProvisional } };
      if (!endsAtFault || (isProvisional && this.round < fault)) return;
      yield { kind: 'membership' };
    }
  }

  async apply(event: RowEvent): Promise<void> {
    if (event.kind === 'rounds') {
      const { round } = this;
      this.#range = event.range;
      this.#choosesC = this.c === 'auto';
      for (const part of this.jobs.parts) part.begin(event.range, round);
      return;
    }
    this.#reference = undefined;
    if (event.kind === 'pass') this.passes?.add(event.chunk);
    else if (event.kind === 'membership')
      await (event.hosts ? this.#changeHosts(event.hosts) : this.#changeMembership());
    else await this.stopwatch.setUp(() => this.#changeRows(event.edits, event.restart ?? false));
  }

  async advance(ownPause: number): Promise<void> {
    const { hosts } = this.hooks;
    // Parts take turns, and all hosts must change from one to the next at the same round.
    const pause =
      hosts && this.jobs.parts.length > 1
        ? Math.min(...(await hosts.gather(ownPause, 'next pause')))
        : ownPause;
    for (const part of this.jobs.parts) {
      if (part.status || (part.isExact && !(await this.#exchange(part)))) continue;
      const isRecorded = part === this.main && this.recordsEveryCheck;
      if (isRecorded) await this.reference();
      const check = await part.advance(pause, isRecorded);
      if (check && isRecorded) this.record(check);
      this.#hasBeenChecked ||= check !== undefined;
    }
  }

  progress(): Progress | undefined {
    if (!this.main.check) return undefined;
    const { disagreement, distance } = this.main.check;
    const round = this.round - this.origin;
    const { isExact, takesTrips, trips } = this.main;
    const made = takesTrips && { trips: trips?.count ?? 0, bound: trips?.solution.error ?? Infinity };
    return { round, rounds: isExact ? round : this.limits.rounds, disagreement, distance, ...made };
  }

  async snapshot(): Promise<RowSnapshot | undefined> {
    const { jobs, main, epoch } = this;
    const round = main.isExact ? main.restartRound : this.round;
    const repeatsExchange = main.isExact && !this.store;
    const parts: (PartSnapshot | undefined)[] = [];
    if (!jobs.areEdited) for (const part of jobs.parts) parts.push(await part.snapshot());
    return {
      epoch,
      round,
      parts,
      origin: this.origin,
      c: this.c === 'auto' ? undefined : this.c,
      choosesC: this.#choosesC,
      history: main.isChecked && this.recordsEveryCheck ? this.history.slice(0, -1) : this.history,
      traffic: repeatsExchange ? jobs.earlierTraffic : await jobs.traffic(),
      minorTraffic: repeatsExchange || jobs.parts.length === 1 ? undefined : await jobs.minorTraffic(),
      betas: (await jobs.betas('own')).values,
      hostChanges: this.hooks.hosts && this.hostChanges,
      rows: this.store && this.rows,
    };
  }

  /** β* of the rows now present, if the settings ask for it. The largest part's checks measure their distance from it. */
  async reference(): Promise<Float64Array | undefined> {
    if (!this.prepared.plan.settings.reference || this.c === 'auto') return undefined;
    this.#reference ??= await this.main.coordinator.findReference(this.c, this.#rowsOf(this.present));
    return this.#reference;
  }

  /** The last `reference`, which takes no sums across the network. */
  get knownReference(): Float64Array | undefined {
    return this.#reference;
  }

  /** β* of one part's own rows. */
  referenceOf({ part, coordinator }: RunningPart): Promise<Float64Array> {
    this.#reference = undefined;
    return coordinator.findReference(this.c as number, this.#rowsOf(part.nodes));
  }

  /** Checks the parts that were stopped between two checks. */
  async checkAll(): Promise<void> {
    for (const part of this.jobs.parts.filter(({ isChecked }) => !isChecked)) {
      await this.reference();
      const check = await part.observe();
      if (part === this.main && this.recordsEveryCheck) this.record(check);
    }
  }

  /** Counts rounds, time and traffic from 0 again. */
  async beginRun(limits: RowEngine['limits']): Promise<void> {
    this.limits = limits;
    this.origin = this.round;
    this.history = [];
    for (const part of this.jobs.parts) part.check = undefined;
    this.stopwatch.restart();
    await this.jobs.countTrafficAfresh();
    await this.#restartTimings();
  }

  protected get recordsEveryCheck(): boolean {
    return true;
  }

  protected record(check: Check): void {
    const round = Math.max(0, check.round - this.origin);
    const { bytes, gradientEvaluations, simulated } = addTraffic(this.jobs.trafficBeforeChecks, {
      ...NO_TRAFFIC,
      ...check,
    });
    this.history.push({
      ...check,
      round,
      bytes,
      ...(gradientEvaluations !== undefined && { gradientEvaluations }),
      ...(simulated !== undefined && { simulated: tidySeconds(simulated) }),
    });
  }

  /** The numbers of these nodes' rows, or their sums. */
  #rowsOf(nodes: Int32Array): Int32Array | Float64Array[] {
    const { shards, summed } = this.rows;
    return summed ? Array.from(nodes, (node) => summed.sums[node]) : shardsOfPart(shards, nodes).rows;
  }

  /** Returns whether the exchange took place. Until the largest part has chosen C, the others cannot solve. */
  async #exchange(part: RunningPart): Promise<boolean> {
    const solution = this.c !== 'auto' || part === this.main ? await part.exchange(this.c) : undefined;
    if (solution) this.c = solution.c;
    else {
      part.status = 'finished';
      this.#leastRound = (this.#range as RoundRange).last;
    }
    return solution !== undefined;
  }

  /** A node that joins starts at the others' mean. */
  async #changeMembership(): Promise<void> {
    const betas = await this.jobs.betas();
    const mean = betas.mean(this.present);
    const { round, joined } = this.epochs[++this.epoch];
    for (const node of joined) betas.of(node).set(mean);
    this.#leastRound = Math.max(this.round, round);
    await this.#replaceJobs({ betas });
  }

  /** The jobs are replaced as after any fault, once the hosts have agreed on where the network stands. */
  async #changeHosts(hosts: Hosts): Promise<void> {
    const { jobs, prepared, epoch, history, hostChanges } = this;
    jobs.leaveHosts();
    const { settings, network } = prepared.plan;
    if (settings.mask) {
      const before = membersAfter(hostChanges, hosts.count);
      await this.#openedTotals.requireSafeChange(hosts, jobs.parts, before, settings.colluders as number);
    }
    // This also finds the last whole round.
    const betas = jobs.parts.length > 0 ? await jobs.betas() : this.#waiting;
    const own = { epoch, history, hostChanges, betas, round: this.round, traffic: jobs.earlierTraffic };
    const uncounted = addTraffic(await jobs.traffic(), jobs.earlierTraffic, -1);
    const agreed = await agreeOnStanding(hosts, prepared.data.share?.hosting as Hosting, own, uncounted);
    ({ epoch: this.epoch, round: this.#leastRound, hostChanges: this.hostChanges } = agreed);
    this.history = [...agreed.history];
    this.#beginning = hosts.beginning;
    // C is chosen for the rows present, so that hosts which are all back reach the answer of an unbroken run.
    this.c = settings.c;
    if (settings.mask) requireOnePart(settings, network, this.present);
    if (agreed.hostChanges.length > hostChanges.length)
      this.hooks.logger?.warn(describeChange(agreed, hosts));
    const start = withJoined(agreed.betas, this.present);
    await this.stopwatch.setUp(() => this.#replaceJobs(start && { betas: start }, undefined, agreed.traffic));
  }

  async #changeRows(edits: readonly RowEdit[], restart: boolean): Promise<void> {
    const store = this.store as RowStore;
    const isRenumbered = store.makeRoom(edits);
    const before = store.heldRows();
    const applied = store.apply(edits);
    for (const part of this.jobs.parts) part.check = undefined;
    if (this.jobs.canTake(store)) {
      const nodes = isRenumbered ? sequence(store.nodes) : edits.map(({ node }) => node);
      const held = new Map(Array.from(nodes, (node) => [node, store.rowsOf(node)]));
      await this.jobs.edit({ train: store.train, held, edits: applied }, restart);
    } else
      await this.#replaceJobs(
        restart ? undefined : { betas: await this.jobs.betas(), shards: shardsOf(before) },
      );
  }

  async #replaceJobs(
    earlier?: JobStart['earlier'],
    resumed?: RowSnapshot['parts'],
    traffic?: RunTraffic,
  ): Promise<void> {
    const { present, rows, round, c } = this;
    if (present.length === 0)
      throw new RunError('--fail has left no node on the hosts that are still in the run.');
    this.#waiting = earlier?.betas;
    await this.jobs.replace({
      present,
      rows,
      round,
      earlier,
      resumed,
      traffic,
      c: c === 'auto' ? undefined : c,
    });
    this.#waiting = undefined;
  }

  async #restartTimings(): Promise<void> {
    await this.workers.all((service) => service.restartTimings(this.origin));
  }
}
