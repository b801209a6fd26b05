// The values of the parameters that a solver declares.

import { InputError } from '../errors.js';
import type { Logger } from '../logger.js';
import { flagOf } from '../options/kinds.js';
import type { CommonOptions } from '../options/options.js';
import { PARAMETER_NAMES, type ParameterName, traitsOf } from '../solvers/catalogue.js';
import { quoted } from '../text.js';

type Flagged = Partial<Record<ParameterName, number>>;
/** As options and as settings, those with a flag of their own stand apart from those under `param`. */
type ParameterValues = Flagged & Pick<CommonOptions, 'param'>;

/** Refuses a `--param` that the solver does not declare, or whose value it cannot take. */
export function checkParameters(solver: string, { param = {} }: ParameterValues): void {
  const { parameters = {} } = traitsOf(solver);
  const names = Object.keys(parameters);
  for (const [name, value] of Object.entries(param)) {
    if (!names.includes(name)) {
      const fix = ['step', 'batch', 'local-steps'].includes(flagOf(name))
        ? `Use --${flagOf(name)}.`
        : `It has ${names.join(', ') || 'none'}.`;
      throw new InputError(`--param ${quoted(name)} is not a parameter of ${solver}. ${fix}`);
    }
    if (!parameters[name].accepts(value))
      throw new InputError(`--param ${name}=${value} is not ${parameters[name].expects}.`);
  }
}

/** The settings for all of a solver's parameters. `preset` has an experiment's values for this size of network. */
export function chooseParameters(
  solver: string,
  given: ParameterValues,
  { maxDegree, ...preset }: Flagged & { maxDegree: number },
  logger?: Logger,
): ParameterValues {
  checkParameters(solver, given);
  const { parameters = {} } = traitsOf(solver);
  const hasFlag = (name: string): name is ParameterName =>
    PARAMETER_NAMES.includes(name as ParameterName) && parameters[name]?.help !== undefined;
  for (const name of PARAMETER_NAMES)
    if (given[name] !== undefined && !hasFlag(name))
      logger?.warn(`--${flagOf(name)} has no effect on --solver ${solver}.`);

  const flagged: Flagged = Object.fromEntries(PARAMETER_NAMES.map((name) => [name, undefined]));
  const param: Record<string, number> = {};
  for (const [name, { choose }] of Object.entries(parameters)) {
    const own = given.param?.[name];
    if (hasFlag(name))
      flagged[name] = choose({ given: own ?? given[name], preset: preset[name], maxDegree }, logger);
    else param[name] = choose({ given: own, maxDegree }, logger);
  }
  return { ...flagged, param: Object.keys(param).length > 0 ? param : undefined };
}

/** All of them by name, as a solver is given them. */
export function parameterValues(settings: ParameterValues): Record<string, number> {
  const flagged = PARAMETER_NAMES.flatMap((name) =>
    settings[name] === undefined ? [] : [[name, settings[name]]],
  );
  return { ...Object.fromEntries(flagged), ...settings.param };
}
