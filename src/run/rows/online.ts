import type { RowStream } from '../../inputs/chunks.js';
import { chunksOf } from '../../inputs/chunks.js';
import { dealInTurn } from '../../inputs/round-robin.js';
import { chunksAfter, positionAfter, STREAM_START } from '../../inputs/stream-position.js';
import { once } from '../../logger.js';
import type { Progress } from '../../options/hooks.js';
import type { RowSnapshot } from '../../results/snapshot.js';
import { nextCheck } from '../schedule.js';
import type { RowEvent } from './engine.js';
import { RowEngine } from './engine.js';
import { Forecasts } from './forecasts.js';

/** A network that learns a stream chunk by chunk, and scores each chunk before it learns it. */
export class OnlineEngine extends RowEngine {
  readonly #saved = this.prepared.plan.resumed?.snapshot?.online;
  readonly forecasts = new Forecasts(
    this.prepared.job.architecture,
    this.#saved?.position.rows,
    this.#saved?.loss,
  );
  #position = this.#saved?.position ?? STREAM_START;
  #chunks = this.#saved?.chunks ?? 0;
  #deadline = this.#saved?.deadline ?? 0;

  override async *events(): AsyncIterable<RowEvent> {
    const { settings, stream } = this.prepared.plan;
    const { signal, logger } = this.hooks;
    const notice = once((text) => logger?.info(text));
    const chunks = chunksOf(
      stream as RowStream,
      this.prepared.job.architecture,
      settings.chunk as number,
      notice,
    );

    if (this.#saved) yield* this.#learnChunk();
    for await (const chunk of chunksAfter(this.#position, chunks, stream as RowStream, notice)) {
      signal?.throwIfAborted();
      const edits = dealInTurn(chunk, this.#position.rows, settings.nodes, settings.window);
      this.forecasts.score(chunk, this.main.check?.model);
      this.#position = positionAfter(this.#position, chunk);
      this.#chunks++;
      this.#deadline = this.round + settings.rounds;
      yield { kind: 'rows', edits };
      yield* this.#learnChunk();
    }
    signal?.throwIfAborted();

    // A run does not stop before its last fault, and each part of a split network gets a verdict.
    const lastFault = this.epochs[this.epochs.length - 1].round;
    if (this.epoch < this.epochs.length - 1 || this.jobs.parts.length > 1)
      yield* this.roundsUntil(Math.max(this.round, lastFault) + settings.rounds);
  }

  override progress(): Progress | undefined {
    const progress = this.status && super.progress();
    return progress && { ...progress, rounds: Infinity, distance: undefined, ...this.forecasts.scores };
  }

  override async snapshot(): Promise<RowSnapshot | undefined> {
    const online = {
      position: this.#position,
      chunks: this.#chunks,
      deadline: this.#deadline,
      loss: this.forecasts.loss,
    };
    return { ...((await super.snapshot()) as RowSnapshot), online };
  }

  override async checkAll(): Promise<void> {
    await super.checkAll();
    await this.#recordChunk();
  }

  /** A stream's history has a check for a chunk, and ever fewer of those. */
  protected override get recordsEveryCheck(): boolean {
    return false;
  }

  async *#learnChunk(): AsyncIterable<RowEvent> {
    yield* this.roundsUntil(this.#deadline, true);
    if (nextCheck(this.#chunks - 1) === this.#chunks) await this.#recordChunk();
  }

  async #recordChunk(): Promise<void> {
    const { rows, scores } = this.forecasts;
    if (this.history.at(-1)?.rows === rows) this.history.pop();
    await this.reference();
    this.record({ ...(await this.main.observe()), rows, ...scores });
  }
}
