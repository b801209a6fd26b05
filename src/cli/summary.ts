import { join } from 'node:path';
import { REPORT_FILE, SHAREABLE_FOLDER } from '../files/output-files.js';
import type { DryRun } from '../plan/dry-run.js';
import type { TextTable } from '../report/page.js';
import { type Line, outcomeLines } from '../report/run-summary.js';
import { settingLines } from '../report/setting-lines.js';
import type { Result } from '../results/result.js';
import { byteSize, counted, grouped } from '../text.js';

export function summary(result: Result, out?: string): string {
  const outcome = outcomeLines(result);
  if (out) outcome.push(['Saved', `${out}; open ${join(out, REPORT_FILE)}`]);
  if (out && result.privacy) outcome.push(['To share', `only ${join(out, SHAREABLE_FOLDER)}`]);
  return `${labelledLines(settingLines(result))}\n${result.message}\n\n${labelledLines(outcome)}`;
}

export function planSummary(plan: DryRun): string {
  const { nodesPerWorker, crossingLinks, graph, memory } = plan;
  const [least, most] = [Math.min(...nodesPerWorker), Math.max(...nodesPerWorker)];
  return labelledLines([
    ...settingLines(plan),
    [
      'Placement',
      `${least < most ? `${grouped(least)} to ` : ''}${counted(most, 'node')} on each worker; ` +
        `${grouped(crossingLinks)} of ${counted(graph.edges, 'link')} cross workers`,
    ],
    [
      'Memory',
      `about ${byteSize(memory.bytes)}, with ${byteSize(memory.largestWorkerBytes)} on the fullest worker`,
    ],
  ]);
}

export function labelledLines(lines: readonly Line[]): string {
  const width = Math.max(14, ...lines.map(([label]) => label.length + 1));
  return lines.map(([label, text]) => `${label.padEnd(width)}${text}\n`).join('');
}

export function alignedTable({ header, rows }: Required<TextTable>): string {
  const lines = [header, ...rows];
  const widths = header.map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  const padded = lines.map((cells) => cells.map((cell, i) => cell.padEnd(widths[i])).join('  '));
  return padded.map((line) => `${line.trimEnd()}\n`).join('');
}
