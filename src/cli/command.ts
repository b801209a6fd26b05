import type { Arguments, OptionShape } from './flags.js';

export interface Command {
  readonly name: string;
  readonly describe: string;
  /** Maps each positional argument, as the usage line writes it (`<model>`, `[files..]`), to its help. */
  readonly positionals: Readonly<Record<string, string>>;
  /** The shell may complete a positional argument to these, besides files. */
  readonly suggestions?: readonly string[];
  /** The flags are grouped by their headings in the help. */
  readonly flags: Readonly<Record<string, OptionShape>>;
  /** The words after the command's name, and what they do. */
  readonly examples: readonly [words: string, effect: string][];
  execute(args: Arguments): Promise<void>;
}
