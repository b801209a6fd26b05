import { quoted } from '../text.js';
import type { Parameter } from './solver.js';

/** A parameter's default, and the values that it may have. */
export interface ParameterRange {
  readonly default: number;
  readonly least?: number;
  readonly above?: number;
  readonly most?: number;
  readonly whole?: boolean;
}

/** A parameter with a fixed default. */
export function parameter(range: ParameterRange): Parameter {
  const { least = -Infinity, above = -Infinity, most = Infinity, whole } = range;
  const limits = [
    least > -Infinity && `of at least ${least}`,
    above > -Infinity && `above ${above}`,
    most < Infinity && `of at most ${most}`,
  ];
  return {
    expects: `a ${whole ? 'whole ' : ''}number ${limits.filter(Boolean).join(' and ')}`.trim(),
    accepts: (value) =>
      value >= least && value > above && value <= most && (!whole || Number.isInteger(value)),
    choose: ({ given }) => given ?? range.default,
  };
}

/** From a module's `parameters`, in which a number is a default. */
export function parametersFrom(
  declared: Readonly<Record<string, number | ParameterRange>> = {},
): Record<string, Parameter> {
  const entries = Object.entries(declared).map(([name, value]) => {
    const range = typeof value === 'number' ? { default: value } : value;
    if (!Number.isFinite(range?.default))
      throw new TypeError(`the parameter ${quoted(name)} needs a number as its default.`);
    return [name, parameter(range)];
  });
  return Object.fromEntries(entries);
}
