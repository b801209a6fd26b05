import type { RowChunk, RowStream } from '../../inputs/chunks.js';
import { chunksOf, slice } from '../../inputs/chunks.js';
import { dealRoundRobin } from '../../inputs/round-robin.js';
import type { StreamRest } from '../../inputs/stream-position.js';
import { fromStart, positionAfter } from '../../inputs/stream-position.js';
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
    this.#saved?.position.all.rows,
    this.#saved?.loss,
  );
  readonly #rest = this.#openRest();
  #position = this.#rest.position;
  #chunks = this.#saved?.chunks ?? 0;
  #deadline = this.#saved?.deadline ?? 0;

  override async *events(): AsyncIterable<RowEvent> {
    const { settings } = this.prepared.plan;
    const { signal, checkpoint } = this.hooks;
    if (this.#saved) yield* this.#learnChunk();
    for await (const [piece, top] of this.#rest.pieces) {
      signal?.throwIfAborted();
      const chunk = slice(piece, top, piece.rows);
      const edits = dealRoundRobin(chunk, this.forecasts.rows, settings.nodes, settings.window);
      this.forecasts.score(chunk, this.main.check?.model);
      if (checkpoint)
        for (let row = 0; row < chunk.rows; row++) this.#position = positionAfter(this.#position, chunk, row);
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
    const unknown = { rounds: Infinity, distance: undefined, trips: undefined, bound: undefined };
    return progress && { ...progress, ...unknown, ...this.forecasts.scores };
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

  #openRest(): StreamRest<RowChunk> {
    const { plan, job } = this.prepared;
    const stream = plan.stream as RowStream;
    const notice = once((text) => this.hooks.logger?.info(text));
    const chunks = chunksOf(stream, job.architecture, plan.settings.chunk as number, notice);
    return stream.rest ?? fromStart(chunks, plan.settings.files?.[0]);
  }

  async *#learnChunk(): AsyncIterable<RowEvent> {
    yield* this.roundsUntil(this.#deadline, true);
    if (nextCheck(this.#chunks - 1) === this.#chunks) await this.#recordChunk();
  }

  async #recordChunk(): Promise<void> {
    const { rows, scores } = this.forecasts;
    if (this.history.at(-1)?.rows === rows) this.history.pop();
    const withCost = (await this.reference()) !== undefined;
    this.record({ ...(await this.main.observe(undefined, withCost)), rows, ...scores });
  }
}
