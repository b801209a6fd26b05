import type { Argv } from 'yargs';
import { InputError } from '../errors.js';
import { coppiceVersion } from '../machine.js';
import { flagOf } from '../options/kinds.js';
import type { Command } from './command.js';
import { type Arguments, addFlags, byKey } from './flags.js';
import { helpPage, helpWidth, topicAskedFor } from './help.js';
import { END_OF_FLAGS, normaliseArguments, positionalName } from './normalise.js';

import yargs = require('yargs/yargs');

/** Each command has a parser of its own, since yargs lays out a subcommand's whole help, at 20 ms, on every run. */
export function parseCommand(command: Command, words: readonly string[]): Arguments {
  const topic = topicAskedFor(words, command);
  const parser = parserFor(
    topic ? ['--help'] : normaliseArguments(words, command),
    `coppice ${command.name}`,
  );
  parser.command(usageOf('$0', command), command.describe, (own) => declare(own, command, topic));
  return byKey(parser.parseSync(), command.flags);
}

export function parserFor(args: string[], scriptName: string): Argv {
  // Every value is taken as text, so yargs would call each a [string]. Its types lack the method that stops that.
  const parser = yargs(args) as Argv & { usageConfiguration(settings: object): Argv };
  return parser
    .usageConfiguration({ 'hide-types': true })
    .scriptName(scriptName)
    .strict()
    .locale('en')
    .parserConfiguration({ 'dot-notation': false, 'camel-case-expansion': false })
    .updateStrings({ 'Not enough arguments following: %s': '--%s needs a value' })
    .version(coppiceVersion())
    .wrap(helpWidth())
    .fail((message) => {
      throw new InputError(`${message.replace(/\s+/g, ' ')}. See ${scriptName} --help.`);
    });
}

export function usageOf(name: string, { positionals }: Command): string {
  return [name, ...Object.keys(positionals)].join(' ');
}

function declare(parser: Argv, command: Command, topic?: string): void {
  for (const [usage, describe] of Object.entries(command.positionals))
    parser.positional(positionalName(usage), { type: 'string', describe });
  const { sections, ending } = helpPage(command, topic);
  addFlags(parser, command.flags, new Set([...sections.values()].flat()));
  parser.option(END_OF_FLAGS, { type: 'boolean', hidden: true });
  for (const [heading, keys] of sections) parser.group(keys.map(flagOf), `${heading}:`);
  if (ending) parser.epilogue(ending);
}
