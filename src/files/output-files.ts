// The files that Coppice keeps in an output folder, and how it tells its own from a user's of the same name.
// It goes by what a file holds, so a folder needs no manifest, and can be copied or pruned freely.

import { closeSync, lstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const RESULT_FILE = 'result.json';
export const REPORT_FILE = 'report.html';
export const TRACE_FILE = 'trace.json';
export const PROFILE_FILE = 'profile.json';
export const FIGURE_FOLDER = 'report-figures';
export const CHECKPOINT_FILE = 'checkpoint.safetensors';
export const CHECKPOINT_DATA_FILE = 'checkpoint-data.safetensors';
/** The runs of a comparison that has not ended. */
export const COMPARE_JOURNAL_FILE = 'compare-journal.jsonl';
/** Holds a new run's checkpoint for as long as an old run stands in the folder. */
export const PENDING_FOLDER = '.coppice-pending';

/** Holds all of a private run that may be shared, and nothing else. */
export const SHAREABLE_FOLDER = 'shareable';

export const CHECKPOINT_FILES = [CHECKPOINT_FILE, CHECKPOINT_DATA_FILE];
const PENDING_FILES = CHECKPOINT_FILES.map((name) => `${PENDING_FOLDER}/${name}`);
const PAGE = [REPORT_FILE, FIGURE_FOLDER];

/** Lists the files that each kind of work may replace. The first is written last, so it shows that the rest are whole. */
export const OUTPUT_FILES = {
  run: [
    RESULT_FILE,
    ...['model.safetensors', 'nodes.safetensors', 'report.safetensors'],
    ...['graph.txt', 'rounds.csv', TRACE_FILE],
    ...[RESULT_FILE, 'model.safetensors'].map((name) => `${SHAREABLE_FOLDER}/${name}`),
    ...PAGE,
    ...CHECKPOINT_FILES,
    ...PENDING_FILES,
  ],
  checkpoint: [RESULT_FILE, ...CHECKPOINT_FILES, ...PENDING_FILES],
  report: PAGE,
  compare: ['compare.json', 'compare.csv', 'compare-runs.csv', COMPARE_JOURNAL_FILE, ...PAGE],
  bench: ['bench.json', 'bench.csv', ...PAGE],
  profile: [PROFILE_FILE, TRACE_FILE],
  reproduce: ['reproduce.json', ...PAGE],
};
export type OutputKind = keyof typeof OUTPUT_FILES;

/** Any other file among the figures is the user's, and is left alone. */
const FIGURE =
  /^((network|strong|weak|(distance|cost-gap|gradient-norm|test-error|running-loss)-by|tuning|dcelm|dfog)-[a-z\d-]+|(loss-)?regret|regret-per-row|(running|test)-error|fit(-\d)?|loss|cost|disagreement|distance|confusion|round-time|workers|traffic)\.svg$/;

/** Each of Coppice's files is known by the end of its name and the start of its content. */
const OPENINGS: [ending: string, opening: RegExp][] = [
  ['.safetensors', /^.{8}\{.*?"__metadata__":\{"format":"coppice-/s],
  [TRACE_FILE, /^\[\{"ph":"M","name":"process_name",.*"name":"coppice/],
  ['.json', /^\{\s*"formatVersion":\s*\d+,\s*"(settings|machine)":/],
  ['rounds.csv', /^round,wall_us,compute_us,/],
  ['compare.csv', /^solver,seed,/],
  ['compare-runs.csv', /^solver,seed,/],
  [COMPARE_JOURNAL_FILE, /^\{"format":"coppice-compare-journal",/],
  ['bench.csv', /^scaling,solver,/],
  [
    '.html',
    /^<!doctype html>\n<html lang="en">\n.{0,300}content="default-src 'none'; style-src 'unsafe-inline'">/s,
  ],
  ['.svg', /^<svg xmlns="[^"]+" xmlns:xlink="[^"]+" version="1.1" class="marks"/],
];
/** A checkpoint's header may list thousands of tensors before its metadata. */
const OPENING_BYTES = 1 << 22;

/** Whether work of this kind may write the file. Names have `/` between their parts. */
export function isOutputName(kind: OutputKind, name: string): boolean {
  const figure = name.startsWith(`${FIGURE_FOLDER}/`) && FIGURE.test(name.slice(FIGURE_FOLDER.length + 1));
  return OUTPUT_FILES[kind].includes(figure ? FIGURE_FOLDER : name);
}

/** All that is in the folder under a name that work of this kind may write. */
export function outputsIn(folder: string, kind: OutputKind): string[] {
  return OUTPUT_FILES[kind].flatMap((name) => {
    const entry = lstatSync(join(folder, name), { throwIfNoEntry: false });
    if (!entry) return [];
    if (name !== FIGURE_FOLDER || !entry.isDirectory()) return [name];
    const figures = readdirSync(join(folder, name)).filter((figure) => FIGURE.test(figure));
    return figures.map((figure) => `${name}/${figure}`);
  });
}

export function isCoppiceFile(folder: string, name: string): boolean {
  const path = join(folder, name);
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  if (name === 'graph.txt') return isCoppiceFile(folder, RESULT_FILE) && isGraphOfRun(folder, path);
  return OPENINGS.find(([ending]) => name.endsWith(ending))?.[1].test(openingOf(path)) ?? false;
}

/** An edge list has no mark of its own, so it must have the links that the result beside it counts. */
function isGraphOfRun(folder: string, path: string): boolean {
  const edges = /"edges":\s*(\d+)/.exec(readFileSync(join(folder, RESULT_FILE), 'latin1'))?.[1];
  const bytes = readFileSync(path);
  let links = 0;
  for (let start = 0; start < bytes.length; start = bytes.indexOf('\n', start) + 1 || Infinity)
    if (bytes[start] !== '#'.charCodeAt(0)) links++;
  return links === Number(edges) && /^(#.*\n)*(\d+ \d+ \S+\n|$)/.test(openingOf(path));
}

function openingOf(path: string): string {
  const [file, bytes] = [openSync(path, 'r'), Buffer.allocUnsafe(OPENING_BYTES)];
  try {
    return bytes.toString('latin1', 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Whether two paths lead to one file or folder, through links or not. */
export function isSameFile(a: string, b: string): boolean {
  try {
    const [first, second] = [a, b].map((path) => statSync(path, { bigint: true }));
    return first.dev === second.dev && first.ino === second.ino;
  } catch {
    return false;
  }
}
