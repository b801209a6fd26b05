import type { Argv } from 'yargs';
import type { Arguments } from './flags.js';

export interface Command {
  readonly name: string;
  readonly positionals: string;
  readonly describe: string;
  declare(parser: Argv): Argv;
  execute(args: Arguments): Promise<void>;
}
