import { norm, relative } from '../../arrays.js';
import type { SharedReadings } from '../../cluster/dfog-worker.js';
import { type LabelledRows, marginsOf } from '../../data/labelled-rows.js';
import type { Feed, LoadedColumns } from '../../inputs/columns/feed.js';
import type { Scores } from '../../model/scores.js';
import { fitCautiously, TEMPERATURE_ROWS, temperatureOfMargins } from '../../model/temperature.js';
import type { PreparedColumns } from '../../plan/column-job.js';
import type { Collective } from '../../preprocessing/collective.js';
import type { Observation, OnlineScores } from '../../results/result.js';
import type { ScoreSnapshot } from '../../results/snapshot.js';
import { columnSolver } from '../../solvers/catalogue.js';
import { isBatch } from '../../solvers/columns/definition.js';
import type { Rule } from '../../solvers/dfog/agents.js';
import { bestFixedCosts } from '../../solvers/dfog/hindsight.js';
import { CostMeter } from './cost-meter.js';
import { Reference } from './reference.js';
import { Tally } from './tally.js';

/** Watches a run on split columns from outside. Nothing here feeds back into the weights. */
export class Scorekeeper {
  readonly tally = new Tally();
  readonly reference?: Reference;
  readonly history: Observation[] = [];
  /** For rows that are known whole. */
  readonly meter?: CostMeter;
  /** Whether the cost is measured at the end, and at the checks. That takes about as long as DFOG's whole pass. */
  readonly endsWithCost: boolean;
  readonly tracksCost: boolean;
  /** Whether the reference is w*, and not SGD. */
  readonly #isHeldToOptimum: boolean;
  readonly #hasCostGap: boolean;
  /** For a batch solver. */
  readonly #rowsPerRound?: number;
  readonly #rule: Rule;
  readonly #feed: Feed;
  /** A ring of the latest rows' margins, each times its label. Log-odds need none. */
  readonly #recent?: Float64Array;

  constructor({ plan, job }: PreparedColumns, hosts?: Collective) {
    const { feed, settings, isRaced = false } = plan;
    const { rule } = job;
    const keepsRows = isBatch(columnSolver(settings.solver));
    this.#rule = rule;
    this.#feed = feed;
    this.#recent = this.#needsTemperature && !keepsRows ? new Float64Array(TEMPERATURE_ROWS) : undefined;
    this.#rowsPerRound = keepsRows ? job.rowsPerRound : undefined;
    this.meter = feed.whole && new CostMeter(feed.whole, rule, hosts);
    this.tracksCost = this.meter !== undefined && (keepsRows || isRaced || settings.regret);
    this.endsWithCost = this.tracksCost || (this.meter !== undefined && settings.reference);
    this.#isHeldToOptimum = settings.reference && this.tracksCost && (keepsRows || isRaced);
    this.#hasCostGap = this.#isHeldToOptimum || settings.regret;
    this.reference = settings.reference && !this.#isHeldToOptimum ? new Reference(rule) : undefined;
  }

  /** A row counts each time that it is learnt from. */
  rowsLearnt(round: number): number {
    return this.#rowsPerRound ? round * this.#rowsPerRound : this.tally.rows;
  }

  /** Those of the reference, if there is one. */
  centralWeights(inputs: number): Float64Array | undefined {
    return this.#isHeldToOptimum ? this.meter?.optimum.weights : this.reference?.weights(inputs);
  }

  score(margins: Float64Array, labels: Float64Array): void {
    const recent = this.#recent;
    for (let row = 0; recent && row < margins.length; row++)
      recent[(this.tally.rows + row) % recent.length] = margins[row] * labels[row];
    this.tally.add(this.#rule, margins, labels);
  }

  /** DFOG's margins were found before their rows were learnt, so none is too good to be true. A batch solver has only its fit. */
  temperature(): number | undefined {
    if (!this.#needsTemperature) return undefined;
    if (this.#recent) return temperatureOfMargins(this.#recent.subarray(0, this.tally.rows));
    const { rows, columns } = (this.#feed.whole as LoadedColumns).rows;
    const margins = this.meter?.sampleOfMargins(TEMPERATURE_ROWS);
    return margins && fitCautiously(columns / rows, (leverage) => temperatureOfMargins(margins, leverage));
  }

  get #needsTemperature(): boolean {
    return this.#rule.loss !== 'logistic' && this.#feed.targetScale === undefined;
  }

  save(inputs: number): ScoreSnapshot {
    const { tally, history, reference } = this;
    return { tally: { ...tally }, history, recent: this.#recent, reference: reference?.save(inputs) };
  }

  restore({ tally, history, recent, reference }: ScoreSnapshot, round: number): void {
    this.#recent?.set(recent ?? []);
    Object.assign(this.tally, tally);
    this.history.push(...history);
    if (reference) this.reference?.restore(reference, round);
  }

  observe(
    round: number,
    { estimates, penalties }: Pick<SharedReadings, 'estimates' | 'penalties'>,
    withCost: boolean,
    weights?: Float64Array,
    testMargins?: Float64Array,
  ): void {
    const central = weights && this.centralWeights(weights.length);
    const test = this.#feed.whole?.test;
    if (this.history.at(-1)?.round === round) this.history.pop();
    this.history.push({
      round,
      disagreement: deviationsOf(estimates, this.#rule.batch).reduce((a, b) => Math.max(a, b)),
      distance: central && relative(norm(weights, central), norm(central)),
      test: test && weights && this.#scoresOn(test, testMargins ?? marginsOf(test, weights)),
      ...(!this.#rowsPerRound && {
        ...this.running(),
        // For now it is the summed cost, from which `findRegret` takes the best fixed weights'.
        regret: withCost ? penalties.reduce((sum, penalty) => sum + penalty, this.tally.loss) : undefined,
      }),
    });
  }

  /** Adds the cost of these weights to the last observation. */
  async measureCost(weights: Float64Array): Promise<void> {
    const last = this.history[this.history.length - 1];
    const optimality = await this.meter?.measure(weights, this.#hasCostGap);
    const gradientEvaluations = this.rowsLearnt(last.round);
    this.history[this.history.length - 1] = { ...last, ...optimality, gradientEvaluations };
  }

  /** Of the predictions so far. */
  running(): OnlineScores {
    const { rows, loss, mistakes } = this.tally;
    const { targetScale } = this.#feed;
    const count = rows || 1;
    return {
      rows,
      loss: loss / count,
      ...(targetScale ? { rmse: targetScale * Math.sqrt((2 * loss) / count) } : { error: mistakes / count }),
      referenceLoss: this.reference && this.reference.tally.loss / count,
    };
  }

  /**
   * The history, with regret against the weights that are best over all the rows that were learnt. Where the
   * penalties were not summed, it is in the loss alone.
   */
  findRegret(rows: LabelledRows): Observation[] {
    const { losses, held } = bestFixedCosts({ ...rows, rows: this.tally.rows }, this.#rule);
    for (let row = 1; row < losses.length; row++) losses[row] += losses[row - 1];
    return this.history.map((seen) => {
      const { rows: learnt = 0, loss = 0, regret: cost } = seen;
      const own = cost === undefined ? learnt * loss : cost - learnt * held;
      return { ...seen, regret: own - (losses[learnt - 1] ?? 0) };
    });
  }

  #scoresOn({ rows, labels }: LabelledRows, margins: Float64Array): Scores {
    const { targetScale } = this.#feed;
    if (targetScale) return { rmse: (targetScale * norm(margins, labels)) / Math.sqrt(rows) };
    const right = margins.reduce((sum, margin, row) => sum + Number(margin > 0 === labels[row] > 0), 0);
    return { accuracy: right / rows };
  }
}

/** Each agent's ‖zₖ − z̄‖ / ‖z̄‖. */
export function deviationsOf(estimates: Float64Array, batch: number): Float64Array {
  const mean = new Float64Array(batch);
  const agents = estimates.length / batch;
  for (let start = 0; start < estimates.length; start += batch)
    for (let row = 0; row < batch; row++) mean[row] += estimates[start + row] / agents;
  const length = norm(mean);
  return new Float64Array(agents).map((_, agent) =>
    relative(norm(mean, estimates.subarray(agent * batch, (agent + 1) * batch)), length),
  );
}

/** Each agent's ‖wₖ − wₖ′‖ / ‖wₖ′‖, over its own inputs. */
export function distancesOf(
  weights: Float64Array,
  central: Float64Array,
  owner: Int32Array,
  agents: number,
): Float64Array {
  const [gaps, lengths] = [new Float64Array(agents), new Float64Array(agents)];
  for (const [input, agent] of owner.entries()) {
    gaps[agent] += (weights[input] - central[input]) ** 2;
    lengths[agent] += central[input] ** 2;
  }
  return gaps.map((gap, agent) => Math.sqrt(relative(gap, lengths[agent])));
}
