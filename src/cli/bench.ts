import * as z from 'zod/mini';
import { usableCores } from '../cores.js';
import { InputError } from '../errors.js';
import { jsonText } from '../files/json.js';
import { inputsOf } from '../files/output-folder.js';
import { TOPOLOGIES } from '../graph/topologies.js';
import { generatedExperiment } from '../inputs/experiments/generated.js';
import { choice, listOf, parseOptions, text, whole } from '../options/kinds.js';
import { OPTION_GROUPS } from '../options/options.js';
import { planExperiment } from '../plan/experiment.js';
import { commandLine } from '../report/command-line.js';
import { saveWithPage } from '../report/page.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { newRecord, recordFiles } from '../studies/bench/record.js';
import { runSweep, type Sweep, type SweepSeries } from '../studies/bench/sweep.js';
import { sweepPage } from '../studies/bench/sweep-page.js';
import { oversubscriptionNotice, sweepHeading, sweepLines } from '../studies/bench/sweep-table.js';
import type { Command } from './command.js';
import { EXIT } from './exit-status.js';
import { type Arguments, pick, readConfig } from './flags.js';
import { interruption } from './interruption.js';
import { createLogger } from './logger.js';
import { planNamedRun, RUN_SHAPE } from './run.js';
import { planFiles, TRAIN_SHAPE } from './train.js';
import { OUTPUT_OPTIONS, withOutput } from './training-command.js';

const { Network, Model, Solver } = OPTION_GROUPS;
const GROUPS = {
  'Swept (commas between values)': {
    nodes: listOf(Network.nodes, 'Nodes; under weak scaling, for each worker. By default 100,2000'),
    workers: listOf(Network.workers, 'Workers; by default 1, 2, 4 and so on up to the usable cores'),
    hidden: listOf(Model.hidden, 'Hidden units, L'),
    topology: listOf(text('', 'a topology', TOPOLOGIES), 'Topologies'),
    solver: listOf(Solver.solver, 'Solvers'),
    scaling: listOf(
      choice('', ['strong', 'weak']),
      'strong keeps the network as it is; weak grows it with the workers. By default both',
    ),
  },
  Method: {
    repeats: whole('Timed runs of each case; 3 by default', 1, 1000),
    warmUps: whole('Untimed runs before those; 1 by default', 0, 1000),
    rounds: whole('Rounds in a run; by default as many as take 0.4 s', 1, 1e9),
    rows: whole('Generated rows on each node; 50 by default', 1, 1e6),
    kernels: Solver.kernels,
    seed: Model.seed,
  },
  'In and out': {
    config: text("Time this run's data and settings, not generated rows", 'a file'),
    out: text('Folder for report.html, bench.csv and bench.json', 'a folder'),
    force: OUTPUT_OPTIONS.force,
    json: OUTPUT_OPTIONS.json,
  },
};
const SHAPE = { ...GROUPS['Swept (commas between values)'], ...GROUPS.Method, ...GROUPS['In and out'] };
type Options = z.output<z.ZodMiniObject<typeof SHAPE>>;

export const benchCommand: Command = {
  name: 'bench',
  describe: 'Measure how rounds scale with nodes and workers on this machine',
  positionals: {},
  flags: GROUPS,
  examples: [
    ['--nodes 1000 --workers 1,2,4,8 --out scaling', 'Strong and weak scaling on generated rows'],
    ['--config run/result.json --solver admm,pushsum', 'Two solvers on the data of a saved run'],
  ],
  async execute(flags) {
    const options = parseOptions(z.object(SHAPE), pick(flags, SHAPE));
    const base = readConfig(options.config, { ...RUN_SHAPE, ...TRAIN_SHAPE });
    const sweep = sweepOf(options, base);
    // A slip in the last case should not cost the user all the cases before it.
    for (const { scaling: _, ...series } of sweep.series) await sweep.planFor({ ...series, workers: 1 });

    const record = newRecord(options.config ?? 'generated', sweep.warmUps, sweep.repeats);
    const command = commandLine(['bench'], { ...options, out: undefined, force: undefined, json: undefined });
    const signal = interruption();
    const inputs = [base, options].flatMap(inputsOf);
    await withOutput(options.out, { kind: 'bench', force: options.force, inputs }, async (folder) => {
      if (!options.json) process.stdout.write(sweepHeading(record));
      // The series that ended are kept, whatever stopped the next, but a failure replaces nothing.
      let maySave = folder?.outputs().length === 0;
      try {
        for await (const measurements of runSweep(sweep, { signal })) {
          record.measurements.push(...measurements);
          if (!options.json) process.stdout.write(sweepLines(measurements, record.machine.cores));
        }
        if (options.json) process.stdout.write(jsonText(record));
        const notice = oversubscriptionNotice(record);
        if (notice && options.json) createLogger('warn', true).warn(notice);
        else if (notice) process.stdout.write(`\n${notice}\n`);
        maySave = true;
      } finally {
        if (folder && maySave && record.measurements.length > 0)
          await saveWithPage(folder, () => sweepPage(record, command), recordFiles(record));
      }
    });
    if (signal.aborted) process.exitCode = EXIT.interrupted;
  },
};

function sweepOf(options: Options, base: Arguments): Sweep {
  const { config, rows = 50, rounds, warmUps = 1, repeats = 3 } = options;
  const hasData = base.experiment !== undefined || base.files !== undefined;
  const savedNodes = (base.nodes as number | undefined) ?? (hasData ? undefined : 100);
  const { nodes = config ? [savedNodes] : [100, 2000] } = options;
  const { scaling = hasData ? ['strong' as const] : (['strong', 'weak'] as const) } = options;
  if (hasData && scaling.includes('weak')) {
    throw new InputError(
      'Weak scaling needs rows that grow with the nodes, so it takes generated data. Use --scaling strong.',
    );
  }
  const axes = { solver: options.solver, topology: options.topology, hidden: options.hidden, nodes };
  let series: SweepSeries[] = scaling.map((kind) => ({ scaling: kind }));
  for (const [key, values] of Object.entries(axes)) {
    if (values) series = series.flatMap((known) => values.map((value) => ({ ...known, [key]: value })));
  }

  const planFor: Sweep['planFor'] = (own) => {
    const varied = pick({ ...own, kernels: options.kernels, seed: options.seed }, RUN_SHAPE);
    // A saved γ suits only the graph that it was chosen for.
    const gamma = options.nodes || options.topology ? undefined : base.gamma;
    const args = {
      ...base,
      gamma,
      rounds: undefined,
      ...varied,
      tol: splitsColumns((own.solver ?? base.solver) as string) ? undefined : 0,
      reference: false,
    };
    if (hasData) return (base.files ? planFiles : planNamedRun)(args, {});
    return planExperiment(
      'generated',
      generatedExperiment(rows * (own.nodes ?? 1)),
      pick(args, { ...Network, ...Model, ...Solver }),
    );
  };
  const workers = [...new Set(options.workers ?? doublingsUpTo(usableCores()))].sort((a, b) => a - b);
  return { series, workers, warmUps, repeats, rounds, planFor };
}

function doublingsUpTo(most: number): number[] {
  return [...Array.from({ length: Math.ceil(Math.log2(most)) }, (_, power) => 2 ** power), most];
}
