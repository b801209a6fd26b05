import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../errors.js';
import { checkFolder, isSameFolder } from '../files/folder.js';
import { jsonText, readJson } from '../files/json.js';
import { writeSafetensors } from '../files/safetensors.js';
import { writeWhole } from '../files/whole.js';
import { formatEdgeList } from '../graph/edge-list.js';
import { MODEL_FILE } from '../model/model-file.js';
import { removeReport, writeReport } from '../report/page.js';
import { roundsCsv } from '../report/rounds-csv.js';
import { portraitOf, writePortrait } from '../report/run/portrait.js';
import { runPage } from '../report/run/run-page.js';
import { traceJson } from '../report/trace.js';
import { CHECKPOINT_FILE, removeCheckpoint } from './checkpoint/files.js';
import type { Result } from './result.js';
import type { Run } from './run.js';

export const RESULT_FILE = 'result.json';

/** Lets a command refuse a folder before it trains, rather than after. */
export function checkRunFolder(folder: string, force: boolean): void {
  for (const marker of [RESULT_FILE, CHECKPOINT_FILE]) checkFolder(folder, marker, force);
}

export function readResult(folder: string): Result {
  const path = join(folder, RESULT_FILE);
  // JSON writes null for the numbers of a run that overflowed.
  const result = readJson(path, (_key, value) => value ?? Number.NaN) as Result | undefined;
  if (result?.formatVersion && result.settings) return result;
  throw new InputError(`${path} is not the result of a run.`);
}

/** Makes a folder ready for another run. */
export async function clearRunFolder(folder: string, force: boolean): Promise<void> {
  checkRunFolder(folder, force);
  await mkdir(folder, { recursive: true });
  await removeResult(folder);
  await removeCheckpoint(folder);
}

/** The result is removed first, and written after all but the report, so that a folder with one always holds one whole run. */
async function removeResult(folder: string): Promise<void> {
  await rm(join(folder, RESULT_FILE), { force: true });
  await removeReport(folder);
}

export async function writeRunFolder(folder: string, run: Run, force: boolean): Promise<void> {
  const { timings, checkpointFolder } = run.record;
  const isItsOwn = checkpointFolder !== undefined && isSameFolder(checkpointFolder, folder);
  await (isItsOwn ? removeResult(folder) : clearRunFolder(folder, force));
  const portrait = portraitOf(run.record);
  await Promise.all([
    writePortrait(folder, portrait),
    run.model.save(join(folder, MODEL_FILE)),
    writeNodes(join(folder, 'nodes.safetensors'), run),
    writeWhole(join(folder, 'graph.txt'), formatEdgeList(run.graph)),
    writeWhole(join(folder, 'rounds.csv'), roundsCsv(run, timings)),
    writeWhole(join(folder, 'trace.json'), traceJson(timings)),
  ]);
  await writeWhole(join(folder, RESULT_FILE), jsonText(run.result));
  await writeReport(folder, runPage(portrait));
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
