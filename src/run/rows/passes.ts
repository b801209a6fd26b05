import { addScaled, shared } from '../../arrays.js';
import type { Coordinator } from '../../cluster/coordinator.js';
import type { HeldRows } from '../../cluster/job.js';
import { type PassChunk, sumsLength } from '../../cluster/node-sums.js';
import type { Workers } from '../../cluster/workers.js';
import { copyRows, type Examples, rowsOf } from '../../data/table.js';
import { type ExampleChunk, type ExamplePasses, keepRows, roomFor } from '../../inputs/examples.js';
import type { Hooks } from '../../options/hooks.js';
import { rowsPerChunk } from '../../plan/memory.js';
import { sampledRows } from '../../plan/passes.js';
import type { PreparedRows } from '../../plan/row-job.js';
import { shapeOf } from '../../plan/workload.js';

const PARTS = ['inputs', 'targets'] as const;

/** Rows that do not fit in memory. One pass adds them to their nodes' P and Q, and another scores the test rows. */
export class Passes {
  /** In place of the rows themselves: each node's sums, and the samples for `--c auto` and the temperature. */
  readonly held: Required<HeldRows>;
  readonly #workers: Workers;
  readonly #hooks: Hooks;
  readonly #passes: ExamplePasses;
  readonly #test?: Examples;
  /** The workers have one while the next rows are read into the other. Both are reused, as workers are slow to free any. */
  readonly #buffers: readonly Examples[];
  #working?: Promise<unknown>;

  constructor(workers: Workers, { plan, job }: PreparedRows, passes: ExamplePasses, hooks: Hooks) {
    const { hidden, outputs } = shapeOf(job);
    const length = sumsLength(hidden, outputs);
    const all = shared(Float64Array, plan.settings.nodes * length);
    const sums = Array.from({ length: plan.settings.nodes }, (_, node) =>
      all.subarray(node * length, (node + 1) * length),
    );
    const sampled = sampledRows(plan, job);
    this.held = { train: roomFor(sampled.length, job.train), shards: job.shards, summed: { sums, sampled } };
    this.#workers = workers;
    this.#hooks = hooks;
    this.#passes = passes;
    this.#test = job.test;
    this.#buffers = [0, 1].map(() => roomFor(hooks.passRows ?? rowsPerChunk(job), job.train));
  }

  /** The training rows, each chunk of which is for `add`. */
  async *chunks(): AsyncIterable<PassChunk> {
    for await (const { top, ...train } of this.#buffered(this.#passes.train()))
      yield { top, train, shards: this.held.shards };
  }

  /** Sets the workers to sum a chunk, and does not wait for them. */
  add(chunk: PassChunk): void {
    const { sums, sampled } = this.held.summed;
    const workers = this.#workers.count;
    this.#start(this.#workers.all((service, worker) => service.addToSums(chunk, sums, { worker, workers })));
    keepRows({ ...chunk.train, top: chunk.top }, sampled, this.held.train);
  }

  /** Does what `Coordinator.score` does, and fills in the test's targets. `observe` is shown each chunk. A signal ends it with no scores. */
  async score(
    coordinator: Coordinator,
    models: Float64Array,
    outputs: readonly Float64Array[],
    observe?: (chunk: ExampleChunk) => Promise<void>,
  ): Promise<Float64Array | undefined> {
    const { targets } = this.#test as Examples;
    let total: Float64Array | undefined;
    const addLosses = (losses: Float64Array): void => {
      if (total) addScaled(total, 1, losses);
      else total = losses;
    };
    try {
      for await (const { top, ...test } of this.#buffered(this.#passes.test())) {
        const own = outputs.map((values) => values.subarray((top * values.length) / targets.rows));
        this.#start(
          coordinator
            .score(models, own, test)
            .then(addLosses)
            .then(() => observe?.({ ...test, top })),
        );
        targets.values.set(test.targets.values, top * targets.columns);
      }
    } catch (error) {
      if (!this.#hooks.signal?.aborted) throw error;
      await this.#working;
      this.#hooks.logger?.warn('The test rows were not all read, so there are no scores.');
      return undefined;
    }
    return total;
  }

  /** A failure is thrown where the work is next awaited. */
  #start(work: Promise<unknown>): void {
    this.#working = work;
    work.catch(() => {});
  }

  /** The same rows, a full buffer at a time. Each comes once the workers are done with the one before. */
  async *#buffered(pieces: AsyncIterable<ExampleChunk>): AsyncIterable<ExampleChunk> {
    const room = this.#buffers[0].inputs.rows;
    let [turn, top, filled] = [0, 0, 0];
    const take = async (): Promise<ExampleChunk> => {
      await this.#working;
      const { inputs, targets } = this.#buffers[turn];
      const chunk = { inputs: rowsOf(inputs, 0, filled), targets: rowsOf(targets, 0, filled), top };
      [turn, top, filled] = [1 - turn, top + filled, 0];
      return chunk;
    };
    for await (const piece of pieces) {
      for (let from = 0; from < piece.inputs.rows; ) {
        const end = Math.min(piece.inputs.rows, from + room - filled);
        for (const part of PARTS) copyRows(this.#buffers[turn][part], filled, rowsOf(piece[part], from, end));
        filled += end - from;
        from = end;
        if (filled === room) yield take();
      }
    }
    if (filled > 0) yield take();
    await this.#working;
  }
}
