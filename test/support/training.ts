import { readdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { runPlan } from '../../src/api/train.js';
import { sharedCopy } from '../../src/arrays.js';
import { partitionRows } from '../../src/data/partition.js';
import { unscaledInput, unscaledOutput } from '../../src/model/architecture.js';
import { drawHiddenLayer } from '../../src/model/hidden-layer.js';
import { parsePartition } from '../../src/options/options.js';
import { ownGraphOf } from '../../src/plan/network.js';
import { resolveSettings } from '../../src/plan/row-settings.js';
import { loadSolver } from '../../src/solvers/catalogue.js';
import { threadsIfAsked } from './inline-workers.js';
import { randomMatrix } from './matrices.js';

export function smoothData(rows, inputs = 3, outputs = 1, seed = 1) {
  const x = randomMatrix(rows, inputs, seed, 2);
  const t = x.mmul(randomMatrix(inputs, outputs, seed + 1)).sin();
  return { x, t: t.add(randomMatrix(rows, outputs, seed + 2, 0.1)) };
}

export const tableOf = (matrix) => ({
  rows: matrix.rows,
  columns: matrix.columns,
  values: sharedCopy(Float64Array.from(matrix.to1DArray())),
});

/** Trains on x and t exactly as they are: no scaling, and no rows held out. Threads start only if `workers` is given. */
export async function trainRaw({ x, t }, given = {}, hooks = {}) {
  const options = threadsIfAsked(given);
  const preset = {
    settings: {
      nodes: 6,
      topology: 'ring',
      hidden: 10,
      activation: 'sigmoid',
      weightScale: 1,
      c: 1,
      solver: 'dcelm',
      reference: true,
    },
    networks: {},
    shape: { rows: x.rows, inputs: x.columns, outputs: t.columns },
  };
  await loadSolver(options.solver);
  const ownGraph = await ownGraphOf(options.topology);
  const { settings, network } = resolveSettings(options, preset, { ownGraph, logger: hooks.logger });
  const train = { inputs: tableOf(x), targets: tableOf(t) };
  const names = (count) => Array.from({ length: count }, (_, i) => `column ${i}`);
  const data = async () => ({
    dataset: { train, test: train },
    shards: partitionRows(parsePartition(settings.partition), { ...settings, targets: train.targets }),
    architecture: {
      input: unscaledInput(names(x.columns)),
      hidden: drawHiddenLayer(x.columns, settings),
      output: unscaledOutput(names(t.columns)),
    },
  });
  return runPlan(
    { splits: 'rows', settings, network, data, startedAt: performance.now() },
    { startWorkers: options.startWorkers, ...hooks },
  );
}

export function recordingLogger() {
  const lines = { debug: [], info: [], warn: [] };
  return {
    lines,
    ...Object.fromEntries(Object.keys(lines).map((level) => [level, (text) => lines[level].push(text)])),
  };
}

/** The threads of this process, on Linux only. It waits first, since a thread that has ended stays listed for a moment. */
export const threadCount = () => setTimeout(200).then(() => readdirSync('/proc/self/task').length);
