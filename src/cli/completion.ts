import { type Description, descriptions, flagOf } from '../options/kinds.js';
import type { Command } from './command.js';
import { helpTopics } from './help.js';

import yargs = require('yargs/yargs');

/** yargs's script calls the command with this, and then the words on the line. */
export const COMPLETION_REQUEST = '--get-yargs-completions';

export const completionCommand: Command = {
  name: 'completion',
  describe: 'Print the script for tab completion, in bash or zsh as $SHELL says',
  positionals: {},
  flags: {},
  examples: [
    ['>> ~/.bashrc', 'Install it for bash'],
    ['>> ~/.zshrc', 'Or for zsh, after compinit'],
  ],
  async execute() {
    yargs([]).scriptName('coppice').showCompletionScript();
  },
};

/** Lists the completions of the last word. If there are none, the shell offers files. */
export function completions(commands: readonly Command[], words: readonly string[]): string[] {
  const typed = words.at(-1) ?? '';
  return candidates(commands, words, typed).filter((word) => word.startsWith(typed));
}

function candidates(
  commands: readonly Command[],
  words: readonly string[],
  typed: string,
): readonly string[] {
  if (words.length <= 1) return commands.map(({ name }) => name);
  const command = commands.find(({ name }) => name === words[0]);
  const flags = new Map<string, Description | undefined>(
    Object.values(command?.flags ?? {}).flatMap((shape) =>
      Object.entries(shape).map(([key, schema]) => [`--${flagOf(key)}`, descriptions.get(schema)] as const),
    ),
  );
  if (typed.startsWith('-')) return [...flags.keys(), '--help'];
  if (command && words.at(-2) === '--help') return helpTopics(command);
  const before = flags.get(words[words.length - 2]);
  if (!before || before.isSwitch) return words.length === 2 ? (command?.suggestions ?? []) : [];
  const earlierItems = before.isList ? typed.slice(0, typed.lastIndexOf(',') + 1) : '';
  return (before.suggestions ?? []).map((value) => earlierItems + value);
}
