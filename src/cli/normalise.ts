// Rewrites the words of a command line, so that yargs neither drops nor misreads any of them.

import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import { descriptions, flagOf, parseOptions } from '../options/kinds.js';
import { quoted } from '../text.js';
import type { Command } from './command.js';
import type { OptionShape } from './flags.js';

/** A hidden switch that stands for `--`, so that the flag before it cannot take a file for its value. */
export const END_OF_FLAGS = 'end-of-flags';

export const positionalName = (usage: string): string => usage.replace(/\W/g, '');

export function normaliseArguments(words: readonly string[], command: Command): string[] {
  const end = words.indexOf('--');
  const plain = (end < 0 ? words : words.slice(0, end)).map((word) =>
    word.startsWith('--') ? normaliseFlag(word, command) : word,
  );
  if (end >= 0) plain.push(`--${END_OF_FLAGS}=true`, ...words.slice(end + 1).map(normalisePath));
  return plain.map((word) => (word === '-' ? STANDARD_INPUT : word));
}

function normalisePath(word: string): string {
  return /^-./.test(word) ? `./${word}` : word;
}

/** yargs would take `--header=yes` for false, and `--no-target` for a column called false. */
function normaliseFlag(word: string, { name, flags, positionals }: Command): string {
  const [, typed, value] = /^--([^=]*)(?:=(.*))?$/s.exec(word) as (string | undefined)[];
  const flag = flagOf(typed as string);
  if (['help', 'version', ...Object.keys(positionals).map(positionalName)].includes(flag)) return word;
  const shape: OptionShape = Object.assign({}, ...Object.values(flags));
  const keyOf = (wanted: string): string | undefined =>
    Object.keys(shape).find((key) => flagOf(key) === wanted);
  const isSwitch = (key?: string): boolean => Boolean(key && descriptions.get(shape[key])?.isSwitch);

  if (value === undefined && flag.startsWith('no-') && isSwitch(keyOf(flag.slice(3)))) return `--${flag}`;
  const key = keyOf(flag);
  if (!key) throw new InputError(`There is no flag ${quoted(`--${typed}`)}. See coppice ${name} --help.`);
  if (value === undefined) return `--${flag}`;
  return `--${flag}=${isSwitch(key) ? parseOptions(z.object(shape), { [key]: value })[key] : value}`;
}
