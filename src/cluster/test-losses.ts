import { sequence } from '../arrays.js';
import { rowsByOwner } from '../data/partition.js';
import { type Examples, type InputTable, isSparse, type SparseTable, type Table } from '../data/table.js';
import { Block } from '../kernels/block.js';
import type { Memory } from '../kernels/memory.js';
import type { OutputLayer } from '../model/architecture.js';
import type { Features } from '../model/features.js';
import { chosenClass, errorUnit } from '../model/scores.js';

/** Test rows are dealt to the workers in chunks of this size. */
const TEST_CHUNK_ROWS = 256;
/** Models that share one matrix product. */
const BATCH = 120;

/**
 * Returns the summed loss of each model, for each of one worker's chunks of the test rows. `models` holds them end to
 * end, each M × L. The raw outputs of the first few go to `outputs`, an array for each.
 */
export function testLosses(
  features: Features,
  test: Examples,
  models: Float64Array,
  outputs: readonly Float64Array[] = [],
  { worker, workers } = { worker: 0, workers: 1 },
): Float64Array[] {
  const { kernels, size, outputs: width, architecture } = features;
  const { memory } = kernels;
  const count = models.length / (width * size);
  const all = sequence(test.inputs.rows);
  const chunks: Float64Array[] = [];
  for (let top = worker * TEST_CHUNK_ROWS; top < all.length; top += workers * TEST_CHUNK_ROWS) {
    const rows = all.subarray(top, top + TEST_CHUNK_ROWS);
    const losses = new Float64Array(count);
    memory.scoped(() => {
      const outputsOf = outputsFor(features, test.inputs, rows);
      for (let first = 0; first < count; first += BATCH) {
        memory.scoped(() => {
          const batch = Math.min(BATCH, count - first);
          const y = outputsOf(models.subarray(first * width * size, (first + batch) * width * size));
          losses.set(lossesOf(memory, architecture.output, test.targets, top, y), first);
          for (let model = first; model < Math.min(first + batch, outputs.length); model++)
            y.window(0, (model - first) * width, rows.length, width).store(outputs[model], top * width);
        });
      }
    });
    chunks.push(losses);
  }
  return chunks;
}

/** Rows that are each for the model, M × L, of the node that owns it. */
export interface OwnedRows {
  readonly inputs: InputTable;
  readonly owner: Int32Array;
  readonly models: ReadonlyMap<number, Float64Array>;
}

/** Writes the raw outputs of one worker's chunks of the rows. A row whose owner has no model is passed over. */
export function predictByOwner(
  features: Features,
  { inputs, owner, models }: OwnedRows,
  outputs: Float64Array,
  { worker, workers }: { worker: number; workers: number },
): void {
  const width = features.outputs;
  let turn = 0;
  for (const [node, all] of rowsByOwner(owner)) {
    const model = models.get(node);
    for (let top = 0; model && top < all.length; top += TEST_CHUNK_ROWS) {
      if (turn++ % workers !== worker) continue;
      const rows = all.subarray(top, top + TEST_CHUNK_ROWS);
      features.kernels.memory.scoped(() => {
        const y = outputsFor(features, inputs, rows)(model);
        for (const [i, row] of rows.entries()) y.window(i, 0, 1, width).store(outputs, row * width);
      });
    }
  }
}

/** Gives the rows' outputs, newly allocated, with a column for each of the vectors of L weights that lie end to end. */
type OutputsOf = (weights: Float64Array) => Block;

function outputsFor(features: Features, inputs: InputTable, rows: Int32Array): OutputsOf {
  return isSparse(inputs) ? sparseOutputs(features, inputs, rows) : denseOutputs(features, inputs, rows);
}

function denseOutputs(features: Features, inputs: Table, rows: Int32Array): OutputsOf {
  const { kernels, size } = features;
  const h = features.of(inputs, rows);
  return (weights) => {
    const own = kernels.memory.floats(weights.length);
    own.set(weights);
    return kernels.product(
      h,
      new Block(kernels.memory, own.byteOffset / 8, size, weights.length / size, 1, size),
    );
  };
}

/** The weights are read where they lie, since few of them meet a non-zero. */
function sparseOutputs(
  { kernels, size }: Features,
  { offsets, indices, values, columns }: SparseTable,
  rows: Int32Array,
): OutputsOf {
  return (weights) => {
    const y = kernels.memory.block(rows.length, weights.length / size);
    for (let vector = 0, start = 0; vector < y.columns; vector++, start += size) {
      const intercept = size > columns ? weights[start + columns] : 0;
      for (let i = 0; i < rows.length; i++) {
        let sum = 0;
        for (let k = offsets[rows[i]], end = offsets[rows[i] + 1]; k < end; k++)
          sum += values[k] * weights[start + indices[k]];
        y.set(i, vector, sum + intercept);
      }
    }
    return y;
  };
}

/**
 * Each model's wrong answers, or its squared error in `errorUnit`, newly allocated. `y` has the models' outputs side by
 * side, for the rows from `top` on.
 */
function lossesOf(
  memory: Memory,
  output: OutputLayer,
  { values }: Table,
  top: number,
  y: Block,
): Float64Array {
  const { classes, shift, scale } = output;
  const width = scale.length;
  const models = y.columns / width;
  const losses = memory.block(1, models);
  const { measures, numbers } = memory;
  const unit = errorUnit(output);
  for (let row = top, at = y.start; row < top + y.rows; row++, at += y.rowStep) {
    if (!classes) {
      for (let m = 0; m < width; m++) {
        const target = values[row * width + m];
        measures.addSquaredErrors(
          models,
          8 * (at + m),
          width,
          scale[m],
          shift[m],
          target,
          unit,
          losses.address,
        );
      }
    } else if (width === 1) measures.addSignMistakes(models, 8 * at, values[row], losses.address);
    else {
      for (let model = 0, own = at; model < models; model++, own += width) {
        const isWrong = Number.isNaN(numbers[own]) || chosenClass(numbers, own, width) !== values[row];
        numbers[losses.start + model] += Number(isWrong);
      }
    }
  }
  return losses.row(0);
}
