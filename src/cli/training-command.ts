import * as z from 'zod/mini';
import type { Run } from '../api/run.js';
import { saveRun } from '../api/run-folder.js';
import { planAndRun } from '../api/train.js';
import { InputError } from '../errors.js';
import { jsonText } from '../files/json.js';
import { type Claim, checkOutputFolder, inputsOf, OutputFolder } from '../files/output-folder.js';
import { resultText } from '../formats/result-file.js';
import type { Hooks } from '../options/hooks.js';
import { choice, described, numberThat, parseOptions, text, toggle } from '../options/kinds.js';
import { dryRun } from '../plan/dry-run.js';
import type { RunPlan } from '../plan/run-plan.js';
import type { Result } from '../results/result.js';
import { EXIT } from './exit-status.js';
import { type Arguments, pick } from './flags.js';
import { interruption } from './interruption.js';
import { createLogger, LOG_LEVELS } from './logger.js';
import { ProgressBar } from './progress-bar.js';
import { planSummary, summary } from './summary.js';

export const OUTPUT_OPTIONS = {
  out: text('Folder to save the run in', 'a folder'),
  force: toggle('Replace a run already in that folder'),
  checkpoint: described(
    z.union([z.literal(['', true]), numberThat((rounds) => Number.isInteger(rounds) && rounds > 0)]),
    {
      help: 'Keep a checkpoint in --out, for resume and update: every ten seconds, or every so many rounds',
      expects: 'a number of rounds. Give one, or give --checkpoint alone after the files',
      mayBeBare: true,
    },
  ),
  json: toggle('Print the result as JSON'),
  dryRun: toggle('Print the plan of the run, and do not train'),
  logLevel: choice('What to log on stderr', LOG_LEVELS),
};

export const CONFIG_OPTION = {
  config: text('JSON file of options, or a result.json to repeat; flags override it', 'a file'),
};

type OutputOptions = z.output<z.ZodMiniObject<typeof OUTPUT_OPTIONS>>;

function outputOptionsIn(args: Arguments): OutputOptions {
  const options = parseOptions(z.object(OUTPUT_OPTIONS), pick(args, OUTPUT_OPTIONS));
  if (!options.out && options.checkpoint !== undefined)
    throw new InputError('--checkpoint needs the --out folder to keep it in.');
  return options;
}

function claimOf(args: Arguments, { force }: OutputOptions): Claim {
  return { kind: 'run', force, inputs: inputsOf(args) };
}

/** Holds the --out folder, if there is one, for as long as `work` takes. */
export function withOutput(
  out: string | undefined,
  claim: Claim,
  work: (folder?: OutputFolder) => Promise<void>,
): Promise<void> {
  return out ? OutputFolder.hold(out, claim, work) : work();
}

function hooksFor(
  { out, json = false, logLevel = 'info', checkpoint }: OutputOptions,
  claimed?: OutputFolder,
): Hooks {
  const rounds = typeof checkpoint === 'number' ? checkpoint : undefined;
  return {
    logger: createLogger(logLevel, json),
    signal: interruption(),
    checkpoint: out && checkpoint !== undefined ? { folder: out, rounds, claimed } : undefined,
  };
}

/** Carries out a plan or, with `--dry-run`, prints it. */
export async function present(args: Arguments, planFor: (hooks: Hooks) => Promise<RunPlan>): Promise<void> {
  if (!args.dryRun) return presentRun(args, (hooks) => planAndRun(planFor, hooks));
  const options = outputOptionsIn(args);
  if (options.out) checkOutputFolder(options.out, claimOf(args, options));
  const hooks = hooksFor(options);
  const plan = await dryRun(await planFor(hooks), hooks);
  process.stdout.write(options.json ? jsonText(plan) : planSummary(plan));
  if (plan.refusal) throw new InputError(plan.refusal);
}

/** Wraps `train` in what every training command needs: logs, progress, Ctrl-C, saving and the summary. */
export async function presentRun(args: Arguments, train: (hooks: Hooks) => Promise<Run>): Promise<void> {
  const options = outputOptionsIn(args);
  await withOutput(options.out, claimOf(args, options), async (folder) => {
    const bar = new ProgressBar();
    const hooks: Hooks = { ...hooksFor(options, folder), onProgress: (progress) => bar.show(progress) };
    const run = await train(hooks).finally(() => bar.clear());

    // The result is printed even if the folder cannot be written.
    const saving = folder ? saveRun(folder, run) : Promise.resolve();
    const saved = await saving.then(
      () => options.out,
      () => undefined,
    );
    printResult(run.result, options.json ?? false, saved);
    await saving;
    if (run.record.refusal) throw run.record.refusal;
  });
}

export function printResult(result: Result, json: boolean, folder?: string): void {
  process.stdout.write(json ? resultText(result) : summary(result, folder));
  if (result.status === 'interrupted') process.exitCode = EXIT.interrupted;
  if (result.status === 'diverged') {
    process.exitCode = EXIT.failed;
    if (json) process.stderr.write(`coppice: ${result.message}\n`);
  }
}
