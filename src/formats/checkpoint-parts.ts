// The schemas that both versions of the checkpoint are built from. A change to one must leave version 1 as it is.

import * as z from 'zod/mini';
import { extend, int, object, optional, string } from 'zod/mini';
import { dialectSchema, inputColumnSchema, spanSchema } from '../prediction/model-file.js';
import { observationSchema, timelineSchema } from './report-file.js';
import { resultSchema } from './result-file.js';
import { anyNumber, fields, floats, integers, list } from './schema.js';

export function tableSchema() {
  const values = z.union([floats(), z.custom<Uint8Array>((value) => value instanceof Uint8Array)]);
  return object({ ...fields(int(), 'rows', 'columns'), values });
}

export function sparseSchema() {
  return object({
    ...fields(int(), 'rows', 'columns'),
    ...fields(integers(), 'offsets', 'indices'),
    values: floats(),
  });
}

export const labelledSchema = () => extend(sparseSchema(), { labels: floats() });
export const examplesSchema = () =>
  object({ inputs: z.union([sparseSchema(), tableSchema()]), targets: tableSchema() });
export const shardsSchema = () => object(fields(integers(), 'offsets', 'rows'));
export const statesSchema = () => object(fields(floats(), 'offsets', 'values'));

export function trafficSchema() {
  const traffic = object({ ...fields(anyNumber(), 'messages', 'bytes'), simulated: optional(anyNumber()) });
  return extend(traffic, {
    reduce: traffic,
    ...fields(optional(anyNumber()), 'gradientEvaluations', 'trips'),
  });
}

export function graphSchema() {
  return object({
    nodes: int(),
    directed: z.boolean(),
    ...fields(integers(), 'offsets', 'neighbours'),
    weights: floats(),
    ...fields(optional(floats()), 'latency', 'bandwidth', 'positions'),
  });
}

function layerFields() {
  const scaling = fields(floats(), 'shift', 'scale');
  return {
    input: object({
      columns: list(inputColumnSchema()),
      spans: optional(list(spanSchema())),
      key: optional(string()),
      dialect: optional(dialectSchema()),
      deskew: optional(z.boolean()),
      ...scaling,
    }),
    output: object({
      targets: list(string()),
      classes: optional(list(string())),
      labelType: optional(z.enum(['string', 'number', 'boolean'])),
      loss: optional(string()),
      temperature: optional(anyNumber()),
      ...scaling,
    }),
  };
}

/** Split rows. */
export function trainingSchema() {
  const examples = examplesSchema();
  const activation = z.enum(['sigmoid', 'gaussian', 'tanh', 'relu', 'fourier', 'conv']);
  return object({
    dataset: object({ train: examples, test: optional(examples), classes: optional(list(string())) }),
    shards: extend(shardsSchema(), { owner: integers() }),
    architecture: object({
      ...layerFields(),
      hidden: optional(object({ activation, ...fields(floats(), 'weight', 'bias') })),
      intercept: optional(z.boolean()),
      classWeights: optional(floats()),
    }),
    summaryBytes: optional(anyNumber()),
    earlier: optional(object({ betas: floats(), shards: shardsSchema() })),
    prelude: optional(timelineSchema()),
  });
}

/** Split columns, from files. */
export function loadedSchema() {
  const rows = labelledSchema();
  return object({
    rows,
    test: optional(rows),
    owners: integers(),
    agents: int(),
    constant: z.boolean(),
    ...layerFields(),
  });
}

export function headerFields() {
  return {
    settings: resultSchema().shape.settings,
    ...fields(string(), 'kernels', 'dataDigest'),
    every: optional(int()),
  };
}

export function checkSchema() {
  return extend(observationSchema(), {
    ...fields(anyNumber(), 'spread', 'meanLength', 'bytes', 'seconds'),
    simulated: optional(anyNumber()),
    model: floats(),
  });
}

function weightsSchema() {
  return object({ entries: floats(), ...fields(anyNumber(), 'scale', 'shrinkage') });
}

export function agentFields() {
  return {
    round: int(),
    messages: anyNumber(),
    weights: weightsSchema(),
    ...fields(floats(), 'penalties', 'estimates'),
  };
}

export function scorekeeperSchema() {
  const tally = object({
    ...fields(anyNumber(), 'rows', 'loss', 'mistakes'),
    lossAtZero: optional(anyNumber()),
  });
  return object({
    tally,
    history: list(observationSchema()),
    reference: optional(object({ tally, weights: weightsSchema() })),
    recent: optional(floats()),
  });
}
