import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { WorkerTimings } from '../cluster/timings.js';
import { checkFolder } from '../files/folder.js';
import { writeSafetensors } from '../files/safetensors.js';
import { writeWhole } from '../files/whole.js';
import { formatEdgeList } from '../graph/edge-list.js';
import { MODEL_FILE } from '../model/model-file.js';
import { roundsCsv } from '../report/rounds-csv.js';
import { traceJson } from '../report/trace.js';
import type { Run } from './run.js';

const RESULT_FILE = 'result.json';

/** Lets a command refuse a folder before it trains, rather than after. */
export function checkRunFolder(folder: string, force: boolean): void {
  checkFolder(folder, RESULT_FILE, force);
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
    run.model.save(join(folder, MODEL_FILE)),
    writeNodes(join(folder, 'nodes.safetensors'), run),
    writeWhole(join(folder, 'graph.txt'), formatEdgeList(run.graph)),
    writeWhole(join(folder, 'rounds.csv'), roundsCsv(run, timings)),
    writeWhole(join(folder, 'trace.json'), traceJson(timings)),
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
