import { createRequire } from 'node:module';
import { InputError } from '../errors.js';
import { coppiceVersion } from '../machine.js';
import type { Layers } from '../model/architecture.js';
import { byteSize } from '../text.js';
import type { GraphBuilder } from './graph.js';

/** Protocol Buffers allows a message 2 GiB. The rest is room for names and operators. */
const MOST_WEIGHT_BYTES = 2e9;

/** The bytes of an .onnx file. Its metadata names the categories, and the columns of the outputs. */
export function onnxBytes(graph: GraphBuilder, { input, output }: Layers, source: string): Uint8Array {
  const bytes = graph.constants.reduce((sum, { values }) => sum + 8 * values.length, 0);
  if (bytes > MOST_WEIGHT_BYTES) {
    throw new InputError(
      `Cannot export ${source}: its weights take ${byteSize(bytes)}, and an ONNX file holds ${byteSize(MOST_WEIGHT_BYTES)}. ` +
        'Train with fewer --hidden units or fewer inputs.',
    );
  }
  const { encodeModel }: typeof import('./encode.js') = createRequire(import.meta.url)('#onnx');
  const categories = input.columns.flatMap((column) =>
    column.kind === 'category' ? [[column.name, column.categories]] : [],
  );
  return encodeModel(graph, coppiceVersion(), {
    categories: JSON.stringify(Object.fromEntries(categories)),
    targets: JSON.stringify(output.targets),
    classes: JSON.stringify(output.classes ?? null),
  });
}
