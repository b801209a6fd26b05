#!/usr/bin/env node
import { createRequire } from 'node:module';
import type { Argv } from 'yargs';
import { InputError, RunError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import { benchCommand } from './bench.js';
import type { Command } from './command.js';
import { EXIT } from './exit-status.js';
import { predictCommand } from './predict.js';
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
  benchCommand,
];
const USAGE =
  'Train one model across a network of nodes that keep their data.\n\nUsage: $0 <command> [options]';

function parserFor(args: string[], scriptName: string): Argv {
  return yargs(args)
    .scriptName(scriptName)
    .strict()
    .locale('en')
    .parserConfiguration({ 'dot-notation': false, 'strip-dashed': true })
    .version(createRequire(import.meta.url)('#package').version)
    .wrap(Math.min(110, process.stdout.columns || 110))
    .fail((message) => {
      throw new InputError(`${message.replace(/\s+/g, ' ')}. See ${scriptName} --help.`);
    });
}

/** yargs would drop a lone dash. */
function standardInputAsPath(word: string): string {
  return word === '-' ? STANDARD_INPUT : word;
}

async function main(args: string[]): Promise<void> {
  const command = COMMANDS.find(({ name }) => name === args[0]);
  if (command) {
    // A parser of its own, since yargs lays out a subcommand's whole help, at 20 ms, each time that it runs.
    const parser = parserFor(args.slice(1).map(standardInputAsPath), `coppice ${command.name}`);
    await command.execute(
      parser.command(`$0 ${command.positionals}`.trim(), command.describe, command.declare).parseSync(),
    );
    return;
  }
  const parser = parserFor(args, 'coppice').usage(USAGE).demandCommand(1, 'Name a command');
  for (const { name, positionals, describe } of COMMANDS)
    parser.command(`${name} ${positionals}`.trim(), describe);
  parser.parseSync();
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
    end(EXIT.interrupted, 'Interrupted before the nodes had a model, so none was saved.');
  } else throw error;
}

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

main(process.argv.slice(2)).catch(report);
