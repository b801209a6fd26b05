import { dot, sequence } from '../../arrays.js';
import type { Block } from '../../kernels/block.js';
import { Shard } from '../../model/shard.js';
import { fitCautiously, fitTemperature, leftOut, TEMPERATURE_ROWS } from '../../model/temperature.js';
import { designMatrixOf } from '../../objectives/design-matrix.js';
import { Random } from '../../random.js';
import type { Site } from '../site.js';
import type { SolvedSystem } from '../solver.js';

/** The mean leverage is at most L/N. With more rows than this for each unit, that is near enough. */
const ROWS_PER_UNIT = 100;
const PROBES = 8;
const SAMPLE_CHUNK_ROWS = 256;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** Each node samples every `stride`th of its rows, from its place in `firsts` on. */
export interface Sampling {
  readonly stride: number;
  readonly firsts: Int32Array;
}

/** Nodes begin at different places, so the sample is even however few rows each has, and whatever their order. */
export function samplingOf(rows: number, nodes: Int32Array): Sampling {
  const stride = Math.max(1, Math.ceil(rows / TEMPERATURE_ROWS));
  return { stride, firsts: nodes.map((node) => ((node * GOLDEN_RATIO) % 1) * stride) };
}

/** A node's sampled rows: the class and the M outputs of each, and their mean ‖h‖². */
interface Sample {
  readonly labels: number[];
  readonly outputs: Float64Array;
  readonly square: number;
}

/**
 * The temperature of the model `beta`, from sums over a sample of the training rows. A wide model fits those rows
 * better than it will fit others. So each output y is replaced by what it would be had its row been left out, with the
 * mean leverage for every row as in generalised cross-validation.
 */
export function calibrate(
  site: Site,
  beta: Block,
  c: number,
  sampling: Sampling,
  system?: SolvedSystem,
): number {
  const { kernels, features, nodes, problem, sums } = site;
  const samples = new Map<number, Sample>();
  const takeSample = (local: number, probes?: Block): void => {
    const shard = site.sample(local, sampling.stride, sampling.firsts[nodes[local]]);
    if (shard.rows.length === 0) return;
    const probing = probes && { probes, random: new Random(problem.seed, 'leverage', nodes[local]) };
    samples.set(local, sampleOf(shard, beta, probing));
  };
  const fit = (leverageOf: (sample: Sample) => number): number => {
    const gaps = Array.from(
      samples,
      ([local, sample]) => [local, gapsOf(sample, leverageOf(sample))] as const,
    );
    const [parts, total] = [kernels.memory.block(nodes.length, 2), kernels.memory.block(1, 2)];
    return fitTemperature(Math.max(2, features.outputs), (partOf) => {
      for (const [local, own] of gaps) parts.rowBlock(local).load(partOf(own));
      return Array.from(sums.mean(total, parts).row(0), (mean) => mean * problem.graph.nodes);
    });
  };

  const bound = features.size / problem.rows;
  if (!system || bound <= 1 / ROWS_PER_UNIT) {
    for (let local = 0; local < nodes.length; local++) takeSample(local);
    // However few the other rows, the penalty keeps a row's leverage below C‖h‖² / (1 + C‖h‖²).
    return fitCautiously(bound, (assumed) =>
      fit(({ square }) => Math.min(assumed, 1 - 1 / (1 + c * square))),
    );
  }
  const probes = sums.add(kernels.memory.block(PROBES, features.size), takeSample);
  const totals = sums.add(kernels.memory.block(1, 2), (local, part) => {
    if (local === 0) part.set(0, 0, summedLeverage(site, system, probes));
    part.set(0, 1, samples.get(local)?.labels.length ?? 0);
  });
  return fit(() => totals.get(0, 0) / totals.get(0, 1));
}

/** Each of the `probes` gains the sum of the rows' weighted h, with random signs. */
function sampleOf(shard: Shard, beta: Block, probing?: { probes: Block; random: Random }): Sample {
  const { features, examples } = shard;
  const { memory } = features.kernels;
  const outputs = new Float64Array(shard.rows.length * beta.rows);
  const squares = new Float64Array(probing ? 0 : features.size);
  let top = 0;
  shard.forEachChunk((rows) => {
    const h = designMatrixOf(new Shard(features, examples, rows));
    const weights = shard.weightsOf(rows) ?? new Float64Array(rows.length).fill(1);
    const [y, picks] = [memory.block(beta.rows, rows.length), memory.integers(rows.length)];
    picks.set(sequence(rows.length));
    h.outputs(y, beta, picks, rows.length);
    y.transposed.store(outputs, top * beta.rows);
    top += rows.length;
    if (probing) {
      const signs = memory.block(PROBES, rows.length);
      for (const probe of signs.rowViews)
        for (let i = 0; i < rows.length; i++)
          probe[i] = (probing.random.integer(2) ? 1 : -1) * Math.sqrt(weights[i]);
      h.addRows(probing.probes, signs, picks, rows.length);
    } else h.addDiagonal(squares, weights);
  }, SAMPLE_CHUNK_ROWS);
  const labels = Array.from(shard.rows, (row) => examples.targets.values[row]);
  return { labels, outputs, square: squares.reduce((a, b) => a + b, 0) / labels.length };
}

/** Hutchinson's estimate of Σ h (I/C + P)⁻¹ hᵀ over the sample. It is 0 on a worker that does not hold the root. */
function summedLeverage({ kernels }: Site, { factor }: SolvedSystem, probes: Block): number {
  const solved = factor?.forward(kernels.memory.copy(probes.transposed)).store();
  return solved ? dot(solved, solved) / PROBES : 0;
}

function gapsOf({ labels, outputs }: Sample, leverage: number): Float64Array {
  const width = outputs.length / labels.length;
  const classes = Math.max(2, width);
  const gaps = new Float64Array(labels.length * classes);
  for (let row = 0, at = 0; row < labels.length; row++, at += classes) {
    for (let m = 0, k = classes - width; m < width; m++, k++)
      gaps[at + k] = leftOut(outputs[row * width + m], k === labels[row] ? 1 : -1, leverage);
    const own = gaps[at + labels[row]];
    for (let k = 0; k < classes; k++) gaps[at + k] -= own;
  }
  return gaps;
}
