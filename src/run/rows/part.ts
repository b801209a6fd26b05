import { relative } from '../../arrays.js';
import type { Coordinator } from '../../cluster/coordinator.js';
import { endOfExchange } from '../../cluster/tree-trips.js';
import type { NetworkPart } from '../../plan/parts.js';
import type { Status } from '../../results/result.js';
import type { Check, PartSnapshot, StoppingState, TripsMade } from '../../results/snapshot.js';
import { rowSolver } from '../../solvers/catalogue.js';
import type { Solution, SolverDefinition } from '../../solvers/solver.js';
import { nextCheck } from '../schedule.js';
import { StoppingRule } from './stopping.js';

/** Before this many rounds, checks are too close together to tell slow nodes from settled ones. */
const LEAST_ROUNDS_TO_SETTLE = 64;

/** Rounds during which neither the nodes nor their rows change. */
export interface RoundRange {
  readonly last: number;
  /** With 0, every round is run. */
  readonly tol: number;
  /** Whether nodes fail or join after the last round. */
  readonly endsAtFault: boolean;
  /** Whether more rows are on their way. The cheap test is then enough to stop, and claims no convergence. */
  readonly isProvisional: boolean;
}

/** One connected part of a network whose rows are split, with its job on the workers. */
export class RunningPart {
  /** How its rounds last ended. There is none while it has rounds to run. */
  status?: Status = 'finished';
  check?: Check;
  trips?: TripsMade;
  rule: StoppingRule;
  /** Of the one exchange of an exact solver. */
  #solution?: Solution;
  /** A lone root's trips take no rounds, so the round does not show whether there has been one since the last check. */
  #tripsAtCheck = 0;
  #tripsAtBeginning = 0;
  readonly #endsAt: SolverDefinition['endsAt'];
  #range!: RoundRange;
  #firstCheck: number;
  #nextCheck = 0;
  /** As it was before the last check. A resumed run takes that check again, since it may have been its last. */
  #stoppingBefore?: StoppingState;
  #resumed?: PartSnapshot;

  constructor(
    readonly part: NetworkPart,
    readonly coordinator: Coordinator,
    resumed?: PartSnapshot,
  ) {
    this.rule = new StoppingRule(coordinator);
    const { solver, problem } = coordinator.job;
    this.#endsAt = problem.stepping?.batch ? 'near' : rowSolver(solver).endsAt;
    this.#firstCheck = coordinator.round;
    this.#resumed = resumed;
    this.trips = resumed?.trips;
  }

  get takesTrips(): boolean {
    return this.coordinator.job.problem.takesTrips === true;
  }

  /** Whether it solves in one exchange. */
  get isExact(): boolean {
    return this.#endsAt === 'exact' && !this.takesTrips;
  }

  /** From a solver that bounds its own error. */
  get solution(): Solution | undefined {
    return this.trips?.solution ?? this.#solution;
  }

  /** Whether the nodes can come only near β*, by design. */
  get stalls(): boolean {
    return this.#endsAt === 'near';
  }

  /** Whether the last check was taken where the nodes now stand. */
  get isChecked(): boolean {
    return this.check?.round === this.coordinator.round && this.#tripsAtCheck === this.#tripCount;
  }

  /** The round from which it would go on after a checkpoint. An exact solver does its whole exchange again. */
  get restartRound(): number {
    return this.isExact ? this.#firstCheck : this.coordinator.round;
  }

  /** `now` is the whole network's round, which a part that stopped early has not reached. */
  begin(range: RoundRange, now: number): void {
    const { round } = this.coordinator;
    this.#range = range;
    this.#firstCheck = this.isExact ? now : (this.#resumed?.firstCheck ?? round);
    this.#nextCheck = round <= this.#firstCheck ? round : this.#checkAfter(round - 1);
    this.rule = new StoppingRule(this.coordinator, this.#resumed?.stopping);
    this.#tripsAtBeginning = this.#resumed ? 0 : this.#tripCount;
    this.status = this.check = this.#solution = this.#resumed = undefined;
  }

  /** Runs an exact solver's exchange. One that a fault would cut short comes to nothing. */
  async exchange(c: number | 'auto'): Promise<Solution | undefined> {
    const end = endOfExchange(this.part.network, this.coordinator.job.links, this.#firstCheck, c === 'auto');
    if (this.#range.endsAtFault && end > this.#range.last) return undefined;
    this.#solution = await this.coordinator.solve(c, this.#firstCheck);
    this.#nextCheck = this.coordinator.round;
    return this.#solution;
  }

  /** Makes a trip, or else runs up to `pause` or the next check. If a check is then due, it judges and returns that. */
  async advance(pause: number, isRecorded: boolean): Promise<Check | undefined> {
    if (this.takesTrips) {
      if (this.isChecked || !this.#isCheckDue) await this.#travel();
      if (!this.#isCheckDue) return undefined;
      this.#nextCheck = this.coordinator.round;
    } else if (pause < this.#nextCheck && !this.isExact) {
      await this.coordinator.advance(pause);
      return undefined;
    }
    this.#stoppingBefore = this.rule.state;
    const check = await this.observe(this.#nextCheck, isRecorded && this.#measuresCost(this.#nextCheck));
    this.status = await this.#judge(check);
    this.#nextCheck = this.#checkAfter(check.round);
    return check;
  }

  /** Takes a check, which decides nothing. */
  async observe(round = this.coordinator.round, withCost = false): Promise<Check> {
    const reading = await this.coordinator.check(round, withCost);
    this.#tripsAtCheck = this.#tripCount;
    this.check = { round, disagreement: relative(reading.spread, reading.meanLength), ...reading };
    return this.check;
  }

  async snapshot(): Promise<PartSnapshot | undefined> {
    if (this.isExact) return undefined;
    const { round, job } = this.coordinator;
    const stopping = this.isChecked ? this.#stoppingBefore : this.rule.state;
    const states = await this.coordinator.states();
    const { startRound } = job.problem;
    return { round, startRound, firstCheck: this.#firstCheck, stopping, states, trips: this.trips };
  }

  get #tripCount(): number {
    return this.trips?.count ?? 0;
  }

  /** The limit on rounds is one on trips too, which only a lone root could pass. */
  get #isAtLimit(): boolean {
    const { last } = this.#range;
    return this.coordinator.round >= last || this.#tripCount - this.#tripsAtBeginning >= last;
  }

  /** Trips are checked on the same schedule as rounds, and after the last. */
  get #isCheckDue(): boolean {
    const count = this.#tripCount;
    return (
      count === 0 || nextCheck(count - 1) === count || this.#isAtLimit || this.#solvedStatus !== undefined
    );
  }

  get #solvedStatus(): Status | undefined {
    const { solution } = this;
    if (!solution) return undefined;
    if (solution.error < this.#range.tol) return 'converged';
    return solution.canImprove ? undefined : 'finished';
  }

  /** A trip that a fault or the limit would cut short uses up the rounds, and comes to nothing. */
  async #travel(): Promise<void> {
    const { round, job } = this.coordinator;
    const { last } = this.#range;
    if (endOfExchange(this.part.network, job.links, round, false) > last)
      return this.coordinator.advance(last);
    this.trips = { count: this.#tripCount + 1, solution: await this.coordinator.solve(job.problem.c, round) };
  }

  #measuresCost(round: number): boolean {
    const { costChecks } = this.coordinator.job;
    const taken = this.takesTrips ? this.#tripCount : round - this.#firstCheck;
    return costChecks === 'all' || (costChecks === 'doubling' && (taken & (taken - 1)) === 0);
  }

  #checkAfter(round: number): number {
    return Math.min(this.#range.last, this.#firstCheck + nextCheck(round - this.#firstCheck));
  }

  async #judge(check: Check): Promise<Status | undefined> {
    const { tol, isProvisional } = this.#range;
    const isLast = this.#isAtLimit;
    const atLimit = tol === 0 ? 'finished' : 'max-rounds';
    if (await this.rule.hasDiverged(check, rowSolver(this.coordinator.job.solver).onlyAverages))
      return 'diverged';
    if (this.#endsAt === 'exact') return this.#solvedStatus ?? (isLast ? atLimit : undefined);
    if (this.#endsAt === 'start' || (this.#endsAt === 'agreement' && check.disagreement < tol))
      return 'finished';
    const rounds = check.round - this.#firstCheck;
    if (this.stalls) {
      if (rounds >= LEAST_ROUNDS_TO_SETTLE && this.rule.hasSettled(check, tol)) return 'finished';
    } else if (isProvisional) {
      if ((await this.rule.estimateWithin(check, tol)) !== undefined) return 'finished';
    } else if (await this.rule.hasConverged(check, tol, isLast)) return 'converged';
    if (!isLast) return undefined;
    // Too long a step can swing all the nodes together. A warm start may still be far off, and so is not judged.
    const { stepping, startRound } = this.coordinator.job.problem;
    if (stepping && startRound === 0 && rounds > 0 && (await this.rule.hasOvershot())) return 'diverged';
    return atLimit;
  }
}
