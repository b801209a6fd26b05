// How the shared model does on each site's test rows, against a model that the site trains alone.

import { shared } from '../../arrays.js';
import { rowsOfNode } from '../../data/partition.js';
import { type Examples, pickRows, roomLike, type Table } from '../../data/table.js';
import type { ExampleChunk } from '../../inputs/examples.js';
import { type Sites, testRowsByNode } from '../../inputs/sites.js';
import { inTargetUnits, type Scores, scoresOf } from '../../model/scores.js';
import { shapeOf } from '../../plan/workload.js';
import type { SiteScores } from '../../results/result.js';
import type { RowEngine } from './engine.js';

/** More would swell result.json, and are given only if they are asked for. */
const MOST_SITES = 100;
/** Unasked, the sites train alone only if that takes no more multiply-adds than this: about a second. */
const MOST_WORK = 2 ** 35;
/** About how many steps Newton's method takes under another loss. */
const NEWTON_STEPS = 10;

/** Scores the sites that are present, on this host, and have test rows. */
export class SiteScorer {
  readonly #engine: RowEngine;
  readonly #testRows: ReadonlyMap<number, Int32Array>;
  readonly #models: ReadonlyMap<number, Float64Array>;
  /** For each test row, the outputs of the model that its site trained alone. */
  readonly #outputs: Float64Array;

  private constructor(
    engine: RowEngine,
    testRows: ReadonlyMap<number, Int32Array>,
    models: ReadonlyMap<number, Float64Array>,
  ) {
    const { job } = engine.prepared;
    this.#engine = engine;
    this.#testRows = testRows;
    this.#models = models;
    const rows = models.size > 0 ? (job.test as Examples).targets.rows : 0;
    this.#outputs = shared(Float64Array, rows * shapeOf(job).outputs);
  }

  /** Has the sites train alone, unless the run was cut short. Returns nothing if no site is to be scored. */
  static async open(
    engine: RowEngine,
    present: Int32Array,
    hasEnded: boolean,
  ): Promise<SiteScorer | undefined> {
    const { prepared, hooks, c } = engine;
    const { perNode, nodes } = prepared.plan.settings;
    if (!(perNode ?? nodes > 1)) return undefined;
    const testRows = testRowsByNode(prepared.data.sites, present);
    if (testRows.size === 0 && perNode)
      hooks.logger?.warn(
        '--per-node has no effect, since no test row belongs to a node. Hold out rows of several files, or of a --partition column.',
      );
    if (testRows.size === 0) return undefined;
    if (!perNode && testRows.size > MOST_SITES) {
      hooks.logger?.info(`Over ${MOST_SITES} sites are scored one by one only with --per-node.`);
      return undefined;
    }
    const isDear = !perNode && workAlone(engine, present) > MOST_WORK;
    if (hasEnded && isDear)
      hooks.logger?.info('To see how each site would do alone, which takes a while here, add --per-node.');
    const trains = hasEnded && !isDear && c !== 'auto';
    return new SiteScorer(engine, testRows, trains ? await modelsAlone(engine, c) : new Map());
  }

  /** Must be shown every test row once, before `scores`. */
  async observe({ inputs, top }: ExampleChunk): Promise<void> {
    if (this.#models.size === 0) return;
    const { main, prepared } = this.#engine;
    const owner = (prepared.data.sites as Sites).testOwner.subarray(top, top + inputs.rows);
    const outputs = this.#outputs.subarray(top * shapeOf(prepared.job).outputs);
    await main.coordinator.predictByOwner({ inputs, owner, models: this.#models }, outputs);
  }

  /** `outputs` are the shared model's, in the targets' units. */
  scores(targets: Table, outputs: Float64Array): SiteScores[] {
    const { prepared, rows: held } = this.#engine;
    const { output } = prepared.job.architecture;
    const alone = inTargetUnits(output, this.#outputs.slice());
    return Array.from(this.#testRows, ([node, rows]) => {
      const own = pickRows(roomLike(targets, rows.length, 0), targets, rows);
      const scoresBy = (values: Float64Array): Scores => {
        const { perClass: _classes, perTarget: _targets, ...scores } = scoresOf(output, own, values, rows);
        return scores;
      };
      return {
        node,
        name: prepared.data.sites?.names[node] || undefined,
        rows: rowsOfNode(held.shards, node).length,
        testRows: rows.length,
        shared: scoresBy(outputs),
        alone: this.#models.has(node) ? scoresBy(alone) : undefined,
      };
    });
  }
}

async function modelsAlone({ jobs, hooks }: RowEngine, c: number): Promise<Map<number, Float64Array>> {
  const models = new Map<number, Float64Array>();
  for (const { part, coordinator } of jobs.parts) {
    for (const { node, model, failure } of await coordinator.trainAlone(c)) {
      if (model) models.set(part.nodes[node], model);
      else hooks.logger?.warn(`Node ${part.nodes[node]} could not train alone. ${failure}`);
    }
  }
  return models;
}

/** The multiply-adds to make H, and to sum and factor the smaller of HᵀH and HHᵀ, for each node. */
function workAlone({ prepared: { job }, rows: { shards, summed } }: RowEngine, nodes: Int32Array): number {
  const { hidden, inputs, outputs } = shapeOf(job);
  const steps = job.problem.loss ? NEWTON_STEPS * outputs : 1;
  return nodes.reduce((work, node) => {
    if (summed) return work + hidden ** 3 / 6;
    const rows = rowsOfNode(shards, node).length;
    const side = job.problem.loss ? hidden : Math.min(rows, hidden);
    const layer = job.architecture.hidden ? rows * hidden * inputs : 0;
    return work + layer + steps * ((rows * hidden * side) / 2 + side ** 3 / 6);
  }, 0);
}
