import type { Table } from '../../data/table.js';
import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import { widthOf } from '../../model/architecture.js';
import { Projection } from '../../model/projection.js';
import { CHUNK_ROWS } from '../../model/shard.js';
import { squaredErrorOf } from '../../objectives/held-squares.js';
import { Random } from '../../random.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';

/** One-hot columns make the covariance singular. This share, added to its diagonal, lets it factor. */
const JITTER = 1e-9;

type ColumnsOf = (local: number, rows: Int32Array) => Block;

/**
 * Ĝ, a stand-in for the mean node's Hessian that all nodes can build from column summaries alone:
 *
 *     Ĝ = I/(VC) + FᵀF · N/(V n)
 *
 * F is the hidden layer's output on n Gaussian rows with the data's mean and covariance. N counts each row by its
 * weight. Returns the upper triangle, newly allocated.
 */
export function surrogateHessian(site: Site): Block {
  const { kernels, features, problem } = site;
  const { memory } = kernels;
  const hessian = memory.block(features.size, features.size);
  if (!features.architecture.hidden) return meanHessian(site, hessian);
  // The units' weighted sums are summarised instead where they are fewer than the inputs, or come from images.
  const inputs = features.architecture.input.scale.length;
  const { firstStage } = features;
  const projection = firstStage instanceof Projection && inputs <= features.size ? firstStage : undefined;
  const columnsOf: ColumnsOf = (local, rows) => {
    const table = site.shard(local).examples.inputs as Table;
    return projection ? projection.inputs(table, rows) : features.weightedSums(table, rows);
  };

  memory.scoped(() => {
    const mean = columnMeans(site, projection ? inputs : features.size, columnsOf);
    const spread = covarianceFactor(site, mean, columnsOf);
    const reach = projection && clippingRanges(site, mean, columnsOf);
    const random = new Random(problem.seed, 'surrogate rows');
    const draws = Math.max(2000, 4 * features.size);
    const share = totalWeight(site) / (problem.graph.nodes * draws);
    for (let top = 0; top < draws; top += CHUNK_ROWS) {
      memory.scoped(() => {
        const x = kernels.product(
          normals(site, Math.min(CHUNK_ROWS, draws - top), mean.length, random),
          spread,
        );
        forEachEntry(x, (deviation, column) => {
          const limit = reach?.[column] ?? Infinity;
          return mean[column] + Math.max(-limit, Math.min(limit, deviation));
        });
        const f = features.activate(projection?.weighInputs(x) ?? x);
        kernels.addGram(hessian, f, share);
      });
    }
  });
  return hessian.addToDiagonal(localRidge(problem));
}

/** With no hidden layer, the columns' means and covariance are P itself, and so nothing need be drawn. */
function meanHessian(site: Site, hessian: Block): Block {
  const { kernels, problem } = site;
  site.sums.add(hessian, (local, part) =>
    kernels.memory.scoped(() => squaredErrorOf(site.shard(local)).addCurvatureBound(part)),
  );
  return kernels.combine(hessian, 1 / problem.graph.nodes, hessian).addToDiagonal(localRidge(problem));
}

function totalWeight(site: Site): number {
  if (!site.features.architecture.classWeights) return site.problem.rows;
  const total = site.sums.add(site.kernels.memory.block(1, 1), (local, part) => {
    const shard = site.shard(local);
    part.set(0, 0, shard.weightsOf(shard.rows)?.reduce((sum, weight) => sum + weight, 0) ?? 0);
  });
  return total.get(0, 0);
}

function columnMeans(site: Site, width: number, columnsOf: ColumnsOf): Float64Array {
  const total = site.sums.add(site.kernels.memory.block(1, width), (local, part) => {
    const sums = part.row(0);
    site.shard(local).forEachChunk((rows) => {
      forEachEntry(columnsOf(local, rows), (value, column) => (sums[column] += value));
    });
  });
  return total.row(0).map((sum) => sum / (site.problem.rows || 1));
}

/** U with UᵀU the columns' covariance. */
function covarianceFactor(site: Site, mean: Float64Array, columnsOf: ColumnsOf): Block {
  const { kernels, problem } = site;
  const covariance = site.sums.add(kernels.memory.block(mean.length, mean.length), (local, part) => {
    site.shard(local).forEachChunk((rows) => {
      const centred = forEachEntry(columnsOf(local, rows), (value, column) => value - mean[column]);
      kernels.addGram(part, centred, 1 / problem.rows);
    });
  });
  for (let i = 0; i < mean.length; i++) covariance.set(i, i, covariance.get(i, i) * (1 + JITTER) + 1e-200);
  return new Cholesky(kernels, covariance).triangle();
}

/** Each numeric column's largest deviation from its mean. One-hot columns are not clipped. */
function clippingRanges(site: Site, mean: Float64Array, columnsOf: ColumnsOf): Float64Array {
  const findLargest = (local: number, part: Block): void => {
    const largest = part.row(0);
    site.shard(local).forEachChunk((rows) => {
      forEachEntry(columnsOf(local, rows), (value, column) => {
        largest[column] = Math.max(largest[column], Math.abs(value - mean[column]));
        return value;
      });
    });
  };
  const reach = site.sums.largest(site.kernels.memory.block(1, mean.length), findLargest).row(0);
  let input = 0;
  for (const column of site.features.architecture.input.columns) {
    const width = widthOf(column);
    if (column.kind === 'category') reach.fill(Infinity, input, input + width);
    input += width;
  }
  return reach;
}

function normals(site: Site, rows: number, columns: number, random: Random): Block {
  return forEachEntry(site.kernels.memory.block(rows, columns), () => random.normal());
}

/** Replaces each entry with what `change` returns. */
function forEachEntry(block: Block, change: (value: number, column: number) => number): Block {
  const { numbers } = block.memory;
  for (let row = 0; row < block.rows; row++) {
    const start = block.indexOf(row, 0);
    for (let column = 0; column < block.columns; column++) {
      numbers[start + column] = change(numbers[start + column], column);
    }
  }
  return block;
}
