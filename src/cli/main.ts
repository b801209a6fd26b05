#!/usr/bin/env node
import type { Argv } from 'yargs';
import { InputError, RunError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import { coppiceVersion } from '../machine.js';
import { benchCommand } from './bench.js';
import type { Command } from './command.js';
import { compareCommand } from './compare.js';
import { COMPLETION_REQUEST, completionCommand, completions } from './completion.js';
import { EXIT } from './exit-status.js';
import { addFlags } from './flags.js';
import { hostCommand } from './host.js';
import { predictCommand } from './predict.js';
import { reportCommand } from './report.js';
import { reproduceCommand } from './reproduce.js';
import { resumeCommand } from './resume.js';
import { runCommand } from './run.js';
import { trainCommand } from './train.js';
import { updateCommand } from './update.js';

import yargs = require('yargs/yargs');

const COMMANDS: readonly Command[] = [
  runCommand,
  trainCommand,
  predictCommand,
  resumeCommand,
  updateCommand,
  hostCommand,
  reportCommand,
  compareCommand,
  benchCommand,
  reproduceCommand,
  completionCommand,
];
const USAGE =
  'Train one model across a network of nodes that keep their data.\n\nUsage: $0 <command> [options]';

function parserFor(args: string[], scriptName: string): Argv {
  return yargs(args)
    .scriptName(scriptName)
    .strict()
    .locale('en')
    .parserConfiguration({ 'dot-notation': false, 'strip-dashed': true })
    .version(coppiceVersion())
    .wrap(Math.min(110, process.stdout.columns || 110))
    .fail((message) => {
      throw new InputError(`${message.replace(/\s+/g, ' ')}. See ${scriptName} --help.`);
    });
}

/** yargs would drop a lone dash. */
function standardInputAsPath(word: string): string {
  return word === '-' ? STANDARD_INPUT : word;
}

function usageOf(name: string, { positionals }: Command): string {
  return [name, ...Object.keys(positionals)].join(' ');
}

function declare(parser: Argv, { positionals, flags, examples }: Command): void {
  addFlags(parser, flags);
  for (const [usage, describe] of Object.entries(positionals))
    parser.positional(usage.replace(/\W/g, ''), { type: 'string', describe });
  for (const [words, effect] of examples) parser.example(`$0 ${words}`.trim(), effect);
}

async function main(args: string[]): Promise<void> {
  if (args[0] === COMPLETION_REQUEST) {
    process.stdout.write(completions(COMMANDS, args.slice(2)).join('\n'));
    return;
  }
  const command = COMMANDS.find(({ name }) => name === args[0]);
  if (command) {
    // A parser of its own, since yargs lays out a subcommand's whole help, at 20 ms, each time that it runs.
    const parser = parserFor(args.slice(1).map(standardInputAsPath), `coppice ${command.name}`);
    parser.command(usageOf('$0', command), command.describe, (own) => declare(own, command));
    await command.execute(parser.parseSync());
    return;
  }
  const parser = parserFor(args, 'coppice').usage(USAGE).demandCommand(1, 'Name a command');
  for (const each of COMMANDS) parser.command(usageOf(each.name, each), each.describe);
  parser.example('$0 run sinc --out run', 'A first run, with its report.html').parseSync();
  throw new InputError('Put the command first, before its options. See coppice --help.');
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

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

main(process.argv.slice(2)).catch(report);
