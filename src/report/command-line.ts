import { flagOf, optionText } from '../options/kinds.js';

/** A command as it would be typed into a shell. */
export function commandLine(words: readonly string[], options: object): string {
  const flags = Object.entries(options).flatMap(([key, value]) => {
    if (typeof value === 'boolean') return `--${value ? '' : 'no-'}${flagOf(key)}`;
    if (value === undefined) return [];
    return `--${flagOf(key)}${String(value).startsWith('-') ? '=' : ' '}${forShell(optionText(value))}`;
  });
  return ['coppice', ...words.map(forShell), ...flags].join(' ');
}

function forShell(word: string): string {
  return /^[\w%+,./:@-][\w%+,./:=@-]*$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
