// What a command's help shows. It all follows from the command's groups of flags, so a new group needs nothing here.

import { flagOf } from '../options/kinds.js';
import type { Command } from './command.js';

/** A command with no more flags than this describes them all at once. */
const FEW_FLAGS = 25;
const ALL = 'all';

/** The options that most runs need, in the order in which the help of a larger command shows them. */
const COMMON = [
  ...['nats', 'name', 'index', 'of', 'node', 'add', 'remove', 'target', 'test', 'ignore'],
  ...['out', 'solver', 'grid', 'seeds', 'nodes', 'topology', 'hidden', 'c', 'rounds', 'seed', 'json'],
];

export interface HelpPage {
  /** The keys of the options that are described, under their headings. */
  readonly sections: ReadonlyMap<string, readonly string[]>;
  /** The other flags' names, and the examples. */
  readonly ending?: string;
}

/** A group's topic is its heading as one word, such as `faults` or `in-and-out`. */
function topicOf(heading: string): string {
  return heading.toLowerCase().match(/\w+/g)?.join('-') ?? heading;
}

export function helpTopics({ flags }: Command): string[] {
  return [...Object.keys(flags).map(topicOf), ALL];
}

/** Finds the topic in `--help faults` or `--help=faults`. */
export function topicAskedFor(words: readonly string[], command: Command): string | undefined {
  const flags = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  const spread = flags.flatMap((word) => (word.startsWith('--help=') ? word.split('=') : word));
  const next = spread.includes('--help') ? spread[spread.indexOf('--help') + 1] : undefined;
  return helpTopics(command).find((topic) => topic === next?.toLowerCase());
}

export function helpPage(command: Command, topic?: string): HelpPage {
  const groups = Object.entries(command.flags).map(
    ([heading, shape]) => [heading, Object.keys(shape)] as const,
  );
  const keys = groups.flatMap(([, own]) => own);
  if (topic && topic !== ALL)
    return { sections: new Map(groups.filter(([heading]) => topicOf(heading) === topic)) };
  if (topic === ALL || keys.length <= FEW_FLAGS)
    return { sections: new Map(groups), ending: examplesOf(command) };

  const common = COMMON.filter((key) => keys.includes(key));
  const indent = 4 + Math.max(...helpTopics(command).map(({ length }) => length));
  const others = groups.flatMap(([heading, own]) => {
    const flags = own.filter((key) => !common.includes(key)).map((key) => `--${flagOf(key)}`);
    const lines =
      flags.join(' ').match(new RegExp(`\\S.{0,${Math.max(20, helpWidth() - indent - 1)}}(?= |$)`, 'g')) ??
      [];
    return lines.map((line, place) => (place === 0 ? `  ${topicOf(heading)}` : '').padEnd(indent) + line);
  });
  const heading = `More flags, by topic. --help <topic> describes a topic's, and --help ${ALL} every one:`;
  return {
    sections: new Map([['Common flags', common]]),
    ending: [heading, ...others, '', examplesOf(command)].join('\n'),
  };
}

export function helpWidth(): number {
  return Math.min(110, process.stdout.columns || 110);
}

/** Each example is one whole line, which can be pasted into a shell. */
function examplesOf({ name, examples }: Command): string {
  const lines = examples.map(([words, effect]) => `  # ${effect}\n  coppice ${name} ${words}`.trimEnd());
  return ['Examples:', ...lines].join('\n');
}
