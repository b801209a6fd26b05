// Blocks that hold a β-shaped matrix for each of a worker's nodes, one to a row.

import { roundUp } from '../../arrays.js';
import { PADDING } from '../../kernels/backend.js';
import type { Block } from '../../kernels/block.js';
import type { MessagePlan, Site } from '../site.js';

/** The plan of a solver whose message is one β-shaped matrix, to all neighbours, every round. */
export function weightMessages({ features: { size, outputs } }: Site): MessagePlan {
  const rowStep = roundUp(size, PADDING);
  const parts = [{ start: 0, rows: outputs, columns: size, rowStep }];
  return { per: 'node', size: outputs * size, width: outputs * rowStep, parts };
}

/** A zeroed row for each local node. */
export function weightRows(site: Site): Block {
  return site.kernels.memory.block(site.nodes.length, weightMessages(site).width);
}

/** A row for each local node, with its weights from before a change, or else 0. */
export function startingWeights(site: Site): Block {
  return site.earlier ? weightRows(site).copyFrom(site.earlier.betas) : weightRows(site);
}

/** One node's row, as an M × L matrix. */
export function weightsIn({ features }: Site, rows: Block, local: number): Block {
  return rows.rowAsMatrix(local, features.outputs, features.size);
}

/** Every local node's M vectors, one to a row. */
export function vectorsIn({ features, nodes }: Site, rows: Block): Block {
  return rows.reshaped(nodes.length * features.outputs, features.size, rows.rowStep / features.outputs);
}
