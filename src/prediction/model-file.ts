import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { type Contents, readSafetensors, type Tensor, writeSafetensors } from '../files/safetensors.js';
import { ACTIVATIONS, type Activation } from '../kernels/backend.js';
import { inputCount, LABEL_TYPES, type Layers, unscaledOutput } from '../model/architecture.js';
import { convolutionShape, FILTER_SIDE } from '../model/convolution-shape.js';
import { whyNoImage } from '../model/deskew.js';

export const MODEL_FILE = 'model.safetensors';
const FORMAT = 'coppice-model';
const FORMAT_VERSION = 2;
/** The activation of a model with no hidden layer. */
const LINEAR = 'none';

const names = z.readonly(z.array(z.string()));

export function inputColumnSchema() {
  return z.union([
    z.object({
      name: z.string(),
      kind: z.literal('number'),
      fill: z.number(),
      range: z.optional(z.readonly(z.tuple([z.number(), z.number()]))),
    }),
    z.object({ name: z.string(), kind: z.literal('category'), categories: names }),
  ]);
}

export function spanSchema() {
  return z.object({ first: z.int().check(z.nonnegative()), count: z.int().check(z.nonnegative()) });
}

export function dialectSchema() {
  const decimal = z.enum(['point', 'comma']);
  return z.partial(z.object({ missing: names, separator: z.string(), decimal, header: z.boolean(), names }));
}

function weightShape(activation: Activation, units: number, inputs: number): number[] {
  return activation === 'conv'
    ? [convolutionShape(inputs, units).filters, FILTER_SIDE, FILTER_SIDE]
    : [units, inputs];
}

/** A model as the tensors and metadata of a file. */
function packModel(
  { input, hidden, intercept, unitRows, whitening, output }: Layers,
  beta: Float64Array,
): Contents {
  const vector = (values: Float64Array): Tensor => ({ shape: [values.length], values });
  const [inputs, outputs] = [input.scale.length, output.scale.length];
  // Field by field, so that renaming one in the code cannot change the file.
  const columns = input.columns.map(
    (column): z.output<ReturnType<typeof inputColumnSchema>> =>
      column.kind === 'number'
        ? { name: column.name, kind: column.kind, fill: column.fill, range: column.range }
        : { name: column.name, kind: column.kind, categories: column.categories },
  );
  const spans = input.spans?.map(({ first, count }) => ({ first, count }));
  const { missing, separator, decimal, header, names } = input.dialect ?? {};
  return {
    tensors: {
      'input.shift': vector(input.shift),
      'input.scale': vector(input.scale),
      ...(hidden && {
        'hidden.weight': {
          shape: weightShape(hidden.activation, hidden.bias.length, inputs),
          values: hidden.weight,
        },
        'hidden.bias': vector(hidden.bias),
      }),
      ...(whitening && {
        'whitening.mean': vector(whitening.mean),
        'whitening.matrix': {
          shape: [whitening.mean.length, whitening.mean.length],
          values: whitening.matrix,
        },
      }),
      'output.weight': { shape: [beta.length / outputs, outputs], values: beta },
      'output.shift': vector(output.shift),
      'output.scale': vector(output.scale),
    },
    metadata: {
      format: FORMAT,
      format_version: String(FORMAT_VERSION),
      activation: hidden?.activation ?? LINEAR,
      columns: JSON.stringify(columns),
      ...(spans?.length && { spans: JSON.stringify(spans) }),
      ...(input.key && { key: input.key }),
      ...(input.dialect && { dialect: JSON.stringify({ missing, separator, decimal, header, names }) }),
      ...(input.deskew && { deskew: 'true' }),
      ...(intercept && { intercept: 'true' }),
      ...(unitRows && { unit_rows: 'true' }),
      targets: JSON.stringify(output.targets),
      classes: JSON.stringify(output.classes ?? null),
      label_type: output.labelType ?? 'string',
      ...(output.loss && { loss: output.loss }),
      ...(output.temperature && { temperature: String(output.temperature) }),
    },
  };
}

export function writeModelFile(path: string, layers: Layers, beta: Float64Array): Promise<void> {
  const { tensors, metadata } = packModel(layers, beta);
  return writeSafetensors(path, tensors, metadata);
}

export async function readModelFile(given: string): Promise<{ architecture: Layers; beta: Float64Array }> {
  const path = statSync(given, { throwIfNoEntry: false })?.isDirectory() ? join(given, MODEL_FILE) : given;
  const contents = await readSafetensors(path);
  const file = new ModelFile(path, contents);
  const { key, loss } = contents.metadata;
  const spans = 'spans' in contents.metadata ? file.json('spans', z.array(spanSchema())) : undefined;
  const columns = file.json('columns', z.array(inputColumnSchema()).check(z.minLength(spans ? 0 : 1)));
  const classes = file.json('classes', z.nullable(z.array(z.string()).check(z.minLength(2)))) ?? undefined;
  const targets = file.json('targets', z.array(z.string()).check(z.minLength(1)));
  const activation = file.checked('activation', z.enum([...ACTIVATIONS, LINEAR]));
  const inputs = (spans ?? []).reduce((sum, { count }) => sum + count, inputCount(columns));
  const outputs = unscaledOutput(targets, classes).scale.length;
  const unitRows = 'unit_rows' in contents.metadata ? file.json('unit_rows', z.literal(true)) : undefined;
  const intercept =
    unitRows && 'intercept' in contents.metadata ? file.json('intercept', z.literal(true)) : undefined;
  const units = activation === LINEAR ? inputs + Number(intercept ?? false) : file.lengthOf('hidden.bias');
  const deskew = whyNoImage({ columns }) ? z.literal(false) : z.boolean();

  const input = {
    columns,
    spans,
    key,
    dialect: 'dialect' in contents.metadata ? file.json('dialect', dialectSchema()) : undefined,
    deskew: 'deskew' in contents.metadata ? file.json('deskew', deskew) : undefined,
    shift: file.tensor('input.shift', [inputs]),
    scale: file.scale('input.scale', inputs),
  };
  const hidden =
    activation === LINEAR
      ? undefined
      : {
          activation,
          bias: file.tensor('hidden.bias', [units]),
          weight: file.tensor('hidden.weight', weightShape(activation, units, inputs)),
        };
  const output = {
    targets,
    classes,
    labelType: file.checked('label_type', z.enum(LABEL_TYPES)),
    loss,
    temperature:
      classes && 'temperature' in contents.metadata
        ? file.json('temperature', z.number().check(z.positive()))
        : undefined,
    shift: file.tensor('output.shift', [outputs]),
    scale: file.scale('output.scale', outputs),
  };
  const whitening =
    'whitening.mean' in contents.tensors || 'whitening.matrix' in contents.tensors
      ? {
          mean: file.tensor('whitening.mean', [units]),
          matrix: file.tensor('whitening.matrix', [units, units]),
        }
      : undefined;
  return {
    architecture: { input, hidden, ...(unitRows && { intercept, unitRows, whitening }), output },
    beta: file.tensor('output.weight', [units, outputs]),
  };
}

/** Hands out the parts of a model file, each checked. */
class ModelFile {
  constructor(
    readonly path: string,
    readonly contents: Contents,
  ) {
    const { format, format_version: version } = contents.metadata;
    if (format !== FORMAT)
      throw new InputError(`${path} is not a Coppice model. Give a run folder, or its ${MODEL_FILE}.`);
    if (Number(version) > FORMAT_VERSION) {
      throw new InputError(
        `${path} has format version ${Number(version)}, and this Coppice reads up to ${FORMAT_VERSION}. Upgrade Coppice.`,
      );
    }
    this.checked('format_version', z.string().check(z.regex(/^[1-9]\d*$/)));
  }

  checked<T>(key: string, schema: z.ZodMiniType<T>, value: unknown = this.contents.metadata[key]): T {
    const parsed = schema.safeParse(value);
    if (!parsed.success) throw this.#damaged(`its ${key} cannot be read`);
    return parsed.data;
  }

  json<T>(key: string, schema: z.ZodMiniType<T>): T {
    try {
      return this.checked(key, schema, JSON.parse(this.contents.metadata[key]));
    } catch {
      throw this.#damaged(`its ${key} cannot be read`);
    }
  }

  lengthOf(name: string): number {
    return this.contents.tensors[name]?.values.length || 1;
  }

  tensor(name: string, shape: readonly number[]): Float64Array {
    const tensor = this.contents.tensors[name];
    if (!tensor) throw this.#damaged(`it has no ${name}`);
    if (!(tensor.values instanceof Float64Array) || String(tensor.shape) !== String(shape)) {
      throw this.#damaged(`its ${name} is not F64 of shape [${shape.join(', ')}]`);
    }
    if (!tensor.values.every(Number.isFinite))
      throw this.#damaged(`its ${name} is not finite, as after a run that diverged`);
    return tensor.values;
  }

  scale(name: string, length: number): Float64Array {
    const values = this.tensor(name, [length]);
    if (values.includes(0)) throw this.#damaged(`its ${name} holds a 0`);
    return values;
  }

  #damaged(fault: string): InputError {
    return new InputError(`${this.path} is damaged: ${fault}. Restore it, or train again.`);
  }
}
