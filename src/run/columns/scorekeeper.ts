import { norm, relative } from '../../arrays.js';
import type { SharedReadings } from '../../cluster/column-worker.js';
import { type LabelledRows, marginsOf } from '../../data/labelled-rows.js';
import type { Chunk, Feed } from '../../inputs/columns/feed.js';
import type { Block } from '../../kernels/block.js';
import { wasmModule } from '../../kernels/load.js';
import { Memory } from '../../kernels/memory.js';
import { TEMPERATURE_ROWS, temperatureOfMargins } from '../../model/temperature.js';
import { lossAt } from '../../objectives/margin-losses.js';
import type { Observation } from '../../results/result.js';
import type { ScoreSnapshot } from '../../results/snapshot.js';
import { Agents, type Rule } from '../../solvers/dfog/agents.js';
import { bestFixedCosts } from '../../solvers/dfog/hindsight.js';
import { endOfSlice, sumTerms } from '../../solvers/dfog/own-rows.js';

/** The losses and mistakes of predictions, each made before its row was learnt. */
export class Tally {
  rows = 0;
  loss = 0;
  mistakes = 0;

  add({ loss }: Rule, margins: Float64Array, labels: Float64Array): void {
    for (let row = 0; row < margins.length; row++) {
      this.loss += lossAt(loss, margins[row] * labels[row]);
      this.mistakes += Number(margins[row] > 0 !== labels[row] > 0);
    }
    this.rows += margins.length;
  }
}

/** Centralised SGD on the same rows, kept in step with the agents. */
class Reference {
  readonly tally = new Tally();
  readonly #rule: Rule;
  readonly #learner: Agents;
  readonly #z: Block;
  #round = 0;

  constructor(rule: Rule) {
    this.#rule = rule;
    const module = wasmModule();
    const memory = new Memory({ name: 'wasm', module });
    this.#learner = new Agents(memory, memory.openAgentKernels(module), rule, 1, Int32Array.of(0));
    this.#z = memory.block(1, rule.batch);
  }

  adopt({ owners }: Chunk): void {
    this.#learner.adopt(new Int32Array(owners.length));
  }

  follow(rows: LabelledRows, first: number, limit: number): void {
    const { batch } = this.#rule;
    for (let top = first, end = first; top < limit; top = end) {
      end = endOfSlice(rows, top, limit, batch);
      this.#learner.load(rows, top, end);
      for (let row = 0; row < end - top; row += batch) {
        this.#learner.estimate(row, this.#z);
        this.#learner.learn(row, ++this.#round, this.#z);
      }
      const margins = new Float64Array(end - top);
      // Its one agent holds every entry.
      sumTerms(rows, top, end, this.#learner.rows.terms, rows.offsets[top], margins);
      this.tally.add(this.#rule, margins, rows.labels.subarray(top));
    }
  }

  save(inputs: number): ScoreSnapshot['reference'] {
    return { tally: { ...this.tally }, weights: this.#learner.save(new Float64Array(2 * inputs)) };
  }

  restore({ tally, weights }: NonNullable<ScoreSnapshot['reference']>, round: number): void {
    Object.assign(this.tally, tally);
    this.#learner.restore(weights);
    this.#round = round;
  }

  weights(inputs: number): Float64Array {
    const weights = new Float64Array(inputs);
    this.#learner.reportWeights(weights);
    return weights;
  }
}

/** Watches a DFOG run from outside. Nothing here feeds back into learning. */
export class Scorekeeper {
  readonly tally = new Tally();
  readonly reference?: Reference;
  readonly history: Observation[] = [];
  readonly #rule: Rule;
  readonly #feed: Feed;
  /** A ring of the latest rows' margins, each times its label. Log-odds need none. */
  readonly #recent?: Float64Array;

  constructor(rule: Rule, feed: Feed, withReference: boolean) {
    this.#rule = rule;
    this.#feed = feed;
    this.#recent = rule.loss === 'logistic' ? undefined : new Float64Array(TEMPERATURE_ROWS);
    this.reference = withReference ? new Reference(rule) : undefined;
  }

  score(margins: Float64Array, labels: Float64Array): void {
    const recent = this.#recent;
    for (let row = 0; recent && row < margins.length; row++)
      recent[(this.tally.rows + row) % recent.length] = margins[row] * labels[row];
    this.tally.add(this.#rule, margins, labels);
  }

  /** Each of these margins was found before its row was learnt, so none is too good to be true. */
  temperature(): number | undefined {
    const recent = this.#recent?.subarray(0, this.tally.rows);
    return recent && temperatureOfMargins(recent);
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

  /** `regret` is for now the summed cost, from which `findRegret` takes the best fixed weights'. */
  observe(
    round: number,
    { estimates, penalties }: Pick<SharedReadings, 'estimates' | 'penalties'>,
    withCost: boolean,
    weights?: Float64Array,
    testMargins?: Float64Array,
  ): void {
    const { rows, loss, mistakes } = this.tally;
    const central = weights && this.reference?.weights(weights.length);
    const test = this.#feed.whole?.test;
    if (this.history.at(-1)?.round === round) this.history.pop();
    this.history.push({
      round,
      rows,
      disagreement: deviationsOf(estimates, this.#rule.batch).reduce((a, b) => Math.max(a, b)),
      distance: central && relative(norm(weights, central), norm(central)),
      test: test && weights && { accuracy: accuracyOn(test, testMargins ?? marginsOf(test, weights)) },
      loss: loss / (rows || 1),
      error: mistakes / (rows || 1),
      referenceLoss: this.reference && this.reference.tally.loss / (rows || 1),
      regret: withCost ? penalties.reduce((sum, penalty) => sum + penalty, loss) : undefined,
    });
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
}

function accuracyOn(test: LabelledRows, margins: Float64Array): number {
  const right = margins.reduce((sum, margin, row) => sum + Number(margin > 0 === test.labels[row] > 0), 0);
  return right / test.rows;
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
