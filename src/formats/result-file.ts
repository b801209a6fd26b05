// result.json. docs/files.md explains each field.

import { join } from 'node:path';
import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { checkVersion, type Format } from '../files/format.js';
import { jsonText, readJson } from '../files/json.js';
import { RESULT_FILE } from '../files/output-files.js';
import type { Result } from '../results/result.js';
import { anyNumber, checked, fields, type Unchanged } from './schema.js';

/** The file has only the version. Its `settings` show what it is. */
export const RESULT_FORMAT: Format = { name: 'coppice-result', version: 1 };

export function scoresSchema() {
  const number = anyNumber();
  return z.object({
    ...fields(z.optional(number), 'accuracy', 'error', 'auc', 'logLoss', 'rmse', 'r2'),
    perClass: z.optional(z.record(z.string(), z.object(fields(number, 'precision', 'recall', 'rows')))),
    perTarget: z.optional(z.record(z.string(), z.object({ rmse: number, r2: z.optional(number) }))),
  });
}

export function onlineSchema() {
  return z.object(
    fields(z.optional(anyNumber()), 'rows', 'loss', 'error', 'rmse', 'referenceLoss', 'regret'),
  );
}

export function optimalityFields() {
  return fields(z.optional(anyNumber()), 'cost', 'gradientNorm', 'costGap');
}

export function hostChangesSchema() {
  return z.readonly(
    z.array(z.object({ round: z.int(), ...fields(z.readonly(z.array(z.int())), 'lost', 'returned') })),
  );
}

export function resultSchema() {
  const [number, scores, nodes] = [anyNumber(), scoresSchema(), z.readonly(z.array(z.int()))] as const;
  const traffic = z.object(fields(number, 'messages', 'bytes'));
  const ending = {
    status: z.enum(['converged', 'finished', 'max-rounds', 'diverged', 'interrupted', 'split', 'partial']),
    ...fields(number, 'rounds', 'disagreement'),
    distance: z.optional(number),
  };
  const list = <Shape extends z.core.$ZodLooseShape>(shape: Shape) => z.readonly(z.array(z.object(shape)));
  return z.object({
    formatVersion: z.int(),
    // The names of the options are the flags', so any may be here. These are the ones that every run has.
    settings: z.looseObject({
      ...fields(z.int(), 'nodes', 'workers', 'seed'),
      ...fields(z.string(), 'topology', 'solver'),
      reference: z.boolean(),
      files: z.optional(z.readonly(z.array(z.string()))),
    }),
    ...ending,
    ...optimalityFields(),
    message: z.string(),
    trips: z.optional(number),
    test: z.optional(
      z.extend(scores, {
        ...fields(z.optional(scores), 'worst', 'mean'),
        perNode: z.optional(
          list({
            ...fields(z.int(), 'node', 'rows', 'testRows'),
            name: z.optional(z.string()),
            shared: scores,
            alone: z.optional(scores),
          }),
        ),
      }),
    ),
    reference: z.optional(scores),
    ...fields(z.optional(number), 'smoothness', 'gradientEvaluations'),
    search: z.optional(
      z.object({
        ...fields(number, 'trials', 'rounds', 'bytes', 'gradientEvaluations', 'seconds'),
        tried: list({ step: z.union([z.number(), z.string()]), rounds: number, status: ending.status }),
      }),
    ),
    online: z.optional(onlineSchema()),
    events: z.optional(list({ round: number, failed: nodes, joined: nodes })),
    parts: z.optional(list({ ...ending, nodes, rows: number, test: z.optional(scores) })),
    coverage: z.optional(
      z.object({ ...fields(nodes, 'hosts', 'lost'), ...fields(number, 'rows', 'allRows') }),
    ),
    masking: z.optional(
      z.object({ parties: z.enum(['nodes', 'hosts']), withstands: number, pinned: z.optional(z.boolean()) }),
    ),
    privacy: z.optional(
      z.object({
        ...fields(number, 'epsilon', 'delta', 'colluders'),
        releases: list({ name: z.string(), ...fields(number, 'count', 'sensitivity', 'sigma') }),
        siteOnly: z.boolean(),
      }),
    ),
    data: z.object(fields(number, 'rows', 'testRows', 'inputs', 'outputs')),
    graph: z.object({
      ...fields(number, 'nodes', 'edges', 'maxDegree', 'meanDegree', 'connectivity'),
      connectivityEstimated: z.boolean(),
    }),
    traffic: z.extend(traffic, { reduce: traffic }),
    simulated: z.optional(z.object(fields(number, 'rounds', 'reduce'))),
    seconds: z.object(fields(number, 'load', 'setup', 'rounds', 'observe', 'total')),
    roundMicros: z.object(fields(number, 'p50', 'p95', 'p99', 'max')),
    profile: z.object({
      workers: list({ ...fields(number, 'nodes', 'compute', 'mail', 'wait'), peerWait: z.optional(number) }),
      ...fields(number, 'slowestWorker', 'imbalance'),
    }),
    workers: number,
    kernels: z.enum(['wasm', 'native']),
    instructionSet: z.optional(z.string()),
    host: z.optional(
      z.object({
        ...fields(number, 'firstNode', 'nodes'),
        sent: traffic,
        changes: z.optional(hostChangesSchema()),
      }),
    ),
  });
}

type SavedResult = z.output<ReturnType<typeof resultSchema>>;

// The library's `Result` is as public as the file, and has the same fields.
export function toSavedResult(result: Result): SavedResult {
  return result satisfies Unchanged<Result, SavedResult>;
}

export function fromSavedResult(saved: SavedResult): Result {
  return saved;
}

export function resultText(result: Result): string {
  return jsonText(toSavedResult(result));
}

/** The settings that decide a private model. The others name a site's files, or say how its machine is set up. */
const SHAREABLE_SETTINGS = [
  ...['experiment', 'target', 'task', 'nodes', 'hidden', 'activation', 'weightScale', 'intercept', 'deskew'],
  ...['c', 'loss', 'classWeight', 'seed', 'solver', 'mask', 'epsilon', 'delta', 'colluders'],
];

/** What may be shared of a private run. It names each field, so that a new one is left out until it is known to be safe. */
export function shareableResultText({
  formatVersion,
  settings,
  status,
  data,
  masking,
  privacy,
}: Result): string {
  return jsonText({
    formatVersion,
    settings: Object.fromEntries(SHAREABLE_SETTINGS.map((key) => [key, settings[key]])),
    status,
    data: { rows: data.rows, inputs: data.inputs, outputs: data.outputs },
    masking,
    privacy: { ...privacy, siteOnly: false },
  });
}

export function readResult(folder: string): Result {
  const path = join(folder, RESULT_FILE);
  // JSON writes null for the numbers of a run that overflowed.
  const json = readJson(path, (_key, value) => value ?? Number.NaN);
  const head = z.object({ formatVersion: z.int(), settings: z.object({}) }).safeParse(json).data;
  if (!head) throw new InputError(`${path} is not the result of a run.`);
  checkVersion(path, RESULT_FORMAT, head.formatVersion);
  return fromSavedResult(checked(path, resultSchema(), json));
}
