import { accessSync, constants, existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { WorkerTimings } from '../cluster/timings.js';
import { InputError } from '../errors.js';
import { causeOf } from '../files/failures.js';
import { writeSafetensors } from '../files/safetensors.js';
import { writeWhole } from '../files/whole.js';
import { formatEdgeList } from '../graph/edge-list.js';
import { roundsCsv } from './rounds-csv.js';
import type { Run } from './run.js';

const RESULT_FILE = 'result.json';

/** Lets a command refuse a folder before it trains, rather than after. */
export function checkRunFolder(folder: string, force: boolean): void {
  if (!force && existsSync(join(folder, RESULT_FILE))) {
    throw new InputError(
      `${folder} already holds a run. Choose another --out, or add --force to replace it.`,
    );
  }
  let existing = resolve(folder);
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    accessSync(`${existing}/`, constants.W_OK);
  } catch (error) {
    throw new InputError(`Cannot write to ${folder}: ${causeOf(error)}.`);
  }
}

export async function writeRunFolder(
  folder: string,
  run: Run,
  timings: readonly WorkerTimings[],
  force: boolean,
): Promise<void> {
  checkRunFolder(folder, force);
  await mkdir(folder, { recursive: true });
  // Removed first and written last, so that a folder with a result is always one whole run.
  await rm(join(folder, RESULT_FILE), { force: true });
  await Promise.all([
    run.model.save(join(folder, 'model.safetensors')),
    writeNodes(join(folder, 'nodes.safetensors'), run),
    writeWhole(join(folder, 'graph.txt'), formatEdgeList(run.graph)),
    writeWhole(join(folder, 'rounds.csv'), roundsCsv(run, timings)),
  ]);
  await writeWhole(join(folder, RESULT_FILE), `${JSON.stringify(run.result, null, 2)}\n`);
}

function writeNodes(path: string, run: Run): Promise<void> {
  const { settings, data, formatVersion } = run.result;
  const length = settings.hidden * data.outputs;
  const betas = new Float64Array(settings.nodes * length);
  for (let node = 0; node < settings.nodes; node++) betas.set(run.betaOf(node), node * length);
  return writeSafetensors(
    path,
    {
      beta: { shape: [settings.nodes, settings.hidden, data.outputs], values: betas },
      owner: { shape: [run.owner.length], values: run.owner },
    },
    { format: 'coppice-nodes', format_version: String(formatVersion) },
  );
}
