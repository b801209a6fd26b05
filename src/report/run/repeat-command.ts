import { ALL_EXPERIMENTS } from '../../plan/experiment.js';
import type { ReportedSettings } from '../../results/result.js';
import { commandLine } from '../command-line.js';

/** Switches that are on unless they are turned off, at least for some data. */
const ON_BY_DEFAULT = ['reference', 'intercept', 'header', 'perNode'];

/** The settings hold only what was chosen, but the choosing took rounds and traffic, and so is part of the run. */
interface Choices {
  readonly choseC?: boolean;
  readonly choseStep?: boolean;
}

/** The command that repeats a run; none if a program gave it data or a graph from memory. */
export function commandFor(
  settings: ReportedSettings,
  { choseC, choseStep }: Choices = {},
): string | undefined {
  const { experiment, files, update, ...resolved } = settings;
  if (update) {
    const { from, added: _added, removed: _removed, ...change } = update;
    const { workers, rounds, tol, reference, kernels, perNode } = settings;
    const flags = { ...change, workers, rounds, tol, reference, kernels, perNode };
    return commandLine(['update', from], { ...withoutDefaults(flags), out: 'again' });
  }
  if (settings.topology === 'custom') return undefined;
  const options = {
    ...withoutDefaults(resolved),
    ...(!settings.deskew && deskewsByDefault(experiment) && { deskew: false }),
    ...(choseC && { c: 'auto' }),
    ...(choseStep && { step: 'auto', mu: undefined }),
  };
  if (settings.of) return commandLine(['host', ...(files ?? [])], { experiment, ...options });
  if (experiment) return commandLine(['run', experiment], options);
  return files && commandLine(['train', ...files], options);
}

function withoutDefaults(options: object): object {
  return Object.fromEntries(
    Object.entries(options).filter(([key, value]) => value !== false || ON_BY_DEFAULT.includes(key)),
  );
}

function deskewsByDefault(experiment?: string): boolean {
  return Object.entries(ALL_EXPERIMENTS).some(
    ([name, own]) =>
      name === experiment && 'settings' in own && 'deskew' in own.settings && own.settings.deskew,
  );
}
