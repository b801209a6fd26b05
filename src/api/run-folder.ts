import { CHECKPOINT_FILES, RESULT_FILE, SHAREABLE_FOLDER, TRACE_FILE } from '../files/output-files.js';
import { inputsOf, OutputFolder } from '../files/output-folder.js';
import { findCheckpoint } from '../formats/checkpoint-file.js';
import { NODES_FILE, writeNodes } from '../formats/nodes-file.js';
import { REPORT_DATA_FILE, writeReportData } from '../formats/report-file.js';
import { resultText, shareableResultText } from '../formats/result-file.js';
import { formatEdgeList } from '../graph/edge-list.js';
import { MODEL_FILE } from '../prediction/model-file.js';
import { saveWithPage } from '../report/page.js';
import { roundsCsv } from '../report/rounds-csv.js';
import type { ReportSource } from '../report/run/report-data.js';
import { reportDataOf } from '../report/run/report-data.js';
import { runPage } from '../report/run/run-page.js';
import { traceEvents, traceJson } from '../report/trace.js';
import type { RunRecord } from '../results/record.js';

/** What is saved of a `Run`. */
interface FinishedRun {
  readonly record: ReportSource & Pick<RunRecord, 'owner' | 'checkpointStamp' | 'gathers'>;
  betaOf(node: number): Float64Array;
}

/** Claims the folder and saves the run in it. A folder whose checkpoint is the run's own needs no `force`. */
export function saveRunIn(path: string, run: FinishedRun, force: boolean): Promise<void> {
  const claim = {
    force: force || holdsCheckpointOf(path, run),
    inputs: inputsOf(run.record.result.settings),
  };
  return OutputFolder.hold(path, { kind: 'run', ...claim }, (folder) => saveRun(folder, run));
}

export async function saveRun(folder: OutputFolder, run: FinishedRun): Promise<void> {
  const { result, graph, model, owner, timings, gathers } = run.record;
  const betas = Array.from({ length: graph.nodes }, (_, node) => run.betaOf(node));
  const reportData = reportDataOf(run.record);
  const files = {
    [RESULT_FILE]: resultText(result),
    [MODEL_FILE]: (path: string) => model.save(path),
    [REPORT_DATA_FILE]: (path: string) => writeReportData(path, reportData),
    [NODES_FILE]: (path: string) => writeNodes(path, { betas, outputs: result.data.outputs, owner }),
    'graph.txt': formatEdgeList(graph),
    'rounds.csv': roundsCsv(run.record),
    [TRACE_FILE]: traceJson(
      traceEvents(timings, gathers && { index: result.settings.index as number, gathers }),
    ),
    ...(result.privacy && {
      [`${SHAREABLE_FOLDER}/${MODEL_FILE}`]: (path: string) => model.save(path),
      [`${SHAREABLE_FOLDER}/${RESULT_FILE}`]: shareableResultText(result),
    }),
  };
  // Any other run's checkpoint goes with that run.
  const own = holdsCheckpointOf(folder.path, run) ? CHECKPOINT_FILES : [];
  const checkpoint = findCheckpoint(folder.path)?.isPending ? { promote: own } : { keep: own };
  await saveWithPage(folder, () => runPage(reportData), files, checkpoint);
}

function holdsCheckpointOf(folder: string, { record: { checkpointStamp } }: FinishedRun): boolean {
  return checkpointStamp !== undefined && checkpointStamp === findCheckpoint(folder)?.stamp;
}
