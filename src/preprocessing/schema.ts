// A schema says in public what the rows would otherwise have to show: the columns, their ranges, categories and classes.

import * as z from 'zod/mini';
import { type Frame, nameFinder, nameKey, type ReadOptions } from '../data/frame.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { InputError } from '../errors.js';
import { readJson } from '../files/json.js';
import { grouped, quoted } from '../text.js';
import type { Roles } from './roles.js';

/** What is public about a table. A column is a category if it lists any, and a number otherwise. */
export interface PublicSchema {
  readonly columns: readonly PublicColumn[];
  /** How many features LIBSVM rows have, numbered from 1. */
  readonly features?: number | null;
}

export interface PublicColumn {
  readonly name: string;
  readonly min?: number | null;
  readonly max?: number | null;
  readonly categories?: readonly (string | number | boolean)[];
}

/** A range narrower or wider than these cannot be scaled. */
const [LEAST_WIDTH, MOST_SIZE] = [1e-100, 1e100];

function fileSchema() {
  const limit = z.optional(z.nullable(z.number()));
  const category = z.union([z.string().check(z.trim(), z.minLength(1)), z.number(), z.boolean()]);
  const column = z.strictObject({
    name: z.string().check(z.trim()),
    ...{ min: limit, max: limit },
    categories: z.optional(z.array(category)),
  });
  return z.strictObject({
    columns: z.array(column),
    features: z.optional(z.nullable(z.int().check(z.positive()))),
  });
}

/** Reads and checks `--schema`, which is a path or the schema itself. */
export function loadSchema(given: string | PublicSchema): PublicSchema {
  const source = typeof given === 'string' ? given : 'The schema';
  const parsed = fileSchema().safeParse(typeof given === 'string' ? readJson(given) : given);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? [issue.keys[0]] : [])];
    throw new InputError(
      `${source} is not a schema${path.length > 0 ? `, at ${path.join('.')}` : ''}. Write it as ` +
        '{ "columns": [{ "name": "age", "min": 0, "max": 120 }, { "name": "job", "categories": ["clerk", "cook"] }] }.',
    );
  }
  const names = new Set<string>();
  for (const column of parsed.data.columns) {
    const fault = names.has(nameKey(column.name)) ? 'comes twice. List it once' : faultOf(column);
    if (fault) throw new InputError(`${source}: ${quoted(column.name)} ${fault}.`);
    names.add(nameKey(column.name));
  }
  return parsed.data;
}

function faultOf({ min, max, categories }: PublicColumn): string | undefined {
  if (categories && (min != null || max != null)) return 'has both categories and a range. Give one';
  if (categories?.length === 0) return 'has no categories. List them, or take the column out';
  if ((categories?.length ?? 0) > MOST_CATEGORIES)
    return `has over ${grouped(MOST_CATEGORIES)} categories, which is the limit`;
  if (min == null || max == null)
    return min == null && max == null ? undefined : 'needs both min and max, or neither';
  if (!(max - min >= LEAST_WIDTH)) return 'needs a max above its min';
  return Math.max(-min, max) > MOST_SIZE ? `has a range beyond ±${MOST_SIZE}. Use other units` : undefined;
}

/** Has each column read as the kind that the schema gives it, whatever the rows look like. */
export function withSchemaKinds(options: ReadOptions, { columns }: PublicSchema): ReadOptions {
  const isIgnored = (name: string): boolean => nameFinder(options.ignore ?? [])(name) >= 0;
  const named = (areText: boolean): string[] =>
    columns.flatMap(({ name, categories }) =>
      Boolean(categories) === areText && !isIgnored(name) ? name : [],
    );
  return {
    ...options,
    text: [...(options.text ?? []), ...named(true)],
    numbers: named(false),
    onlyNamed: true,
  };
}

/** The refusal of a table that has no schema. Its template has the names of the columns, and no value from any row. */
export function needsSchema(
  cause: string,
  { fields, features }: Frame,
  { targets, inputs }: Roles,
): InputError {
  const entries = fields
    .filter(
      ({ name, kind }) => [...targets, ...inputs].includes(name) && (kind === 'number' || kind === 'text'),
    )
    .map(({ name, kind }) => {
      const blanks = kind === 'text' ? '"categories": []' : '"min": null, "max": null';
      return `    { "name": ${JSON.stringify(name)}, ${blanks} }`;
    });
  return new InputError(
    [
      `${cause}. Fill in this template from what is public, not from the rows, and give its file as --schema. ` +
        'Classes are the categories of the target. Take out any column that is not to be learnt.',
      '{',
      ...(features ? ['  "features": null,'] : []),
      '  "columns": [',
      entries.join(',\n'),
      '  ]',
      '}',
    ].join('\n'),
  );
}
