// Reads checkpoints of format version 1, in which the parts of a split network ran one after another.

import * as z from 'zod/mini';
import { int, object, optional } from 'zod/mini';
import type { CheckpointData, CheckpointProgress } from '../inputs/checkpoint.js';
import { epochsOf } from '../options/epochs.js';
import type { ReportedSettings } from '../results/result.js';
import type { RowSnapshot } from '../results/snapshot.js';
import * as saved from './checkpoint-parts.js';
import { anyNumber, checked, floats, list } from './schema.js';

function rowsSchema() {
  // The earliest files have no traffic or time in their checks.
  const checks = list(z.partial(saved.checkSchema(), { bytes: true, seconds: true }));
  return object({
    epoch: int(),
    // Those that had already had this epoch's rounds.
    parts: list(object({ rounds: int() })),
    checks,
    traffic: saved.trafficSchema(),
    c: optional(anyNumber()),
    betas: optional(floats()),
    // Of the next part.
    underway: optional(object({ round: int(), checks, states: saved.statesSchema() })),
    ended: optional(object({ c: anyNumber() })),
  });
}

export function dataFromV1(path: string, value: unknown): CheckpointData {
  const schema = object({
    graph: saved.graphSchema(),
    material: optional(saved.trainingSchema()),
    stock: optional(saved.loadedSchema()),
  });
  const { graph, material, stock } = checked(path, schema, value);
  return { graph, training: material, loaded: stock };
}

export function progressFromV1(path: string, value: unknown): CheckpointProgress {
  const columns = object({ ...saved.agentFields(), observer: saved.scorekeeperSchema() });
  const schema = object({ ...saved.headerFields(), standing: optional(z.union([rowsSchema(), columns])) });
  const { standing, ...header } = checked(path, schema, value);
  if (!standing) return header;
  if ('observer' in standing) {
    const { observer, ...agents } = standing;
    return { ...header, snapshot: { ...agents, scores: observer } };
  }
  return {
    ...header,
    snapshot: rowsFromV1(standing, header.settings),
    hasEnded: standing.ended !== undefined,
  };
}

/** Only the largest part's state is taken. Any other goes on from its nodes' weights. */
function rowsFromV1(
  { epoch, parts, checks, traffic, c, betas, underway, ended }: z.output<ReturnType<typeof rowsSchema>>,
  settings: ReportedSettings,
): RowSnapshot {
  const startRound = epochsOf(settings)[epoch].round;
  const main = parts.length === 0 ? underway : undefined;
  const round = main?.round ?? (underway ? parts[0].rounds : startRound);
  return {
    epoch,
    round,
    origin: 0,
    c: ended?.c ?? c,
    choosesC: settings.c === 'auto' && c === undefined,
    history: [...checks, ...(main?.checks ?? [])].map((check) => ({ bytes: 0, seconds: 0, ...check })),
    traffic,
    betas,
    parts: main ? [{ round, startRound, firstCheck: startRound, states: main.states }] : [],
  };
}
