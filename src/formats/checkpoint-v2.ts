// Checkpoints of format version 2, which is the one that is written.

import * as z from 'zod/mini';
import { boolean, extend, int, object, optional, string } from 'zod/mini';
import type { Frame } from '../data/frame.js';
import type { CheckpointData, CheckpointProgress, SavedSnapshot } from '../inputs/checkpoint.js';
import type { Architecture } from '../model/architecture.js';
import { dialectSchema } from '../prediction/model-file.js';
import type { ColumnSnapshot, RowSnapshot } from '../results/snapshot.js';
import * as parts from './checkpoint-parts.js';
import { hostChangesSchema } from './result-file.js';
import { anyNumber, checked, fields, floats, integers, list, type Unchanged } from './schema.js';

function frameSchema() {
  const field = { name: string(), gapsAreNA: optional(boolean()) };
  const spellings = optional(list(z.tuple([anyNumber(), string()])));
  return extend(parts.tableSchema(), {
    source: string(),
    named: boolean(),
    fields: list(
      z.union([
        object({ ...field, kind: z.literal('number'), spellings }),
        object({ ...field, kind: z.literal('text'), texts: list(string()) }),
        object({ ...field, kind: z.enum(['date', 'identifier', 'unread']) }),
      ]),
    ),
    ...fields(optional(list(string())), 'targets', 'cellTypes'),
    pixels: optional(parts.tableSchema()),
    features: optional(parts.sparseSchema()),
    lines: optional(integers()),
    dialect: optional(dialectSchema()),
  });
}

function dataSchema() {
  const column = object({
    name: string(),
    kind: z.enum(['number', 'category']),
    agent: int(),
    keepsNA: boolean(),
  });
  const stream = object({
    ...fields(int(), 'agents', 'inputs'),
    target: string(),
    hasTextLabels: boolean(),
    scaling: optional(object(fields(anyNumber(), 'shift', 'scale'))),
    columns: list(column),
    lastFeatures: optional(list(int())),
    agentOfConstant: optional(int()),
    dialect: optional(dialectSchema()),
    test: optional(frameSchema()),
  });
  const hosting = object({ index: int(), starts: integers() });
  const share = object({ hosting, rows: int(), nodeRows: optional(integers()) });
  const sites = object({ testOwner: integers(), names: list(string()), dropped: optional(list(int())) });
  return object({
    graph: parts.graphSchema(),
    training: optional(extend(parts.trainingSchema(), { share: optional(share), sites: optional(sites) })),
    loaded: optional(extend(parts.loadedSchema(), { hosting: optional(hosting) })),
    stream: optional(stream),
  });
}

function progressSchema() {
  const number = anyNumber();
  const seen = object(fields(int(), 'rows', 'checksum', 'headChecksum'));
  const position = object({ all: seen, latest: optional(seen), file: optional(string()) });
  const stopping = object({
    ...fields(number, 'startSpread', 'lastSpread', 'rises', 'startCost', 'lastCost', 'retryBelow'),
    lastSeen: optional(object(fields(number, 'spread', 'meanLength'))),
  });
  const part = object({
    ...fields(int(), 'round', 'startRound', 'firstCheck'),
    stopping: optional(stopping),
    states: parts.statesSchema(),
    trips: optional(
      object({
        count: int(),
        solution: object({ ...fields(number, 'c', 'error'), canImprove: optional(boolean()) }),
      }),
    ),
  });
  const rows = object({
    ...fields(int(), 'epoch', 'round', 'origin'),
    c: optional(number),
    choosesC: optional(boolean()),
    history: list(parts.checkSchema()),
    traffic: parts.trafficSchema(),
    minorTraffic: optional(parts.trafficSchema()),
    betas: optional(floats()),
    parts: list(z.nullable(part)),
    hostChanges: optional(hostChangesSchema()),
    rows: optional(object({ train: parts.examplesSchema(), shards: parts.shardsSchema() })),
    online: optional(object({ position, ...fields(number, 'chunks', 'deadline', 'loss') })),
  });
  const stream = object({
    position,
    encoder: object({
      owners: integers(),
      summary: object(fields(floats(), 'count', 'mean', 'squares', 'reach', 'others')),
      categories: list(list(object({ text: string(), input: int() }))),
      reach: floats(),
    }),
    classes: optional(object({ seen: list(string()), firstSign: int() })),
    waiting: optional(parts.labelledSchema()),
  });
  const columns = object({
    ...parts.agentFields(),
    weights: optional(parts.agentFields().weights),
    states: optional(parts.statesSchema()),
    scores: parts.scorekeeperSchema(),
    unscored: optional(floats()),
    stream: optional(stream),
  });
  const snapshot = { rows: optional(rows), columns: optional(columns), snapshotId: optional(string()) };
  const host = object({
    ...fields(string(), 'name', 'run'),
    ...fields(int(), 'index', 'of'),
    wait: number,
    continues: boolean(),
    command: optional(string()),
  });
  return object({
    ...parts.headerFields(),
    directory: optional(string()),
    hasEnded: optional(boolean()),
    host: optional(host),
    ...snapshot,
    previous: optional(object(snapshot)),
  });
}

type SavedFrame = z.output<ReturnType<typeof frameSchema>>;
type SavedData = z.output<ReturnType<typeof dataSchema>>;
type SavedProgress = z.output<ReturnType<typeof progressSchema>>;
type SnapshotFields = NonNullable<SavedProgress['previous']>;
/** The same fields, without the one that is mapped by hand or never saved. */
type Without<T, Key extends string> = Omit<NonNullable<T>, Key>;

/** A run in passes has no checkpoint, nor has a private run, so nothing about them is saved. */
export function toSavedData({ graph, training, loaded, stream }: CheckpointData): SavedData {
  const own: {
    graph: typeof graph;
    training?: Without<typeof training, 'passes' | 'architecture'> & {
      architecture: Without<Architecture, 'unitRows' | 'whitening'>;
    };
    loaded?: typeof loaded;
  } = { graph, training, loaded };
  const layout: Without<typeof stream, 'test'> | undefined = stream;
  return {
    ...(own satisfies Unchanged<typeof own, Without<SavedData, 'stream'>>),
    stream: layout && {
      ...(layout satisfies Unchanged<typeof layout, Without<SavedData['stream'], 'test'>>),
      test: stream?.test && toSavedFrame(stream.test),
    },
  };
}

export function dataFromV2(path: string, value: unknown): CheckpointData {
  const { stream, ...rest } = checked(path, dataSchema(), value);
  return { ...rest, stream: stream && { ...stream, test: stream.test && fromSavedFrame(stream.test) } };
}

export function toSavedProgress(progress: CheckpointProgress): SavedProgress {
  const { snapshot, snapshotId, previous, settings, ...header } = progress;
  type Header = Without<SavedProgress, 'settings' | 'previous' | keyof SnapshotFields>;
  return {
    settings,
    ...(header satisfies Unchanged<typeof header, Header>),
    ...toSavedSnapshot({ snapshot, snapshotId }),
    previous: previous && toSavedSnapshot(previous),
  };
}

export function progressFromV2(path: string, value: unknown): CheckpointProgress {
  const { rows, columns, snapshotId, previous, ...header } = checked(path, progressSchema(), value);
  return {
    ...header,
    ...fromSavedSnapshot({ rows, columns, snapshotId }),
    previous: previous && fromSavedSnapshot(previous),
  };
}

function toSavedSnapshot({ snapshot, snapshotId }: SavedSnapshot): SnapshotFields {
  if (!snapshot) return {};
  if ('scores' in snapshot)
    return { snapshotId, columns: snapshot satisfies Unchanged<ColumnSnapshot, SavedProgress['columns']> };
  const rows = snapshot satisfies Unchanged<RowSnapshot, SavedProgress['rows']>;
  return { snapshotId, rows: { ...rows, parts: rows.parts.map((part) => part ?? null) } };
}

function fromSavedSnapshot({ rows, columns, snapshotId }: SnapshotFields): SavedSnapshot {
  return {
    snapshotId,
    snapshot: rows ? { ...rows, parts: rows.parts.map((part) => part ?? undefined) } : columns,
  };
}

/** The unit only words messages, so it is not saved. */
function toSavedFrame({ fields, unit: _unit, ...rest }: Frame): SavedFrame {
  return {
    ...(rest satisfies Unchanged<typeof rest, Without<SavedFrame, 'fields'>>),
    fields: fields.map((field) =>
      field.kind === 'number' ? { ...field, spellings: field.spellings && [...field.spellings] } : field,
    ),
  };
}

function fromSavedFrame({ fields, ...rest }: SavedFrame): Frame {
  return {
    ...rest,
    fields: fields.map((field) =>
      field.kind === 'number' ? { ...field, spellings: field.spellings && new Map(field.spellings) } : field,
    ),
  };
}
