import { join } from 'node:path';
import * as z from 'zod/mini';
import { ReadCache } from '../data/read-cache.js';
import { InputError } from '../errors.js';
import { jsonText } from '../files/json.js';
import { COMPARE_JOURNAL_FILE, REPORT_FILE } from '../files/output-files.js';
import { inputsOf, type OutputFolder } from '../files/output-folder.js';
import { once } from '../logger.js';
import type { Hooks } from '../options/hooks.js';
import { choice, flagOf, listOf, parseOptions, positive, text, whole } from '../options/kinds.js';
import { DATA_OPTIONS, EXPERIMENT_OPTIONS, OPTION_GROUPS, type OwnDataOptions } from '../options/options.js';
import { ALL_EXPERIMENTS } from '../plan/experiment.js';
import { DEFAULT_SEED } from '../random.js';
import { commandLine } from '../report/command-line.js';
import { saveWithPage } from '../report/page.js';
import { type Comparison, comparisonOf, type Places, runComparison } from '../studies/compare/comparison.js';
import { curvesCsv, runsCsv } from '../studies/compare/comparison-csv.js';
import { comparisonPage } from '../studies/compare/comparison-page.js';
import { commonLines, comparisonTable, winnerLines } from '../studies/compare/comparison-table.js';
import { criterionFor, toleranceFor } from '../studies/compare/criterion.js';
import { checkedEntries, DEFAULT_SOLVERS, type Request } from '../studies/compare/entries.js';
import { parseGrid } from '../studies/compare/grid.js';
import { Journal } from '../studies/compare/journal.js';
import { MEASURES, type MeasureName } from '../studies/compare/measures.js';
import type { Command } from './command.js';
import { EXIT } from './exit-status.js';
import { type Arguments, pick, readConfig } from './flags.js';
import { interruption } from './interruption.js';
import { createLogger } from './logger.js';
import { ProgressBar } from './progress-bar.js';
import { planNamedRun, RUN_SHAPE } from './run.js';
import { alignedTable, labelledLines } from './summary.js';
import { planFiles, TRAIN_SHAPE } from './train.js';
import { CONFIG_OPTION, OUTPUT_OPTIONS, withOutput } from './training-command.js';

const { Network, Model, Faults, Links, DFOG } = OPTION_GROUPS;
const { solver, reference: _, ...Solver } = OPTION_GROUPS.Solver;
const { force, json, logLevel } = OUTPUT_OPTIONS;
const COMPARISON = {
  solver: listOf(
    solver,
    `Solvers or their files, with commas between; by default ${DEFAULT_SOLVERS.join(',')}`,
  ),
  grid: listOf(
    text('', 'a name with its values, such as c=0.1,1'),
    "Values to try for an option or a solver's parameter, as name=a,b. Repeat it for every combination",
  ),
  seeds: whole('Repeat with this many seeds, from --seed up, and show the spread', 1, 100),
  measure: choice('What the runs are judged by', Object.keys(MEASURES) as MeasureName[]),
  goal: positive(
    'The measure that a run must reach to win; for distance, by default what converged promises',
  ),
};
const IN_AND_OUT = {
  out: text(
    'Folder for the report, figures and tables. An interrupted comparison goes on from it',
    'a folder',
  ),
  force,
  json,
  logLevel,
};
const RUN_FLAGS = { ...DATA_OPTIONS, ...Network, ...Model, ...Solver, ...Faults, ...Links, ...DFOG };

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
    Links,
    DFOG,
    'In and out': { ...CONFIG_OPTION, ...IN_AND_OUT },
  },
  examples: [
    ['mnist --out race', 'Four solvers, with curves in race/report.html'],
    ['homes.csv --target price --solver admm,./mine.mjs --seeds 5', 'Your own against ADMM, five times'],
    ['sinc --solver dcelm,admm --grid gamma=0.1,0.4 --grid c=1,256', 'Two races, with DC-ELM tuned in each'],
  ],
  async execute(flags) {
    const { out, json = false, ...options } = parseOptions(z.object(IN_AND_OUT), pick(flags, IN_AND_OUT));
    const { debug, info, warn } = createLogger(options.logLevel ?? 'info', json);
    const logger = { debug, info: once(info), warn: once(warn) };
    const hooks: Hooks = { logger, signal: interruption(), cache: new ReadCache() };
    const { request, wanted } = requestIn(flags, hooks);
    const entries = await checkedEntries(request, hooks);
    const criterion = criterionFor(wanted, entries);

    const journal = out === undefined ? undefined : new Journal(out, [flags.data, request]);
    const inputs = entries.flatMap((entry) => inputsOf({ ...entry.options, files: flags.data }));
    const claim = {
      kind: 'compare',
      force: options.force || journal?.isOwn,
      inputs: [...new Set(inputs)],
    } as const;
    await withOutput(out, claim, async (folder) => {
      const bar = new ProgressBar();
      const places: Places = [];
      // The runs that ended are kept, whatever stopped the next, but a failure replaces nothing.
      let maySave = folder?.outputs().length === 0;
      try {
        await runComparison(request, entries, places, {
          ...hooks,
          journal,
          onProgress: bar.showRuns.bind(bar),
        });
        maySave = true;
      } finally {
        bar.clear();
        if (places.some(Boolean)) {
          const comparison = comparisonOf(places, request.grid, criterion);
          print(comparison, json, out === undefined);
          if (folder && maySave) await save(comparison, commandIn(flags), json, folder);
        }
      }
    });
    if (hooks.signal?.aborted) process.exitCode = EXIT.interrupted;
  },
};

/** The solvers and the seeds may be given in the grid too, but are no part of it. */
function requestIn(
  flags: Arguments,
  hooks: Hooks,
): { request: Request; wanted: Parameters<typeof criterionFor>[0] } {
  const {
    grid: pieces = [],
    seeds,
    measure,
    goal,
    ...own
  } = parseOptions(z.object(COMPARISON), pick(flags, COMPARISON));
  const config = readConfig(flags.config, { ...RUN_SHAPE, ...TRAIN_SHAPE });
  const [hidden] = Object.keys(pick(config, OPTION_GROUPS.Privacy));
  if (hidden)
    throw new InputError(
      `compare runs its solvers in the clear, and ${flags.config} has "${hidden}". Take that out, or use train.`,
    );
  const flagged = pick(flags, RUN_FLAGS);
  const given = parseOptions(z.object(RUN_FLAGS), { ...pick(config, RUN_FLAGS), ...flagged });
  // These may instead name a solver's parameters, so their values are checked once the solver is known.
  const { mu: _mu, lambda: _lambda, steps: _steps, ...checked } = RUN_FLAGS;
  const whole = parseGrid(pieces, { ...checked, solver });
  const twice = whole.find(({ name }) =>
    Object.hasOwn({ ...flagged, ...own, ...(seeds && { seed: seeds }) }, name),
  );
  if (twice)
    throw new InputError(`${flagOf(twice.name)} is both in --grid and set by a flag. Leave one out.`);
  const tol = given.tol ?? toleranceFor({ measure, goal });
  const valuesOf = <T>(wanted: string): T[] | undefined =>
    whole.find(({ name }) => name === wanted)?.values as T[] | undefined;
  const grid = whole.filter(({ name }) => name !== 'solver' && name !== 'seed');
  const solvers = valuesOf<string>('solver') ?? own.solver;
  const request = {
    solvers: solvers && [...new Set(solvers)],
    seeds:
      valuesOf<number>('seed') ??
      Array.from({ length: seeds ?? 1 }, (_, i) => (given.seed ?? DEFAULT_SEED) + i),
    grid,
    given: tol === undefined ? given : { ...given, tol },
    planFor: plannerFor(
      { ...config, ...pick(flags, EXPERIMENT_OPTIONS), data: flags.data },
      [...Object.keys(given), ...grid.map(({ name }) => name)],
      hooks,
    ),
  };
  return { request, wanted: { measure, goal } };
}

/** `named` has the options that the user set, in a flag or in the grid. */
function plannerFor(flags: Arguments, named: readonly string[], hooks: Hooks): Request['planFor'] {
  const data = flags.data as string[];
  if (data.length > 1 || !Object.hasOwn(ALL_EXPERIMENTS, data[0]))
    return (own: OwnDataOptions) => planFiles({ ...own, files: data }, hooks);
  if (named.some((name) => Object.hasOwn(DATA_OPTIONS, name)))
    throw new InputError(
      `${data[0]} is an experiment, and takes none of the Data flags. For a file of that name, write ./${data[0]}.`,
    );
  return (own) => planNamedRun({ ...own, ...pick(flags, EXPERIMENT_OPTIONS), experiment: data[0] }, hooks);
}

/** The command as it was given, but for where its results go. */
function commandIn(flags: Arguments): string {
  const shape = { ...COMPARISON, ...CONFIG_OPTION, ...EXPERIMENT_OPTIONS, ...RUN_FLAGS };
  return commandLine(['compare', ...(flags.data as string[])], pick(flags, shape));
}

function print(comparison: Comparison, asJson: boolean, lacksOut: boolean): void {
  const parts = [
    labelledLines(commonLines(comparison)),
    alignedTable(comparisonTable(comparison)),
    labelledLines(winnerLines(comparison)),
  ];
  const words = parts.flatMap((part) => (part ? `${part}\n` : [])).join('');
  process.stdout.write(
    asJson ? jsonText(comparison) : words + (lacksOut ? 'Add --out for the curves.\n' : ''),
  );
}

async function save(
  comparison: Comparison,
  command: string,
  isQuiet: boolean,
  folder: OutputFolder,
): Promise<void> {
  const files = {
    'compare.csv': curvesCsv(comparison),
    'compare-runs.csv': runsCsv(comparison),
    'compare.json': jsonText(comparison),
  };
  const isWhole = comparison.runs.length === comparison.plannedRuns;
  await saveWithPage(folder, () => comparisonPage(comparison, command), files, {
    keep: isWhole ? [] : [COMPARE_JOURNAL_FILE],
  });
  const advice = isWhole ? '' : 'Run the same command again to go on.\n';
  if (!isQuiet) process.stdout.write(`The curves are in ${join(folder.path, REPORT_FILE)}\n${advice}`);
}
