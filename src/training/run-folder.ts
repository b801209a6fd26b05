import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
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

export async function writeRunFolder(folder: string, run: Run, force: boolean): Promise<void> {
  const { timings } = run.record;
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
  const { data, formatVersion } = run.result;
  const { nodes } = run.graph;
  // Agents may hold different numbers of inputs. The rest of their rows is 0.
  const own = Array.from({ length: nodes }, (_, node) => run.betaOf(node));
  const length = own.reduce((most, beta) => Math.max(most, beta.length), 0);
  const betas = new Float64Array(nodes * length);
  for (const [node, beta] of own.entries()) betas.set(beta, node * length);
  return writeSafetensors(
    path,
    {
      beta: { shape: [nodes, length / data.outputs, data.outputs], values: betas },
      owner: { shape: [run.owner.length], values: run.owner },
    },
    { format: 'coppice-nodes', format_version: String(formatVersion) },
  );
}
