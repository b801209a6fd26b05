import { join } from 'node:path';
import { InputError } from '../errors.js';
import { jsonText, readJson } from '../files/json.js';
import { CHECKPOINT_FILES, RESULT_FILE } from '../files/output-files.js';
import { inputsOf, OutputFolder } from '../files/output-folder.js';
import { writeSafetensors } from '../files/safetensors.js';
import { formatEdgeList } from '../graph/edge-list.js';
import { MODEL_FILE } from '../model/model-file.js';
import { saveWithPage } from '../report/page.js';
import { roundsCsv } from '../report/rounds-csv.js';
import { PORTRAIT_FILE, portraitOf, writePortrait } from '../report/run/portrait.js';
import { runPage } from '../report/run/run-page.js';
import { traceJson } from '../report/trace.js';
import { findCheckpoint } from './checkpoint/files.js';
import type { Result } from './result.js';
import type { Run } from './run.js';

export function readResult(folder: string): Result {
  const path = join(folder, RESULT_FILE);
  // JSON writes null for the numbers of a run that overflowed.
  const result = readJson(path, (_key, value) => value ?? Number.NaN) as Result | undefined;
  if (result?.formatVersion && result.settings) return result;
  throw new InputError(`${path} is not the result of a run.`);
}

/** Claims the folder and saves the run in it. A folder whose checkpoint is the run's own needs no `force`. */
export function saveRunIn(path: string, run: Run, force: boolean): Promise<void> {
  const claim = { force: force || holdsCheckpointOf(path, run), inputs: inputsOf(run.result.settings) };
  return OutputFolder.hold(path, { kind: 'run', ...claim }, (folder) => saveRun(folder, run));
}

export async function saveRun(folder: OutputFolder, run: Run): Promise<void> {
  const { timings } = run.record;
  const portrait = portraitOf(run.record);
  const files = {
    [RESULT_FILE]: jsonText(run.result),
    [MODEL_FILE]: (path: string) => run.model.save(path),
    [PORTRAIT_FILE]: (path: string) => writePortrait(path, portrait),
    'nodes.safetensors': (path: string) => writeNodes(path, run),
    'graph.txt': formatEdgeList(run.graph),
    'rounds.csv': roundsCsv(run, timings),
    'trace.json': traceJson(timings),
  };
  // Any other run's checkpoint goes with that run.
  const own = holdsCheckpointOf(folder.path, run) ? CHECKPOINT_FILES : [];
  const checkpoint = findCheckpoint(folder.path)?.isPending ? { promote: own } : { keep: own };
  await saveWithPage(folder, () => runPage(portrait), files, checkpoint);
}

function holdsCheckpointOf(folder: string, { record: { checkpointStamp } }: Run): boolean {
  return checkpointStamp !== undefined && checkpointStamp === findCheckpoint(folder)?.stamp;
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
