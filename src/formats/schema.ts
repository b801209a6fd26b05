// What the saved formats share. Each builds its schema only when a file is read, which keeps start-up fast.

import * as z from 'zod/mini';
import { InputError } from '../errors.js';

/** Unlike `z.number`, it takes the NaN and Infinity of a run that overflowed. */
export function anyNumber(): z.ZodMiniType<number> {
  return z.custom<number>((value) => typeof value === 'number');
}

export function floats(): z.ZodMiniType<Float64Array> {
  return z.custom<Float64Array>((value) => value instanceof Float64Array);
}

export function integers(): z.ZodMiniType<Int32Array> {
  return z.custom<Int32Array>((value) => value instanceof Int32Array);
}

export function list<Item extends z.ZodMiniType>(item: Item): z.ZodMiniReadonly<z.ZodMiniArray<Item>> {
  return z.readonly(z.array(item));
}

/** The fields of an object in which each of `names` has the same schema. */
export function fields<const Name extends string, Schema>(
  schema: Schema,
  ...names: Name[]
): Record<Name, Schema> {
  return Object.fromEntries(names.map((name) => [name, schema])) as Record<Name, Schema>;
}

/** `value` itself, with its fields in their saved order, if it fits the schema. */
export function checked<Saved>(path: string, schema: z.ZodMiniType<Saved>, value: unknown): Saved {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (!issue) return value as Saved;
  throw new InputError(
    `${path} is damaged: its ${issue.path.join('.') || 'content'} cannot be read. Restore it, or train again.`,
  );
}

/** The names of all the fields in a type, at any depth, as `graph.edges`. An open record has none. */
type FieldsOf<T> = T extends readonly (infer Item)[]
  ? FieldsOf<Item>
  : T extends ArrayBufferView | string | number | boolean | null | undefined
    ? never
    : string extends keyof T
      ? never
      : { [Key in keyof T & string]-?: Key | `${Key}.${FieldsOf<T[Key]>}` }[keyof T & string];

type Unmatched<A, B> = Exclude<FieldsOf<A>, FieldsOf<B>> | Exclude<FieldsOf<B>, FieldsOf<A>>;

/**
 * Marks a value that a mapper passes on as it is. It compiles only while the two types have the same fields, optional
 * ones included. So a new or renamed field cannot reach a file, or drop out of it, until its format says how.
 */
export type Unchanged<From, To> = [Unmatched<From, To>] extends [never]
  ? From
  : { unmapped: Unmatched<From, To> };
