import type { Remote } from 'comlink';
import { detachedCopy, shared } from '../../arrays.js';
import type { Spent } from '../../cluster/agent-network.js';
import type { BatchWorker } from '../../cluster/batch-worker.js';
import type { DfogWorker, SharedReadings } from '../../cluster/dfog-worker.js';
import type { NodeStates } from '../../cluster/job.js';
import { reduceRoom } from '../../cluster/reduce.js';
import { createSharedBuffers } from '../../cluster/shared-buffers.js';
import type { RunTraffic } from '../../cluster/traffic.js';
import type { CallScope, Workers } from '../../cluster/workers.js';
import type { LabelledRows } from '../../data/labelled-rows.js';
import type { ColumnCheckpoint } from '../../inputs/checkpoint.js';
import type { Chunk, Feed, LoadedColumns } from '../../inputs/columns/feed.js';
import { squaredNorms } from '../../inputs/columns/row-norms.js';
import type { Hooks, Progress } from '../../options/hooks.js';
import type { ColumnSettings } from '../../options/options.js';
import type { PreparedColumns } from '../../plan/column-job.js';
import type { Status } from '../../results/result.js';
import type { ColumnSnapshot } from '../../results/snapshot.js';
import { columnSolver } from '../../solvers/catalogue.js';
import { isBatch } from '../../solvers/columns/definition.js';
import { endOfSlice, largestSlice } from '../../solvers/dfog/own-rows.js';
import type { Engine } from '../loop.js';
import { nextCheck } from '../schedule.js';
import { Stopwatch } from '../stopwatch.js';
import { measuresCost, showsWeights } from './checks.js';
import type { NetworkMargins } from './partial-margins.js';
import { PartialMargins } from './partial-margins.js';
import { Scorekeeper } from './scorekeeper.js';
import { BatchStopping } from './stopping.js';
import { ColumnTraffic } from './traffic.js';

/** The workers pause after about this many non-zeros, so that a divergence is soon seen. */
const ENTRIES_BETWEEN_PAUSES = 1 << 21;

/**
 * Agents whose columns are split. Each event is a chunk of rows. DFOG learns a chunk once, a row or a batch in each
 * round. A batch solver is given one chunk, the whole table, and runs rounds on it until it stops.
 */
export class ColumnEngine implements Engine<Chunk> {
  round: number;
  status?: Status = 'finished';
  readonly scores: Scorekeeper;
  readonly stopwatch: Stopwatch;
  /** For a batch solver. */
  readonly stopping?: BatchStopping;
  /** By the round of each observation, what the rounds had taken by then. */
  readonly costs = new Map<number, { bytes: number; seconds: number; simulated?: number }>();
  readonly #settings: ColumnSettings;
  readonly #feed: Feed;
  readonly #scope: CallScope;
  readonly #traffic: ColumnTraffic;
  /** On one host of several. */
  readonly #partial?: PartialMargins;
  readonly #earlierMessages: number;
  /** By this host's workers, since they started. */
  #spent: Spent = { messages: 0, micros: 0 };
  /** What the last check decided, if anything. */
  #verdict?: Status;
  #resumed?: ColumnSnapshot;
  /** A stream's short last batch is learnt for the model's sake. A run that goes on must fill it first. */
  #beforeShortBatch?: ColumnSnapshot;
  #readings: SharedReadings;
  /** The chunk being learnt, and the first of its rows that is still to come. */
  #rows!: LabelledRows;
  #top = 0;
  /** The longest step for each of its rows, where steps are capped. */
  #caps?: Float64Array;
  /** Used again and again, since a worker is slow to let go of shared memory. */
  #savedEntries: Float64Array = new Float64Array();
  #savedStates?: NodeStates;

  constructor(
    readonly workers: Workers,
    readonly prepared: PreparedColumns,
    readonly hooks: Hooks,
  ) {
    const { plan, job, backend } = prepared;
    const { settings, feed, resumed, startedAt } = plan;
    const { placement } = job;
    this.round = job.firstRound;
    this.scores = new Scorekeeper(prepared, hooks.hosts);
    const solver = columnSolver(settings.solver);
    if (isBatch(solver) && this.scores.meter && feed.whole) {
      const firstPass = Math.ceil(feed.whole.rows.rows / job.rowsPerRound);
      this.stopping = new BatchStopping(solver, settings, this.scores.meter, firstPass);
    }
    const pool = workers.pool(solver.exchange === 'sum' ? reduceRoom(job.rowsPerRound, workers.count) : 0);
    this.stopwatch = new Stopwatch(startedAt);
    this.#settings = settings;
    this.#feed = feed;
    this.#traffic = new ColumnTraffic(job);
    this.#scope = { placement, buffers: createSharedBuffers(backend, placement, pool) };
    this.#partial =
      placement.hosting &&
      hooks.hosts &&
      new PartialMargins(hooks.hosts, placement.hosting, feed.whole as LoadedColumns);
    this.#resumed = resumed?.snapshot;
    this.#earlierMessages = resumed?.snapshot?.messages ?? 0;
    const [terms, margins, weights, penalties, estimates] = [0, 0, 0, 1, settings.batch].map((each) =>
      shared(Float64Array, each * settings.nodes),
    );
    this.#readings = { terms, margins, weights, penalties, estimates };
  }

  /** A host has all the agents' weights only as of a check. */
  get hasModel(): boolean {
    return this.#partial ? this.#partial.latest !== undefined : this.round > 0 && this.#feed.hasModel;
  }

  /** A stream's last rows are learnt even so, since its reader ends it. A host's signal cuts off the run. */
  get canStop(): boolean {
    return this.#feed.whole !== undefined && this.#rows !== undefined && !this.#partial;
  }

  get checkpointData(): ColumnCheckpoint['data'] {
    const { whole, stream } = this.#feed;
    return { graph: this.prepared.plan.network.graph, loaded: whole, stream: stream?.layout };
  }

  /** The agents' weights and estimates, as of the last observation that looked at them. */
  get observed(): Pick<NetworkMargins, 'weights' | 'estimates' | 'testMargins'> {
    const seen = this.#partial?.latest ?? this.#readings;
    return { ...seen, weights: seen.weights.subarray(0, this.#rows.columns) };
  }

  start(): Promise<void> {
    return this.stopwatch.setUp(async () => {
      const { job } = this.prepared;
      const [length] = await this.workers.all(
        (service, worker) => service.openColumns(job, this.#scope.buffers, worker),
        this.#scope,
      );
      const mailboxes = shared(Float64Array, length);
      await this.workers.all((service) => service.connectColumns(mailboxes), this.#scope);
    });
  }

  async *events(): AsyncIterable<Chunk> {
    const { batch, rounds: lastRound = Infinity } = this.#settings;
    const { checkpoint } = this.hooks;
    const every = checkpoint?.rounds ?? this.prepared.plan.resumed?.every ?? Infinity;
    const cuts = { batch, firstRound: this.round, lastRound, every, isSaved: checkpoint !== undefined };
    for await (const chunk of this.#feed.chunks(cuts)) {
      yield chunk;
      if (this.status === 'max-rounds') return;
    }
  }

  async apply(chunk: Chunk): Promise<void> {
    this.#rows = chunk.rows;
    this.#top = this.#feed.whole ? this.round * this.#settings.batch : 0;
    this.#makeRoom('weights', chunk.rows.columns);
    this.scores.reference?.adopt(chunk);
    const load = async (): Promise<void> => {
      await this.#capSteps();
      await this.#all((worker) => worker.load(chunk.rows, chunk.owners, this.#caps));
    };
    await (this.stopping ? this.stopwatch.setUp(load) : load());
    if (this.#resumed) await this.#restore(this.#resumed);
    if (this.#feed.stream && this.hooks.checkpoint && chunk.rows.rows % this.#settings.batch > 0)
      this.#beforeShortBatch = detachedCopy(await this.#snapshot(chunk.rows));
    this.status = chunk.isPastLimit ? 'max-rounds' : this.#statusNow();
  }

  async advance(pause: number): Promise<void> {
    const check = nextCheck(this.round);
    const last = Math.min(check, this.#settings.rounds ?? Infinity, pause);
    await (this.stopping ? this.#runRounds(last) : this.#learnRows(last));
    if (this.round === check) this.#verdict = await this.observe(false);
    this.status = this.#statusNow();
  }

  /**
   * Adds to the history, and returns how the run has ended, if that shows. A host looks at the weights each time, since
   * it may have to go back to them.
   */
  async observe(isLast: boolean, needsCost = false): Promise<Status | undefined> {
    const { scores, round } = this;
    const withCost = isLast
      ? needsCost || scores.endsWithCost
      : scores.tracksCost && measuresCost(round, this.prepared);
    const withWeights =
      isLast || withCost || this.#partial !== undefined || showsWeights(round, this.#rows, this.#feed);
    if (withWeights) await this.#all((worker) => worker.showWeights(this.#readings.weights));
    const all = await this.#partial?.combine(this.#readings, this.#ownMessages);
    if (all) scores.score(all.margins, this.#rows.labels.subarray(scores.tally.rows));
    const weights = withWeights ? this.observed.weights : undefined;
    scores.observe(round, all ?? this.#readings, this.#settings.regret, weights, all?.testMargins);
    const { bytes, simulated } = this.traffic(round);
    this.costs.set(round, { bytes, simulated, seconds: this.#spent.micros / 1e6 });
    if (weights && withCost) await scores.measureCost(weights);
    if (scores.tally.hasRunAway) return 'diverged';
    return weights && this.stopping?.verdict(scores.history[scores.history.length - 1], weights);
  }

  progress(): Progress {
    const { round, scores } = this;
    const { batch, rounds = Infinity } = this.#settings;
    const { disagreement = 0, distance } = scores.history.at(-1) ?? {};
    if (this.stopping) {
      const cost = scores.history.findLast((seen) => seen.cost !== undefined)?.cost;
      return { round, rounds, disagreement, distance, loss: cost };
    }
    const { loss, error, rmse } = scores.running();
    return {
      round,
      rounds: Math.min(rounds, Math.ceil((this.#feed.whole?.rows.rows ?? Infinity) / batch)),
      disagreement,
      loss,
      ...(rmse === undefined ? { error } : { rmse }),
    };
  }

  /** A stream has one only between chunks, since its encoder has seen the whole of the chunk under way. */
  async snapshot(): Promise<ColumnSnapshot | undefined> {
    if (!this.#rows || (this.#feed.stream && this.#top < this.#rows.rows)) return undefined;
    return this.#beforeShortBatch ?? this.#snapshot();
  }

  async #snapshot(waiting?: LabelledRows): Promise<ColumnSnapshot> {
    const inputs = this.#rows.columns;
    const { penalties, estimates } = this.#readings;
    return {
      round: this.round,
      messages: this.#ownMessages,
      ...(this.stopping ? { states: await this.#saveStates() } : { weights: await this.#saveWeights() }),
      penalties,
      estimates,
      scores: this.scores.save(inputs),
      unscored: this.#partial?.unscored,
      stream: this.#feed.stream?.snapshot(waiting),
    };
  }

  /** Up to the last round observed. */
  traffic(round: number, hasTemperature = false): RunTraffic {
    const { scores, stopping, prepared } = this;
    const messages = this.#partial?.latest?.messages ?? this.#ownMessages;
    // The other sums each have a number for every row: the rows' lengths, a batch solver's margins for its temperature,
    // and each stopping test.
    const sums =
      Number(prepared.stepCap !== undefined) +
      Number(hasTemperature && stopping !== undefined) +
      scores.history.filter((seen) => stopping?.tests(seen)).length;
    const sumLength = this.#feed.whole?.rows.rows ?? scores.tally.rows;
    return this.#traffic.at({ round, messages, rows: scores.rowsLearnt(round), sums, sumLength });
  }

  async #saveWeights(): Promise<ColumnSnapshot['weights']> {
    const length = 2 * this.#rows.columns;
    if (this.#savedEntries.length !== length) this.#savedEntries = shared(Float64Array, length);
    return (await this.#all((worker) => worker.saveWeights(this.#savedEntries)))[0];
  }

  async #saveStates(): Promise<NodeStates> {
    if (!this.#savedStates) {
      const offsets = shared(Float64Array, this.#settings.nodes + 2);
      await this.#all((worker) => worker.measureStates(offsets.subarray(1)));
      for (let place = 1; place < offsets.length; place++) offsets[place] += offsets[place - 1];
      this.#savedStates = { offsets, values: shared(Float64Array, offsets[offsets.length - 1]) };
    }
    const states = this.#savedStates;
    await this.#all((worker) => worker.saveStates(states));
    return states;
  }

  #statusNow(): Status | undefined {
    if (this.#verdict) return this.#verdict;
    if (this.stopping) return this.round === this.#settings.rounds ? this.stopping.atLimit : undefined;
    if (!Number.isFinite(this.scores.tally.loss)) return 'diverged';
    if (this.#top >= this.#rows.rows) return 'finished';
    return this.round === this.#settings.rounds ? 'max-rounds' : undefined;
  }

  async #capSteps(): Promise<void> {
    const { stepCap } = this.prepared;
    if (stepCap === undefined) return;
    const { rows } = this.#rows;
    if (!this.#caps || this.#caps.length < rows)
      this.#caps = shared(Float64Array, rows + (this.#caps?.length ?? 0));
    const caps = await squaredNorms(this.#rows, this.#feed.whole?.hosting && this.hooks.hosts, this.#caps);
    for (let row = 0; row < rows; row++) caps[row] = stepCap / caps[row];
  }

  async #runRounds(last: number): Promise<void> {
    this.#note(await this.#all((worker) => worker.advance(last, this.#readings.estimates)));
    this.round = last;
  }

  /** Learns the chunk's next rows, up to round `last` at most, and scores the predictions that were made on the way. */
  async #learnRows(last: number): Promise<void> {
    const [rows, top, { batch }] = [this.#rows, this.#top, this.#settings];
    const limit = Math.min(rows.rows, top + (last - this.round) * batch);
    const end = endOfSlice(rows, top, limit, batch, ENTRIES_BETWEEN_PAUSES);
    this.#makeRoom('terms', largestSlice(rows, top, end, batch));
    this.#makeRoom('margins', end - top);
    this.#note(await this.#all((worker) => worker.learn(top, end, this.#readings)));
    this.round += Math.ceil((end - top) / batch);
    this.#top = end;
    const margins = this.#readings.margins.subarray(0, end - top);
    if (this.#partial) this.#partial.note(margins.slice());
    else this.scores.score(margins, rows.labels.subarray(top));
    this.scores.reference?.follow(rows, top, end, this.#caps);
  }

  async #restore({ weights, states, penalties, estimates, scores, unscored }: ColumnSnapshot): Promise<void> {
    this.#resumed = undefined;
    this.#readings = { ...this.#readings, penalties, estimates };
    this.scores.restore(scores, this.round);
    if (unscored) this.#partial?.note(unscored);
    if (weights) await this.#all((worker) => worker.restoreWeights(weights, penalties));
    if (!states) return;
    await this.#all((worker) => worker.restoreStates(states));
    // The check that ended the run must end it again.
    if (scores.history.at(-1)?.round === this.round) this.#verdict = await this.observe(false);
  }

  #note(byWorker: readonly Spent[]): void {
    const messages = byWorker.reduce((sum, own) => sum + own.messages, 0);
    this.#spent = { messages, micros: byWorker[0].micros };
  }

  get #ownMessages(): number {
    return this.#earlierMessages + this.#spent.messages;
  }

  #makeRoom(part: keyof SharedReadings, length: number): void {
    const known = this.#readings[part].length;
    if (known < length) this.#readings = { ...this.#readings, [part]: shared(Float64Array, known + length) };
  }

  /** The workers are of one kind or the other, as the solver is. */
  #all<T>(call: (worker: Remote<DfogWorker> & Remote<BatchWorker>) => Promise<T>): Promise<T[]> {
    return this.workers.all(
      (service) => call(service.columns as unknown as Remote<DfogWorker> & Remote<BatchWorker>),
      this.#scope,
    );
  }
}
