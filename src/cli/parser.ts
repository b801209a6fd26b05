import type { Argv } from 'yargs';
import { InputError } from '../errors.js';
import { coppiceVersion } from '../machine.js';
import type { Command } from './command.js';
import { type Arguments, addFlags, byKey } from './flags.js';
import { END_OF_FLAGS, normaliseArguments, positionalName } from './normalise.js';

import yargs = require('yargs/yargs');

/** Each command has a parser of its own, since yargs lays out a subcommand's whole help, at 20 ms, on every run. */
export function parseCommand(command: Command, words: readonly string[]): Arguments {
  const parser = parserFor(normaliseArguments(words, command), `coppice ${command.name}`);
  parser.command(usageOf('$0', command), command.describe, (own) => declare(own, command));
  return byKey(parser.parseSync(), command.flags);
}

export function parserFor(args: string[], scriptName: string): Argv {
  return yargs(args)
    .scriptName(scriptName)
    .strict()
    .locale('en')
    .parserConfiguration({ 'dot-notation': false, 'camel-case-expansion': false })
    .updateStrings({ 'Not enough arguments following: %s': '--%s needs a value' })
    .version(coppiceVersion())
    .wrap(Math.min(110, process.stdout.columns || 110))
    .fail((message) => {
      throw new InputError(`${message.replace(/\s+/g, ' ')}. See ${scriptName} --help.`);
    });
}

export function usageOf(name: string, { positionals }: Command): string {
  return [name, ...Object.keys(positionals)].join(' ');
}

function declare(parser: Argv, { positionals, flags, examples }: Command): void {
  addFlags(parser, flags);
  parser.option(END_OF_FLAGS, { type: 'boolean', hidden: true });
  for (const [usage, describe] of Object.entries(positionals))
    parser.positional(positionalName(usage), { type: 'string', describe });
  for (const [words, effect] of examples) parser.example(`$0 ${words}`.trim(), effect);
}
