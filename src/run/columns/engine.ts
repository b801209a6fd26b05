import { deserialize, serialize } from 'node:v8';
import type { Remote } from 'comlink';
import { shared } from '../../arrays.js';
import type { ColumnWorker, SharedReadings } from '../../cluster/column-worker.js';
import { createSharedBuffers } from '../../cluster/shared-buffers.js';
import type { CallScope, Workers } from '../../cluster/workers.js';
import type { LabelledRows } from '../../data/labelled-rows.js';
import type { ColumnCheckpoint } from '../../inputs/checkpoint.js';
import type { Chunk, Feed, LoadedColumns } from '../../inputs/columns/feed.js';
import type { Hooks, Progress } from '../../options/hooks.js';
import type { ColumnSettings } from '../../options/options.js';
import type { PreparedColumns } from '../../plan/column-job.js';
import type { Status } from '../../results/result.js';
import type { ColumnSnapshot } from '../../results/snapshot.js';
import { endOfSlice, largestSlice } from '../../solvers/dfog/own-rows.js';
import type { Engine } from '../loop.js';
import { nextCheck } from '../schedule.js';
import { Stopwatch } from '../stopwatch.js';
import type { NetworkMargins } from './partial-margins.js';
import { PartialMargins } from './partial-margins.js';
import { Scorekeeper } from './scorekeeper.js';

/** Weights and test rows are looked at in every check only up to this many numbers, and beyond it once a doubling. */
const MOST_OFTEN_OBSERVED = 1_000_000;
/** The workers pause after about this many non-zeros, so that a divergence is soon seen. */
const ENTRIES_BETWEEN_PAUSES = 1 << 21;

/** Agents whose columns are split. Each event is a chunk of rows, and a round is one row or one batch. */
export class ColumnEngine implements Engine<Chunk> {
  round: number;
  status?: Status = 'finished';
  readonly scores: Scorekeeper;
  readonly stopwatch: Stopwatch;
  readonly #settings: ColumnSettings;
  readonly #feed: Feed;
  readonly #scope: CallScope;
  /** On one host of several. */
  readonly #partial?: PartialMargins;
  readonly #earlierMessages: number;
  #resumed?: ColumnSnapshot;
  /** A stream's short last batch is learnt for the model's sake. A run that goes on must fill it first. */
  #beforeShortBatch?: ColumnSnapshot;
  #readings: SharedReadings;
  /** The chunk being learnt, and the first of its rows that is still to come. */
  #rows!: LabelledRows;
  #top = 0;
  /** Used again and again, since a worker is slow to let go of shared memory. */
  #savedEntries: Float64Array = new Float64Array();

  constructor(
    readonly workers: Workers,
    readonly prepared: PreparedColumns,
    readonly hooks: Hooks,
  ) {
    const { plan, job, backend } = prepared;
    const { settings, feed, resumed, startedAt } = plan;
    const { placement } = job;
    this.round = job.firstRound;
    this.scores = new Scorekeeper(job.rule, feed, settings.reference);
    this.stopwatch = new Stopwatch(startedAt);
    this.#settings = settings;
    this.#feed = feed;
    this.#scope = { placement, buffers: createSharedBuffers(backend, placement, workers.pool(0)) };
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
      await this.#all((worker) => worker.connect(mailboxes));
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
    await this.#all((worker) => worker.load(chunk.rows, chunk.owners));
    if (this.#resumed) await this.#restore(this.#resumed);
    if (this.#feed.stream && this.hooks.checkpoint && chunk.rows.rows % this.#settings.batch > 0)
      this.#beforeShortBatch = copyOf(await this.#snapshot(chunk.rows));
    this.status = chunk.isPastLimit ? 'max-rounds' : this.#statusNow();
  }

  async advance(pause: number): Promise<void> {
    const { batch, rounds = Infinity } = this.#settings;
    const check = nextCheck(this.round);
    const limit = Math.min(
      this.#rows.rows,
      this.#top + (Math.min(check, rounds, pause) - this.round) * batch,
    );
    await this.#learn(endOfSlice(this.#rows, this.#top, limit, batch, ENTRIES_BETWEEN_PAUSES));
    const isSmall = this.#rows.columns + (this.#feed.whole?.test?.values.length ?? 0) < MOST_OFTEN_OBSERVED;
    if (this.round === check) await this.observe(isSmall || (check & (check - 1)) === 0);
    this.status = this.#statusNow();
  }

  /** Adds to the history. A host looks at the weights each time, since it may have to go back to them. */
  async observe(wantsWeights: boolean): Promise<void> {
    const { scores } = this;
    const withWeights = wantsWeights || this.#partial !== undefined;
    if (withWeights) await this.#all((worker) => worker.showWeights(this.#readings.weights));
    const all = await this.#partial?.combine(this.#readings, await this.#ownMessages());
    if (all) scores.score(all.margins, this.#rows.labels.subarray(scores.tally.rows));
    const weights = withWeights ? this.observed.weights : undefined;
    scores.observe(this.round, all ?? this.#readings, this.#settings.regret, weights, all?.testMargins);
  }

  progress(): Progress {
    const { rows, loss, mistakes } = this.scores.tally;
    const { batch, rounds = Infinity } = this.#settings;
    return {
      round: this.round,
      rounds: Math.min(rounds, Math.ceil((this.#feed.whole?.rows.rows ?? Infinity) / batch)),
      disagreement: this.scores.history.at(-1)?.disagreement ?? 0,
      loss: loss / rows,
      error: mistakes / rows,
    };
  }

  /** A stream has one only between chunks, since its encoder has seen the whole of the chunk under way. */
  async snapshot(): Promise<ColumnSnapshot | undefined> {
    if (!this.#rows || (this.#feed.stream && this.#top < this.#rows.rows)) return undefined;
    return this.#beforeShortBatch ?? this.#snapshot();
  }

  async #snapshot(waiting?: LabelledRows): Promise<ColumnSnapshot> {
    const inputs = this.#rows.columns;
    if (this.#savedEntries.length !== 2 * inputs) this.#savedEntries = shared(Float64Array, 2 * inputs);
    const [weights] = await this.#all((worker) => worker.saveWeights(this.#savedEntries));
    const { penalties, estimates } = this.#readings;
    return {
      round: this.round,
      messages: await this.messages(),
      weights,
      penalties,
      estimates,
      scores: this.scores.save(inputs),
      stream: this.#feed.stream?.snapshot(waiting),
    };
  }

  async messages(): Promise<number> {
    return this.#partial?.latest?.messages ?? (await this.#ownMessages());
  }

  #statusNow(): Status | undefined {
    if (!Number.isFinite(this.scores.tally.loss)) return 'diverged';
    if (this.#top >= this.#rows.rows) return 'finished';
    return this.round === this.#settings.rounds ? 'max-rounds' : undefined;
  }

  /** Learns the chunk's rows up to `end`, and scores the predictions that were made on the way. */
  async #learn(end: number): Promise<void> {
    const [rows, top] = [this.#rows, this.#top];
    this.#makeRoom('terms', largestSlice(rows, top, end, this.#settings.batch));
    this.#makeRoom('margins', end - top);
    await this.#all((worker) => worker.advance(top, end, this.#readings));
    this.round += Math.ceil((end - top) / this.#settings.batch);
    this.#top = end;
    const margins = this.#readings.margins.subarray(0, end - top);
    if (this.#partial) this.#partial.note(margins.slice());
    else this.scores.score(margins, rows.labels.subarray(top));
    this.scores.reference?.follow(rows, top, end);
  }

  async #restore({ weights, penalties, estimates, scores }: ColumnSnapshot): Promise<void> {
    this.#resumed = undefined;
    this.#readings = { ...this.#readings, penalties, estimates };
    this.scores.restore(scores, this.round);
    await this.#all((worker) => worker.restore(weights, penalties));
  }

  async #ownMessages(): Promise<number> {
    return (await this.#all((worker) => worker.messages())).reduce(
      (sum, own) => sum + own,
      this.#earlierMessages,
    );
  }

  #makeRoom(part: keyof SharedReadings, length: number): void {
    const known = this.#readings[part].length;
    if (known < length) this.#readings = { ...this.#readings, [part]: shared(Float64Array, known + length) };
  }

  #all<T>(call: (worker: Remote<ColumnWorker>) => Promise<T>): Promise<T[]> {
    return this.workers.all(
      (service) => call(service.columns as unknown as Remote<ColumnWorker>),
      this.#scope,
    );
  }
}

/** Unlike `structuredClone`, it copies shared memory too. */
function copyOf<T>(value: T): T {
  return deserialize(serialize(value));
}
