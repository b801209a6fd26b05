import { type Tensor, writeSafetensors } from '../files/safetensors.js';
import type { Architecture } from './architecture.js';

const FORMAT = 'coppice-model';
const FORMAT_VERSION = 1;

export function writeModelFile(path: string, architecture: Architecture, beta: Float64Array): Promise<void> {
  const { input, hidden, output } = architecture;
  const vector = (values: Float64Array): Tensor => ({ shape: [values.length], values });
  const units = hidden.bias.length;
  return writeSafetensors(
    path,
    {
      'input.shift': vector(input.shift),
      'input.scale': vector(input.scale),
      'hidden.weight': { shape: [units, hidden.weight.length / units], values: hidden.weight },
      'hidden.bias': vector(hidden.bias),
      'output.weight': { shape: [units, output.scale.length], values: beta },
      'output.shift': vector(output.shift),
      'output.scale': vector(output.scale),
    },
    {
      format: FORMAT,
      format_version: String(FORMAT_VERSION),
      activation: hidden.activation,
      columns: JSON.stringify(input.columns),
      targets: JSON.stringify(output.targets),
      classes: JSON.stringify(output.classes ?? null),
    },
  );
}
