// nodes.safetensors: `beta` [V, L, M] has each node's last weights, and `owner` the node of each row or input.

import * as z from 'zod/mini';
import { checkFormat, type Format, formatMetadata } from '../files/format.js';
import { readSafetensors, writeSafetensors } from '../files/safetensors.js';
import { checked } from './schema.js';

export const NODES_FILE = 'nodes.safetensors';
const FORMAT: Format = { name: 'coppice-nodes', version: 1 };

export interface NodeWeights {
  /** For each node, L × M, row by row. Agents may hold different numbers of inputs, and are saved padded with 0. */
  readonly betas: readonly Float64Array[];
  readonly outputs: number;
  readonly owner: Int32Array;
}

function nodesSchema() {
  const size = z.int();
  return z.object({
    beta: z.object({ shape: z.tuple([size, size, size]), values: z.instanceof(Float64Array) }),
    owner: z.object({
      shape: z.tuple([size]),
      values: z.custom<Int32Array>((own) => own instanceof Int32Array),
    }),
  });
}

type SavedNodes = z.output<ReturnType<typeof nodesSchema>>;

function toSaved({ betas, outputs, owner }: NodeWeights): SavedNodes {
  const length = betas.reduce((most, beta) => Math.max(most, beta.length), 0);
  const values = new Float64Array(betas.length * length);
  for (const [node, beta] of betas.entries()) values.set(beta, node * length);
  return {
    beta: { shape: [betas.length, length / outputs, outputs], values },
    owner: { shape: [owner.length], values: owner },
  };
}

function fromSaved({ beta, owner }: SavedNodes): NodeWeights {
  const [nodes, units, outputs] = beta.shape;
  const length = units * outputs;
  const betas = Array.from({ length: nodes }, (_, node) =>
    beta.values.subarray(node * length, (node + 1) * length),
  );
  return { betas, outputs, owner: owner.values };
}

export function writeNodes(path: string, weights: NodeWeights): Promise<void> {
  return writeSafetensors(path, toSaved(weights), formatMetadata(FORMAT));
}

export async function readNodes(path: string): Promise<NodeWeights> {
  const { tensors, metadata } = await readSafetensors(path);
  checkFormat(path, FORMAT, metadata);
  return fromSaved(checked(path, nodesSchema(), tensors));
}
