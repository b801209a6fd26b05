// What `--grid` says: the names that vary, their values, and the combinations that each solver is run at.

import * as z from 'zod/mini';
import { InputError } from '../../errors.js';
import { flagOf, parseOptions } from '../../options/kinds.js';
import { parseNumber, quoted, rounded } from '../../text.js';

export type GridValue = string | number | boolean;
/** A value for some of the grid's names. */
export type GridPoint = Readonly<Record<string, GridValue>>;

export interface Dimension {
  /** An option's key, or the name of a solver's parameter. */
  readonly name: string;
  readonly values: readonly GridValue[];
}

/** Reads `name=a,b,name=c` from its pieces between commas. Values of the `options` are checked as their flags would be. */
export function parseGrid(pieces: readonly string[], options: Record<string, z.ZodMiniType>): Dimension[] {
  const keyOf = new Map(Object.keys(options).map((key) => [flagOf(key), key]));
  const grid = new Map<string, Set<GridValue>>();
  let name: string | undefined;
  for (const piece of pieces) {
    const [, typed, value = piece] = /^([^=]+)=(.*)$/s.exec(piece) ?? [];
    if (typed !== undefined) {
      name = keyOf.get(flagOf(typed.trim())) ?? typed.trim();
      if (name === 'param')
        throw new InputError('In --grid, name the parameter itself, as in --grid rho=1,2.');
      if (grid.has(name))
        throw new InputError(`--grid has ${quoted(typed)} twice. Give all its values at once.`);
      grid.set(name, new Set());
    }
    if (name === undefined)
      throw new InputError(`--grid ${quoted(piece)} names nothing. Write it as name=a,b, such as c=0.1,1.`);
    grid.get(name)?.add(checkedValue(name, value.trim(), options));
  }
  return Array.from(grid, ([name, values]) => ({ name, values: [...values] }));
}

/** A number is kept as one, so that 1/2 and 0.5 are the same run. */
function checkedValue(name: string, text: string, options: Record<string, z.ZodMiniType>): GridValue {
  if (!Object.hasOwn(options, name)) return Number.isFinite(parseNumber(text)) ? parseNumber(text) : text;
  const value = parseOptions(z.object(options), { [name]: text }, 'In --grid, ')[name];
  return typeof value === 'number' || typeof value === 'boolean' ? value : text;
}

export function sizeOf(grid: readonly Dimension[]): number {
  return grid.reduce((size, { values }) => size * values.length, 1);
}

/** Every combination, with the last name changing fastest. */
export function pointsOf(grid: readonly Dimension[]): GridPoint[] {
  return grid.reduce<GridPoint[]>(
    (points, { name, values }) =>
      points.flatMap((point) => values.map((value) => ({ ...point, [name]: value }))),
    [{}],
  );
}

/** Writes `c=0.1, topology=ring`. */
export function pointText(point: GridPoint): string {
  return Object.entries(point)
    .map(([name, value]) => `${flagOf(name)}=${valueText(value)}`)
    .join(', ');
}

export function valueText(value: GridValue): string {
  return typeof value === 'number' ? rounded(value, 6) : String(value);
}
