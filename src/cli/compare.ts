import { join } from 'node:path';
import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { csvTable } from '../files/csv.js';
import { jsonText } from '../files/json.js';
import { REPORT_FILE } from '../files/output-files.js';
import { inputsOf, type OutputFolder } from '../files/output-folder.js';
import { once } from '../logger.js';
import type { Hooks } from '../options/hooks.js';
import { listOf, parseOptions, text, whole } from '../options/kinds.js';
import { DATA_OPTIONS, EXPERIMENT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { ALL_EXPERIMENTS } from '../plan/experiment.js';
import { saveWithPage } from '../report/page.js';
import {
  type Comparison,
  type ComparisonPlan,
  newComparison,
  runComparison,
} from '../studies/compare/comparison.js';
import { commonLines, comparisonPage } from '../studies/compare/comparison-page.js';
import { comparisonTable } from '../studies/compare/comparison-table.js';
import type { Command } from './command.js';
import { EXIT } from './exit-status.js';
import { pick } from './flags.js';
import { interruption } from './interruption.js';
import { createLogger } from './logger.js';
import { ProgressBar } from './progress-bar.js';
import { planNamedRun } from './run.js';
import { alignedTable, labelledLines } from './summary.js';
import { planFiles } from './train.js';
import { OUTPUT_OPTIONS, withOutput } from './training-command.js';

const DEFAULT_SOLVERS = ['dcelm', 'admm', 'tree', 'pushsum'];

const { Network, Model, Faults } = OPTION_GROUPS;
const { solver, reference: _, ...Solver } = OPTION_GROUPS.Solver;
const { force, json, logLevel } = OUTPUT_OPTIONS;
const COMPARISON = {
  solver: listOf(
    solver,
    `Solvers or their files, with commas between; by default ${DEFAULT_SOLVERS.join(',')}`,
  ),
  seeds: whole('Repeat with this many seeds, from --seed up, and show the spread', 1, 100),
};
const IN_AND_OUT = {
  out: text('Folder for report.html, compare.csv and compare.json', 'a folder'),
  force,
  json,
  logLevel,
};
const RUN_FLAGS = { ...DATA_OPTIONS, ...Network, ...Model, ...Solver, ...Faults, ...EXPERIMENT_OPTIONS };

export const compareCommand: Command = {
  name: 'compare',
  describe: 'Run several solvers on the same data, graph and seed',
  positionals: { '<data..>': "An experiment's name, or files as for coppice train" },
  suggestions: Object.keys(ALL_EXPERIMENTS),
  flags: {
    Comparison: COMPARISON,
    Data: { ...DATA_OPTIONS, ...EXPERIMENT_OPTIONS },
    Network,
    Model,
    Solver,
    Faults,
    'In and out': IN_AND_OUT,
  },
  examples: [
    ['mnist --out race', 'Four solvers, with curves in race/report.html'],
    ['homes.csv --target price --solver admm,./mine.mjs --seeds 5', 'Your own against ADMM, five times'],
  ],
  async execute(flags) {
    const shape = { ...COMPARISON, ...IN_AND_OUT };
    const {
      solver: solvers = DEFAULT_SOLVERS,
      seeds = 1,
      out,
      ...options
    } = parseOptions(z.object(shape), pick(flags, shape));
    const given = parseOptions(z.object(RUN_FLAGS), pick(flags, RUN_FLAGS));

    const { debug, info, warn } = createLogger(options.logLevel ?? 'info', options.json ?? false);
    const bar = new ProgressBar();
    const hooks: Hooks = {
      logger: { debug, info: once(info), warn: once(warn) },
      onProgress: (progress) => bar.show(progress),
      signal: interruption(),
    };
    const plan = {
      solvers: [...new Set(solvers)],
      seeds,
      given,
      planFor: plannerFor(flags.data as string[], given, hooks),
    };
    const inputs = inputsOf({ ...given, files: flags.data });
    await withOutput(out, { kind: 'compare', force: options.force, inputs }, async (folder) => {
      const comparison = newComparison();
      // The runs that ended are kept, whatever stopped the next, but a failure replaces nothing.
      let maySave = folder?.outputs().length === 0;
      try {
        for await (const run of runComparison(plan, hooks)) comparison.runs.push(run);
        maySave = true;
      } finally {
        bar.clear();
        if (comparison.runs.length > 0) {
          print(comparison, options.json ?? false, out === undefined);
          if (folder && maySave) await save(comparison, options.json ?? false, folder);
        }
      }
    });
    if (hooks.signal?.aborted) process.exitCode = EXIT.interrupted;
  },
};

function plannerFor(
  data: readonly string[],
  given: Record<string, unknown>,
  hooks: Hooks,
): ComparisonPlan['planFor'] {
  if (data.length > 1 || !Object.hasOwn(ALL_EXPERIMENTS, data[0]))
    return (own) => planFiles({ ...own, files: data }, hooks);
  if (Object.keys(pick(given, DATA_OPTIONS)).length > 0)
    throw new InputError(
      `${data[0]} is an experiment, and takes none of the Data flags. For a file of that name, write ./${data[0]}.`,
    );
  return (own) => planNamedRun({ ...own, experiment: data[0] }, hooks);
}

function print(comparison: Comparison, asJson: boolean, lacksOut: boolean): void {
  const table = `${labelledLines(commonLines(comparison))}\n${alignedTable(comparisonTable(comparison))}\n`;
  process.stdout.write(
    asJson ? jsonText(comparison) : table + (lacksOut ? 'Add --out for the curves.\n' : ''),
  );
}

async function save(comparison: Comparison, isQuiet: boolean, folder: OutputFolder): Promise<void> {
  const steps = comparison.runs.flatMap(({ result: { settings }, curve }) =>
    curve.map((step) => ({ solver: settings.solver, seed: settings.seed, ...step })),
  );
  const files = { 'compare.csv': csvTable(steps), 'compare.json': jsonText(comparison) };
  await saveWithPage(folder, () => comparisonPage(comparison), files);
  if (!isQuiet) process.stdout.write(`The curves are in ${join(folder.path, REPORT_FILE)}\n`);
}
