import type { Arguments, OptionShape } from './flags.js';

export interface Command {
  readonly name: string;
  readonly describe: string;
  /** As in the usage line, such as `<model>` or `[files..]`, each with its help. */
  readonly positionals: Readonly<Record<string, string>>;
  /** What the shell may offer for them, besides files. */
  readonly suggestions?: readonly string[];
  /** By their headings in the help. */
  readonly flags: Readonly<Record<string, OptionShape>>;
  /** The words after the command's name, and what they do. */
  readonly examples: readonly [words: string, effect: string][];
  execute(args: Arguments): Promise<void>;
}
