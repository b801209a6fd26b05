import { shared } from '../../arrays.js';
import type { AgentJob, Display } from '../../cluster/agent-station.js';
import { totalTraffic } from '../../cluster/job.js';
import { CutOff } from '../../cluster/line.js';
import { nextCheck } from '../../cluster/stopping.js';
import type { Threads } from '../../cluster/threads.js';
import type { LabelledRows } from '../../data/labelled-rows.js';
import { InputError } from '../../errors.js';
import type { LazyWeights } from '../../solvers/dfog/agents.js';
import type { Keeper } from '../checkpoint/keeper.js';
import type { Hooks } from '../hooks.js';
import { Ledger } from '../hosted/ledger.js';
import type { ColumnSettings } from '../options.js';
import { Pace } from '../pace.js';
import type { Status } from '../result.js';
import type { Chunk, Feed, Stock } from './feed.js';
import { marginsFrom, Observer, type ObserverState } from './observer.js';
import type { ColumnOrder } from './pipeline.js';

/** Weights and test rows are looked at in every check only up to this many numbers, and beyond it once a doubling. */
const MOST_OFTEN_OBSERVED = 1_000_000;
/** Workers take up about this many non-zeros at a time, which bounds their memory. */
const SLICE_ENTRIES = 1 << 18;

/** How far a pass has come. This is what a checkpoint holds. */
export interface PassStanding extends Pick<Display, 'penalties' | 'estimates'> {
  readonly round: number;
  readonly messages: number;
  readonly weights: LazyWeights;
  readonly observer: ObserverState;
}

/** Takes the agents once through the rows. */
export class Pass {
  round: number;
  readonly observer: Observer;
  /** What was wrong with the row at which a stream stopped. */
  refusal?: InputError;
  readonly #threads: Threads;
  readonly #settings: ColumnSettings;
  readonly #feed: Feed;
  readonly #hooks: Hooks;
  readonly #keeper?: Keeper<PassStanding>;
  readonly #resumed?: PassStanding;
  readonly #pace = new Pace();
  #display: Display;
  #inputs = 0;
  /** Used again and again, since a worker is slow to let go of shared memory. */
  #saved?: Float64Array;
  readonly #ledger?: Ledger;

  constructor(
    threads: Threads,
    job: AgentJob,
    { settings, feed, resumed }: ColumnOrder,
    hooks: Hooks,
    keeper?: Keeper<PassStanding>,
  ) {
    this.round = job.firstRound;
    this.#keeper = keeper;
    this.#resumed = resumed?.standing;
    this.#threads = threads;
    this.#settings = settings;
    this.#feed = feed;
    this.#hooks = hooks;
    const { hosting } = job.placement;
    this.#ledger = hosting && hooks.hosts && new Ledger(hooks.hosts, hosting, feed.whole as Stock);
    this.observer = new Observer(job.rule, feed, settings.reference);
    const [terms, weights, penalties, estimates] = [0, 0, 1, settings.batch].map((each) =>
      shared(Float64Array, each * settings.nodes),
    );
    this.#display = { terms, weights, penalties, estimates };
  }

  /** As of the last observation that looked at them. */
  get weights(): Float64Array {
    return (this.#ledger?.latest ?? this.#display).weights.subarray(0, this.#inputs);
  }

  /** Of those weights, where this host cannot work them out alone. */
  get testMargins(): Float64Array | undefined {
    return this.#ledger?.latest?.testMargins;
  }

  /** Each agent's z, of the last round. */
  get estimates(): Float64Array {
    return (this.#ledger?.latest ?? this.#display).estimates;
  }

  /** A host that is cut off goes back to the last check, when it had all the agents' weights. */
  run(): Promise<Status> {
    return this.#runToEnd().catch((error): Status => {
      if (!(error instanceof CutOff && this.#ledger?.latest)) throw error;
      this.round = this.observer.history[this.observer.history.length - 1].round;
      return 'interrupted';
    });
  }

  async messages(): Promise<number> {
    return this.#ledger?.latest?.messages ?? (await this.#ownMessages());
  }

  async #runToEnd(): Promise<Status> {
    const status = await this.#learnAll().catch((error): Status => {
      if (this.round === 0 || !this.#feed.hasModel || error instanceof CutOff) throw error;
      if (error instanceof InputError) this.refusal = error;
      else if (!this.#hooks.signal?.aborted) throw error;
      return 'interrupted';
    });
    if (status !== 'diverged') await this.#keep();
    await this.#observe(true);
    return this.weights.every(Number.isFinite) ? status : 'diverged';
  }

  async #ownMessages(): Promise<number> {
    const { messages } = totalTraffic(await this.#threads.agents((station) => station.report()));
    return messages + (this.#resumed?.messages ?? 0);
  }

  async #learnAll(): Promise<Status> {
    const { batch, rounds = Infinity } = this.#settings;
    for await (const chunk of this.#feed.chunks(batch)) {
      await this.#load(chunk);
      if (this.#resumed) await this.#restore(this.#resumed);
      for (let top = (this.#resumed?.round ?? 0) * batch; top < chunk.rows.rows; ) {
        if (this.round === rounds) return 'max-rounds';
        // A stream's last rows are learnt even so: its reader ends it. A host's signal cuts off the run.
        if (this.#hooks.signal?.aborted && this.#feed.whole && !this.#ledger) return 'interrupted';
        const check = nextCheck(this.round);
        const count =
          Math.min(
            check,
            rounds,
            this.round + this.#pace.slice,
            this.#keeper?.nextPause(this.round) ?? check,
          ) - this.round;
        const end = endOfSlice(chunk.rows, top, batch, count);
        await this.#advance(chunk, top, end);
        top = end;
        if (this.round === check)
          await this.#observe(
            this.#inputs + (this.#feed.whole?.test?.values.length ?? 0) < MOST_OFTEN_OBSERVED ||
              (check & (check - 1)) === 0,
          );
        if (!Number.isFinite(this.observer.tally.loss)) return 'diverged';
        if (this.#keeper?.isDue(this.round)) await this.#keep();
        this.#showProgress();
      }
    }
    return 'finished';
  }

  async #load(chunk: Chunk): Promise<void> {
    this.#inputs = chunk.rows.columns;
    this.#makeRoom('weights', this.#inputs);
    this.observer.reference?.adopt(chunk);
    await this.#threads.agents((station) => station.load(chunk.rows, chunk.owners));
  }

  async #keep(): Promise<void> {
    if (!this.#keeper) return;
    const { round } = this;
    const { penalties, estimates } = this.#display;
    this.#saved ??= shared(Float64Array, 2 * this.#inputs);
    const entries = this.#saved;
    const [weights] = await this.#threads.agents((station) => station.saveWeights(entries));
    const observer = this.observer.save(this.#inputs);
    await this.#keeper.save(round, {
      round,
      messages: await this.messages(),
      weights,
      penalties,
      estimates,
      observer,
    });
  }

  async #restore({ weights, penalties, estimates, observer }: PassStanding): Promise<void> {
    this.#display = { ...this.#display, penalties, estimates };
    this.observer.restore(observer, this.round);
    await this.#threads.agents((station) => station.restore(weights, penalties));
  }

  #makeRoom(part: keyof Display, length: number): void {
    const known = this.#display[part].length;
    if (known < length) this.#display = { ...this.#display, [part]: shared(Float64Array, known + length) };
  }

  async #advance({ rows }: Chunk, top: number, end: number): Promise<void> {
    this.#makeRoom('terms', rows.offsets[end] - rows.offsets[top]);
    const { terms } = this.#display;
    // Other hosts' entries are not written.
    if (this.#ledger) terms.fill(0);
    const rounds = Math.ceil((end - top) / this.#settings.batch);
    this.round += rounds;
    await this.#pace.timed(rounds, () =>
      this.#threads.agents((station) => station.advance(top, end, this.#display)),
    );
    const margins = marginsFrom(rows, top, end, terms);
    if (this.#ledger) this.#ledger.note(margins);
    else this.observer.score(margins, rows.labels.subarray(top));
    this.observer.reference?.follow(rows, top, end, terms);
  }

  async #observe(wantsWeights: boolean): Promise<void> {
    const { observer } = this;
    const withWeights = wantsWeights || this.#ledger !== undefined;
    if (withWeights) await this.#threads.agents((station) => station.showWeights(this.#display.weights));
    const all = await this.#ledger?.settle(this.#display, await this.#ownMessages());
    if (all)
      observer.score(all.margins, (this.#feed.whole as Stock).rows.labels.subarray(observer.tally.rows));
    observer.observe(
      this.round,
      all ?? this.#display,
      this.#settings.regret,
      withWeights ? this.weights : undefined,
      all?.testMargins,
    );
  }

  #showProgress(): void {
    const { rows, loss, mistakes } = this.observer.tally;
    const { batch, rounds = Infinity } = this.#settings;
    this.#hooks.onProgress?.({
      round: this.round,
      rounds: Math.min(rounds, Math.ceil((this.#feed.whole?.rows.rows ?? Infinity) / batch)),
      disagreement: this.observer.history.at(-1)?.disagreement ?? 0,
      loss: loss / rows,
      error: mistakes / rows,
    });
  }
}

function endOfSlice(
  { rows, offsets }: LabelledRows,
  top: number,
  batch: number,
  mostBatches: number,
): number {
  const limit = Math.min(rows, top + mostBatches * batch);
  let end = top;
  while (end < limit && offsets[end] - offsets[top] < SLICE_ENTRIES) end = Math.min(limit, end + batch);
  return end;
}
