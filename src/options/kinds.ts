import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { grouped, parseNumber, quoted, rounded } from '../text.js';

/** What the command line needs to know of an option, besides its check. */
export interface Description {
  readonly help: string;
  /** This completes the error message "… is not". */
  readonly expects: string;
  readonly isSwitch?: boolean;
  readonly isList?: boolean;
  /** The flag may stand alone, and is then the empty string. */
  readonly mayBeBare?: boolean;
  /** Values for the shell to offer. */
  readonly suggestions?: readonly string[];
}

export const descriptions = z.registry<Description>();

export function described<T extends z.ZodMiniType>(
  schema: T,
  description: Description,
): z.ZodMiniOptional<T> {
  const optional = z.optional(schema);
  descriptions.add(optional, description);
  return optional;
}

type NumberSchema = z.ZodMiniType<number, number | string>;

export function numberThat(accepts: (value: number) => boolean): NumberSchema {
  const number = z.pipe(z.union([z.number(), z.string()]), z.transform(parseNumber));
  return number.check(z.refine((value) => Number.isFinite(value) && accepts(value)));
}

export function whole(help: string, least: number, most: number): z.ZodMiniOptional<NumberSchema> {
  const schema = numberThat((value) => Number.isInteger(value) && value >= least && value <= most);
  return described(schema, { help, expects: `a whole number from ${least} to ${grouped(most)}` });
}

export function positive(help: string): z.ZodMiniOptional<NumberSchema> {
  const schema = numberThat((value) => value > 0);
  return described(schema, { help, expects: 'a number above 0, such as 0.25, 2^-2 or 1/4' });
}

export function between(help: string, least: number, most: number): z.ZodMiniOptional<NumberSchema> {
  const schema = numberThat((value) => value >= least && value <= most);
  return described(schema, {
    help,
    expects: `a number from ${rounded(least)} to ${rounded(most)}, such as 0.25, 2^-2 or 1/4`,
  });
}

export function nonNegative(help: string): z.ZodMiniOptional<NumberSchema> {
  return described(
    numberThat((value) => value >= 0),
    { help, expects: 'a number, 0 or more' },
  );
}

/** Declares a share from `least` to `most`, written as 0.3 or 30%. */
export function share(help: string, least: number, most: number): z.ZodMiniOptional<NumberSchema> {
  const fraction = z.transform((value: number | string) =>
    typeof value === 'string' ? value.replace(/%$/, '/100') : value,
  );
  const schema = z.pipe(
    z.pipe(z.union([z.number(), z.string()]), fraction),
    numberThat((value) => value >= least && value <= most),
  );
  return described(schema, { help, expects: `a share from ${least} to ${most}, such as 0.3 or 30%` });
}

const SIZE = /^\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*$/i;
/** Less than this is a number whose unit was left off. */
const LEAST_SIZE = 1e6;

/** Declares a number of bytes, which may be written as 400MB, 2G or 1.5 GiB. */
export function size(help: string): z.ZodMiniOptional<NumberSchema> {
  const bytes = z.transform((value: number | string): number | string => {
    if (typeof value === 'number') return value;
    const [, count, prefix = ' ', binary] = SIZE.exec(value) ?? [];
    return Math.round(Number(count) * (binary ? 1024 : 1000) ** ' kmgt'.indexOf(prefix.toLowerCase()));
  });
  const schema = z.pipe(
    z.pipe(z.union([z.number(), z.string()]), bytes),
    numberThat((value) => value >= LEAST_SIZE),
  );
  return described(schema, { help, expects: 'a size of 1MB or more, with its unit, such as 400MB or 2GB' });
}

export function choice<const T extends string>(
  help: string,
  names: readonly T[],
): z.ZodMiniOptional<z.ZodMiniType<T, T>> {
  return described(z.enum(names), {
    help: `${help}: ${names.join(', ')}`,
    expects: `one of ${names.join(', ')}`,
    suggestions: names,
  });
}

export function text(
  help: string,
  expects: string,
  suggestions?: readonly string[],
): z.ZodMiniOptional<z.ZodMiniString<string>> {
  return described(z.string().check(z.minLength(1)), { help, expects, suggestions });
}

/** Declares text that has a syntax of its own. It is kept as written, so that a run's settings can be typed again. */
export function written(
  help: string,
  expects: string,
  accepts: (text: string) => unknown,
  suggestions?: readonly string[],
): z.ZodMiniOptional<z.ZodMiniType<string, string>> {
  const asText = z.transform((value: unknown) => (value === 0 ? '0' : value));
  const schema = z.pipe(asText, z.string().check(z.refine(accepts)) as z.ZodMiniType<string, unknown>);
  return described(schema as z.ZodMiniType<string, string>, { help, expects, suggestions });
}

/** A command line or a config file may also say yes or no, on or off, and 1 or 0, in any letter case. */
export function toggle(help: string): z.ZodMiniOptional<z.ZodMiniType<boolean, boolean>> {
  const spelt = z.pipe(
    z.transform((value: unknown): unknown => (typeof value === 'object' ? value : String(value))),
    z.stringbool(),
  );
  return described(spelt as z.ZodMiniType<boolean, unknown> as z.ZodMiniType<boolean, boolean>, {
    help,
    expects: 'true or false',
    isSwitch: true,
  });
}

/** Several values of an option, as an array or with commas between them. */
export function listOf<Out, In>(
  option: z.ZodMiniOptional<z.ZodMiniType<Out, In>>,
  help: string,
): z.ZodMiniOptional<z.ZodMiniType<Out[], string | readonly In[]>> {
  const items = z.transform((value: unknown) =>
    typeof value === 'string' ? value.split(',').map((item) => item.trim()) : value,
  );
  const list = z.pipe(
    items,
    z.array(option.def.innerType).check(z.minLength(1)) as z.ZodMiniType<Out[], unknown>,
  );
  const one = descriptions.get(option);
  const expects = `${one?.expects}, or several with commas between them`;
  return described(list as z.ZodMiniType<Out[], string | readonly In[]>, {
    help,
    expects,
    isList: true,
    suggestions: one?.suggestions,
  });
}

type NamedNumbers = Readonly<Record<string, number>>;

/** Declares numbers by name: an object, or `a=1,b=2`. A name that comes again overrides itself. */
export function namedNumbers(
  help: string,
): z.ZodMiniOptional<z.ZodMiniType<NamedNumbers, string | Readonly<Record<string, number | string>>>> {
  const pairOf = (text: string): string[] => /^\s*(.+?)\s*=(.*)$/s.exec(text)?.slice(1) ?? [text, ''];
  const entries = z.transform((value: unknown) =>
    typeof value === 'string' ? Object.fromEntries(value.split(',').map(pairOf)) : value,
  );
  const schema = z.pipe(
    entries,
    z.record(
      z.string(),
      numberThat(() => true),
    ) as z.ZodMiniType<NamedNumbers, unknown>,
  );
  return described(schema as z.ZodMiniType<NamedNumbers, string | NamedNumbers>, {
    help,
    expects: 'a name and a number, such as mu=0.5, or several with commas between them',
    isList: true,
  });
}

/** An option's value as it would be typed. */
export function optionText(value: unknown): string {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return String(value);
  return Object.entries(value)
    .map((pair) => pair.join('='))
    .join();
}

export function flagOf(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function requireObject(options: unknown): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new InputError('The options must be an object, such as { seed: 2 }.');
}

/** Checks `given`, and drops what is undefined. The first fault becomes one line that names its flag. */
export function parseOptions<T extends z.ZodMiniObject>(schema: T, given: object, place = ''): z.output<T> {
  requireObject(given);
  const present = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const parsed = schema.safeParse(present);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (issue.code === 'unrecognized_keys' && issue.path.length === 0) {
    // A config file may spell its keys as the flags are spelt.
    const known = Object.keys(schema.shape)
      .map(place ? flagOf : String)
      .join(', ');
    throw new InputError(`${place}${quoted(issue.keys[0])} is not an option here. The options are ${known}.`);
  }
  const key = String(issue.path[0]);
  const value = present[key];
  const shown =
    typeof value === 'string'
      ? quoted(value)
      : typeof value === 'object' || typeof value === 'function'
        ? 'as given'
        : String(value);
  throw new InputError(
    `${place}--${flagOf(key)} ${shown} is not ${descriptions.get(schema.shape[key])?.expects}.`,
  );
}
