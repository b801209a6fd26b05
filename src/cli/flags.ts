import type { Argv } from 'yargs';
import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { readJson } from '../files/json.js';
import { descriptions, flagOf, parseOptions } from '../options/kinds.js';

export type OptionShape = Record<string, z.ZodMiniType>;
export type Arguments = Record<string, unknown>;

/** Values are taken as text: left to itself, yargs would turn `abc` or `2^8` into NaN without a word. */
export function addFlags(
  parser: Argv,
  groups: Readonly<Record<string, OptionShape>>,
  shown: ReadonlySet<string>,
): void {
  for (const [key, schema] of Object.values(groups).flatMap(Object.entries)) {
    const { help, isSwitch, mayBeBare } = descriptions.get(schema) ?? {};
    parser.option(flagOf(key), {
      describe: help,
      hidden: !shown.has(key),
      type: isSwitch ? 'boolean' : 'string',
      requiresArg: !isSwitch && !mayBeBare,
    });
  }
}

/** What yargs parsed, under the options' keys. A flag given twice adds to a list, and otherwise overrides itself. */
export function byKey(parsed: Arguments, groups: Readonly<Record<string, OptionShape>>): Arguments {
  const args = { ...parsed };
  for (const [key, schema] of Object.values(groups).flatMap(Object.entries)) {
    const value = parsed[flagOf(key)];
    if (!Array.isArray(value)) args[key] = value;
    else args[key] = descriptions.get(schema)?.isList ? value.join(',') : value.at(-1);
  }
  return args;
}

/** The arguments that belong to `shape`, and were given. */
export function pick(args: Arguments, shape: OptionShape): Arguments {
  return Object.fromEntries(
    Object.entries(args).filter(([key, value]) => key in shape && value !== undefined && !isEmptyList(value)),
  );
}

/** Reads a JSON file of options, or the settings in a `result.json`. */
export function readConfig(path: unknown, shape: OptionShape): Arguments {
  if (typeof path !== 'string') return {};
  const config = readJson(path);
  const options = isObject(config) && isObject(config.settings) ? asRun(config.settings) : config;
  if (!isObject(options)) throw new InputError(`${path} does not hold an object such as {"nodes": 25}.`);
  const keyOf = new Map(Object.keys(shape).map((key) => [flagOf(key), key]));
  const entries = Object.entries(options).map(([key, value]) => [keyOf.get(key) ?? key, value ?? undefined]);
  return parseOptions(z.strictObject(shape), Object.fromEntries(entries), `${path}: `);
}

/** A run on split rows that does not record `deskew` had none, whatever its experiment's default is now. */
function asRun(settings: Arguments): Arguments {
  return 'hidden' in settings ? { deskew: false, ...settings } : settings;
}

function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

function isObject(value: unknown): value is Arguments {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
