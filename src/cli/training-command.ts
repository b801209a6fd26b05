import * as z from 'zod/mini';
import type { Hooks } from '../training/hooks.js';
import { choice, parseOptions, text, toggle } from '../training/option-kinds.js';
import type { Run } from '../training/run.js';
import { EXIT } from './exit-status.js';
import { type Arguments, pick } from './flags.js';
import { createLogger, LOG_LEVELS } from './logger.js';
import { ProgressBar } from './progress-bar.js';
import { summary } from './summary.js';

export const OUTPUT_OPTIONS = {
  out: text('Folder to save the run in', 'a folder'),
  force: toggle('Replace a run already in that folder'),
  json: toggle('Print the result as JSON'),
  logLevel: choice('What to log on stderr', LOG_LEVELS),
};

export const CONFIG_OPTION = {
  config: text('JSON file of options, or a result.json to repeat; flags override it', 'a file'),
};

/** What every command that trains does around its training: logs, progress, Ctrl-C, saving and the summary. */
export async function present(args: Arguments, train: (hooks: Hooks) => Promise<Run>): Promise<void> {
  const options = parseOptions(z.object(OUTPUT_OPTIONS), pick(args, OUTPUT_OPTIONS));
  const { out, force = false, json = false, logLevel = 'info' } = options;
  if (out) (await import('../training/run-folder.js')).checkRunFolder(out, force);

  const bar = new ProgressBar();
  const run = await train({
    logger: createLogger(logLevel, json),
    onProgress: (progress) => bar.show(progress),
    signal: interruption(),
  }).finally(() => bar.clear());

  const { result } = run;
  // The result is printed even if the folder cannot be written.
  const saving = out ? run.save(out, { force }) : Promise.resolve();
  const saved = await saving.then(
    () => out,
    () => undefined,
  );
  process.stdout.write(json ? `${JSON.stringify(result, null, 2)}\n` : summary(result, saved));
  await saving;
  if (result.status === 'interrupted') process.exitCode = EXIT.interrupted;
  if (result.status === 'diverged') {
    process.exitCode = EXIT.failed;
    if (json) process.stderr.write(`coppice: ${result.message}\n`);
  }
}

/** Ctrl-C asks for an orderly stop. A second, a moment later, ends the process. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt = Infinity;
  const interrupt = (): void => {
    // npm passes Ctrl-C on to a child that has had it already, so one key press can arrive twice.
    if (performance.now() - firstAt > 300) process.exit(EXIT.interrupted);
    firstAt = Math.min(firstAt, performance.now());
    controller.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return controller.signal;
}
