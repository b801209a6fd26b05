import { joined, sequence } from '../arrays.js';
import { hashToUniform } from '../random.js';
import { ACTIVATIONS, KERNEL_LOSSES, LOSS_TERMS } from './backend.js';
import type { Block } from './block.js';
import { Kernels } from './kernels.js';
import type { BackendSource } from './load.js';
import { Operators } from './operators.js';
import { SparseRows } from './sparse.js';

/** This is odd, and over the widest tile, so that both whole tiles and edges are used. */
const SIZE = 37;
const OUTPUTS = 3;

/**
 * What a back end makes of some fixed numbers. Two that give different bits here round differently, as builds by
 * different compilers may. Two that give the same very likely agree on all else, though a sample cannot prove it.
 */
export function probeKernels(source: BackendSource): Float64Array {
  const kernels = new Kernels(source);
  const { memory } = kernels;
  let draws = 0;
  const random = (rows = SIZE, columns = SIZE): Block =>
    memory
      .block(rows, columns)
      .load(Array.from({ length: rows * columns }, () => hashToUniform(1, draws++, 0)));
  const changed = (block: Block, change: (block: Block) => unknown): Float64Array => {
    change(block);
    return block.store();
  };

  const links = new SparseRows(memory, SIZE, SIZE * SIZE);
  for (const row of random().rowViews) {
    links.addNonZeros(row);
    links.endRow();
  }
  const operators = new Operators(memory, SIZE, SIZE, 1, (node) => (node % 2 ? OUTPUTS : undefined));
  for (const node of sequence(SIZE)) {
    if (node % 2) operators.setLowRank(node, random(OUTPUTS), 0.3);
    else operators.setSymmetric(node, random(), 0.3);
  }
  const picks = memory.integers(SIZE);
  picks.set(sequence(SIZE));
  const [h, x] = [random(), random(OUTPUTS + 1)];
  const picked = (own: Block, y: Block) =>
    [SIZE, picks.byteOffset, OUTPUTS, own.address, own.rowStep, y.address, y.rowStep] as const;
  const { backend } = memory;

  return joined([
    changed(random(), (sum) => kernels.addProduct(sum, random(), random(), 0.3)),
    changed(random(), (out) => kernels.substituteDown(random().addToDiagonal(SIZE), out)),
    changed(random(), (out) => kernels.combine(out, 0.3, random(), 0.7, random())),
    changed(random(), (out) => kernels.mix(out, links, random())),
    changed(random(), (out) => kernels.transform(out, random(), operators, random())),
    changed(random(), (out) => kernels.round(out, operators, links, random())),
    ...ACTIVATIONS.map((kind) => changed(random(), (out) => kernels.activate(kind, out, random(1)))),
    changed(random(OUTPUTS), (y) => backend.denseOutputs(...picked(x, y), h.address, h.rowStep)),
    changed(random(OUTPUTS), (y) => backend.sparseOutputs(...picked(x, y), ...links.addresses)),
    changed(random(OUTPUTS), (sum) => backend.addDenseRows(...picked(sum, x), h.address, h.rowStep)),
    changed(random(OUTPUTS), (sum) => backend.addSparseRows(...picked(sum, x), ...links.addresses)),
    ...KERNEL_LOSSES.flatMap((_, loss) =>
      LOSS_TERMS.map((_, term) =>
        changed(random(OUTPUTS), (y) =>
          backend.lossTerms(...picked(x, y), h.address, loss, 0.3, term, 0.7),
        ).subarray(0, SIZE),
      ),
    ),
    // Node's own functions may change in the last bit from one version to the next.
    ...[Math.exp, Math.log, Math.log1p, Math.cos, Math.tanh, (value: number) => value ** 0.3].map((apply) =>
      h.store().map((value) => apply(value)),
    ),
  ]);
}
