import { InputError, RunError } from '../errors.js';
import { causeOf } from '../files/failures.js';
import { nativeAdvice } from '../kernels/load.js';
import { benchCommand } from './bench.js';
import type { Command } from './command.js';
import { compareCommand } from './compare.js';
import { COMPLETION_REQUEST, completionCommand, completions } from './completion.js';
import { EXIT } from './exit-status.js';
import { exportCommand } from './export.js';
import type { Arguments } from './flags.js';
import { hostCommand } from './host.js';
import { keygenCommand } from './keygen.js';
import { createLogger, LOG_LEVELS } from './logger.js';
import { parseCommand, parserFor, usageOf } from './parser.js';
import { predictCommand } from './predict.js';
import { profileCommand } from './profile.js';
import { reportCommand } from './report.js';
import { reproduceCommand } from './reproduce.js';
import { resumeCommand } from './resume.js';
import { runCommand } from './run.js';
import { trainCommand } from './train.js';
import { updateCommand } from './update.js';

const COMMANDS: readonly Command[] = [
  runCommand,
  trainCommand,
  predictCommand,
  exportCommand,
  resumeCommand,
  updateCommand,
  hostCommand,
  keygenCommand,
  profileCommand,
  reportCommand,
  compareCommand,
  benchCommand,
  reproduceCommand,
  completionCommand,
];
const USAGE =
  'Train one model across a network of nodes that keep their data.\n\nUsage: $0 <command> [options]';

async function main(args: string[]): Promise<void> {
  if (args[0] === COMPLETION_REQUEST) {
    process.stdout.write(completions(COMMANDS, args.slice(2)).join('\n'));
    return;
  }
  const command = COMMANDS.find(({ name }) => name === args[0]);
  if (command) {
    const flags = parseCommand(command, args.slice(1));
    await command.execute(flags);
    if (Object.values(command.flags).some((group) => 'kernels' in group)) adviseOnKernels(flags);
    return;
  }
  const parser = parserFor(args, 'coppice').usage(USAGE).demandCommand(1, 'Name a command');
  for (const each of COMMANDS) parser.command(usageOf(each.name, each), each.describe);
  parser.example('$0 run sinc --out run', 'A first run, with its report.html').parseSync();
  throw new InputError('Put the command first, before its options. See coppice --help.');
}

/** A user who chose a back end needs no advice. */
function adviseOnKernels({ kernels, logLevel, json }: Arguments): void {
  const advice = kernels === undefined && nativeAdvice();
  if (advice)
    createLogger(LOG_LEVELS.find((level) => level === logLevel) ?? 'info', json === true).info(advice);
}

function report(error: unknown): void {
  const end = (status: number, message: string): void => {
    process.stderr.write(`coppice: ${message}\n`);
    process.exitCode = status;
  };
  if (error instanceof InputError) end(EXIT.badInput, error.message);
  else if (error instanceof RunError) end(EXIT.failed, error.message);
  else if (error instanceof Error && error.name === 'AbortError') {
    end(EXIT.interrupted, 'Interrupted before there was a result, so none was saved.');
  } else throw error;
}

process.stdout.once('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe early, which is no failure.
  if (error.code !== 'EPIPE') report(new RunError(`Cannot print the results: ${causeOf(error)}.`));
});
// The work goes on, and is saved, though its terminal has closed or its log has filled the disk.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

main(process.argv.slice(2)).catch(report);
