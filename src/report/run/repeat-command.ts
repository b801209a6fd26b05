import { flagOf, optionText } from '../../options/kinds.js';
import type { ReportedSettings } from '../../results/result.js';

/** Switches that are on unless they are turned off, at least for some data. */
const ON_BY_DEFAULT = ['reference', 'intercept', 'header', 'perNode'];

/** The command that repeats a run; none if a program gave it data or a graph from memory. */
export function commandFor(settings: ReportedSettings): string | undefined {
  const { experiment, files, update, ...options } = settings;
  if (update) {
    const { from, added: _added, removed: _removed, ...change } = update;
    const { workers, rounds, tol, reference, kernels, perNode } = settings;
    const flags = { ...change, workers, rounds, tol, reference, kernels, perNode };
    return commandOf(['update', from], { ...flags, out: 'again' });
  }
  if (settings.topology === 'custom') return undefined;
  if (options.of) return commandOf(['host', ...(files ?? [])], { experiment, ...options });
  if (experiment) return commandOf(['run', experiment], options);
  return files && commandOf(['train', ...files], options);
}

function commandOf(words: readonly string[], options: object): string {
  const flags = Object.entries(options).flatMap(([key, value]) => {
    if (typeof value === 'boolean')
      return value ? `--${flagOf(key)}` : ON_BY_DEFAULT.includes(key) ? `--no-${flagOf(key)}` : [];
    if (value === undefined) return [];
    return `--${flagOf(key)}${String(value).startsWith('-') ? '=' : ' '}${forShell(optionText(value))}`;
  });
  return ['coppice', ...words.map(forShell), ...flags].join(' ');
}

function forShell(word: string): string {
  return /^[\w%+,./:@-][\w%+,./:=@-]*$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
