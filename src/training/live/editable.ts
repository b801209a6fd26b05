import { sequence, sharedCopy } from '../../arrays.js';
import { Coordinator } from '../../cluster/coordinator.js';
import type { Job } from '../../cluster/job.js';
import { InputError } from '../../errors.js';
import { solversThat, traitsOf } from '../../solvers/catalogue.js';
import { Betas } from '../betas.js';
import { addTraffic, conclude, NO_TRAFFIC, type Outcome } from '../conclude.js';
import type { Hooks } from '../hooks.js';
import { costOf } from '../loss.js';
import type { Settings } from '../options.js';
import { type Check, type Ending, endExchange, runRounds, takeCheck } from '../rounds.js';
import type { Run } from '../run.js';
import { abandonOnSignal, type Stage } from '../stage.js';
import { type RowEdit, RowStore } from './row-store.js';

/** ADMM's penalty and the test of convergence are scaled to the number of rows, and serve within this factor. */
const MOST_GROWTH = 2;

/** `what` is the feature that is asked for. */
export function checkEditable(
  { solver, loss, fail, join }: Settings,
  { checkpoint }: Hooks,
  what: string,
): void {
  if (!traitsOf(solver).takesEdits)
    throw new InputError(`${what} needs one of the solvers ${solversThat('takesEdits')}, not ${solver}.`);
  const refused = costOf(loss)
    ? `--loss ${loss}`
    : fail
      ? '--fail'
      : join
        ? '--join'
        : checkpoint && '--checkpoint';
  if (refused) throw new InputError(`${what} cannot take ${refused}. Leave it out.`);
}

/** A network on warm threads, whose rows come and go between its rounds. */
export class EditableNetwork {
  readonly store: RowStore;
  readonly #stage: Stage;
  #coordinator: Coordinator;
  #c: number;
  #reference?: Float64Array;
  #isWarm = false;
  /** Of jobs that have been replaced since the run began. */
  #earlierTraffic = NO_TRAFFIC;

  private constructor(stage: Stage, coordinator: Coordinator) {
    this.#stage = stage;
    this.#coordinator = coordinator;
    this.#c = coordinator.job.problem.c;
    this.store = new RowStore(coordinator.job);
  }

  static async open(stage: Stage, signal?: AbortSignal): Promise<EditableNetwork> {
    const { threads, plan, backend } = stage;
    return new EditableNetwork(
      stage,
      await abandonOnSignal(threads, signal, () => Coordinator.start(threads, plan.job, backend)),
    );
  }

  /** `restart` drops the agreement reached, as the paper does. */
  async change(edits: readonly RowEdit[], restart = false): Promise<void> {
    const { store } = this;
    const { job } = this.#coordinator;
    const isRenumbered = store.makeRoom(edits);
    const rows = edits.reduce(
      (sum, { added, removed }) => sum + (added?.inputs.rows ?? 0) - (removed?.length ?? 0),
      store.count,
    );
    if (!job.tree && (rows > MOST_GROWTH * job.problem.rows || job.problem.rows > MOST_GROWTH * rows)) {
      const before = store.shards();
      store.apply(edits);
      // With no rows β* is 0, which only a cold start reaches in relative terms.
      await this.#setUpAgain(restart || rows === 0 ? undefined : before);
      return;
    }
    const applied = store.apply(edits);
    const nodes = isRenumbered ? sequence(store.nodes) : edits.map(({ node }) => node);
    const held = new Map(Array.from(nodes, (node) => [node, store.rowsOf(node)]));
    await this.#coordinator.edit({ train: store.train, held, edits: applied }, restart);
  }

  /** Counts rounds, time and traffic from 0 again. */
  async beginRun(): Promise<void> {
    this.#earlierTraffic = NO_TRAFFIC;
    await this.#coordinator.beginRun();
  }

  /** Runs at most `rounds` more. Without `observes`, the distances in its checks mean nothing. */
  async learn(
    { rounds, tol }: Pick<Settings, 'rounds' | 'tol'>,
    hooks: Hooks,
    observes = true,
  ): Promise<Ending> {
    const coordinator = this.#coordinator;
    const first = coordinator.round;
    const solution = coordinator.job.tree && (await coordinator.solve());
    this.#c = solution?.c ?? this.#c;
    if (observes) await this.#findReference();
    const isWarm = this.#isWarm;
    this.#isWarm = true;
    return solution
      ? endExchange(coordinator, solution, tol, hooks)
      : runRounds(coordinator, { first, last: first + rounds, tol, isWarm }, hooks);
  }

  /** How things stand now, with the distance if the settings ask for it. */
  async observe(): Promise<Check> {
    await this.#findReference();
    return takeCheck(this.#coordinator, this.#coordinator.round);
  }

  /** V × M × L, good until the next call. */
  async betas(): Promise<Float64Array> {
    return (await this.#coordinator.report()).betas;
  }

  async conclude(
    outcome: Pick<Outcome, 'status' | 'message' | 'checks' | 'milestones' | 'online' | 'refusal' | 'prelude'>,
    limits: Partial<Settings> = {},
  ): Promise<Run> {
    const [stage, coordinator, { nodes, owner }] = [this.#stage, this.#coordinator, this.store];
    const report = await coordinator.report();
    return conclude(
      { ...stage, order: { ...stage.order, settings: { ...stage.order.settings, ...limits } } },
      {
        ...outcome,
        ...{ coordinator, owner, c: this.#c, reference: this.#reference },
        ...{ timings: report.timings, placement: coordinator.job.placement },
        ...{ betas: new Betas(report.betas.slice(), nodes), present: sequence(nodes), modelNode: 0 },
        traffic: addTraffic(this.#earlierTraffic, report),
      },
    );
  }

  async #findReference(): Promise<void> {
    if (this.#stage.order.settings.reference)
      this.#reference = await this.#coordinator.findReference(this.#c);
  }

  /** A new job on the rows as they are now, going on from the weights that the rows `before` led to. */
  async #setUpAgain(before?: Job['shards']): Promise<void> {
    const { threads, backend } = this.#stage;
    const { job, round } = this.#coordinator;
    const { train, count } = this.store;
    const report = await this.#coordinator.report();
    this.#earlierTraffic = addTraffic(this.#earlierTraffic, report);
    const earlier = before && { betas: sharedCopy(report.betas), rows: { train, shards: before } };
    const problem = { ...job.problem, rows: count };
    this.#coordinator = await Coordinator.start(
      threads,
      {
        ...job,
        problem,
        train,
        shards: this.store.shards(),
        firstRound: round,
        earlier,
        earlierBytes: this.#earlierTraffic.bytes,
      },
      backend,
    );
  }
}
