import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { temperatureOf, whyNoProbabilities } from '../model/probabilities.js';
import type { Port } from '../onnx/graph.js';
import { modelGraph } from '../onnx/model-graph.js';
import { onnxBytes } from '../onnx/onnx-file.js';
import { parseOptions, text } from '../options/kinds.js';
import { loadModel } from '../prediction/model.js';
import { byteSize, listed, quoted } from '../text.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { OutputFile } from './output-file.js';

const EXPORT_OPTIONS = { onnx: text('The ONNX file to write', 'a file') };
const SHAPE = { ...EXPORT_OPTIONS, run: text('', 'a path') };

export const exportCommand: Command = {
  name: 'export',
  describe: 'Write a model, with its preprocessing, as ONNX',
  positionals: { '<run>': 'A run folder, or a model.safetensors' },
  flags: { 'In and out': EXPORT_OPTIONS },
  examples: [['run --onnx homes.onnx', 'Export the model in the folder run']],
  async execute(flags) {
    const { run = '', onnx } = parseOptions(z.object(SHAPE), pick(flags, SHAPE));
    if (!onnx) throw new InputError('Name the file to write, as in --onnx model.onnx.');
    const file = new OutputFile(onnx, '--onnx', [run]);
    const { architecture, beta } = await loadModel(run);
    const { input, output } = architecture;
    const graph = modelGraph(architecture, beta);
    const bytes = onnxBytes(graph, architecture, run);
    await file.write(bytes);

    const lines = [
      `Wrote ${onnx} (${byteSize(bytes.length)}).`,
      ...portLines('Inputs', graph.inputs),
      ...portLines('Outputs', graph.outputs),
    ];
    if (graph.inputs.some(({ type }) => type === 'string'))
      lines.push(
        "Not exported: other spellings of a category. Write each as the file's `categories` metadata does.",
      );
    if (input.key)
      lines.push(`Not exported: the matching of rows by ${quoted(input.key)}. Join the files first.`);
    if (output.classes && !temperatureOf(output))
      lines.push(`Not exported: probabilities. ${whyNoProbabilities(architecture)}`);
    process.stdout.write(`${lines.join('\n')}\n`);
  },
};

/** A line for each type and shape. */
function portLines(heading: string, ports: readonly Port[]): string[] {
  const kindOf = ({ type, width }: Port): string =>
    `${type} [rows${width === undefined ? '' : `, ${width}`}]`;
  return [...new Set(ports.map(kindOf))].map((kind, line) => {
    const names = ports.filter((port) => kindOf(port) === kind).map(({ name }) => name);
    return `${(line === 0 ? heading : '').padEnd(9)}${listed(names, 8)}: ${kind}`;
  });
}
