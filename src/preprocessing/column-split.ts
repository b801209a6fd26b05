// Which agent holds each column.

import { nameFinder } from '../data/frame.js';
import { evenBlocks } from '../data/partition.js';
import { InputError } from '../errors.js';
import { counted, grouped, listed, quoted } from '../text.js';

export const DEFAULT_AGENTS = 6;

export interface SplitRequest {
  /** For each agent: a number of columns, or their names with + between. */
  readonly split?: readonly string[];
  readonly nodes?: number;
}

/** The columns to deal: those with names, then `inBulk` more, then the constant if there is one. */
export interface ColumnList {
  readonly source: string;
  readonly names: readonly string[];
  readonly inBulk: number;
  readonly constant: boolean;
}

export const isCounts = (split: readonly string[]): boolean => split.every((item) => /^\d+$/.test(item));

export function splitColumns(
  list: ColumnList,
  { split, nodes }: SplitRequest,
): { agents: number; owners: Int32Array } {
  const columns = list.names.length + list.inBulk;
  const agents = split?.length ?? nodes ?? Math.min(DEFAULT_AGENTS, columns);
  requireAgents('--split names', agents, nodes);
  if (agents > columns) {
    throw new InputError(
      `There are more agents than columns: ${list.source} has ${counted(columns, 'column')} to learn from, for ` +
        `${counted(agents, 'agent')}. Lower --nodes.`,
    );
  }
  const total = columns + Number(list.constant);
  if (!split) return { agents, owners: evenBlocks(total, agents) };
  const owners = new Int32Array(total).fill(agents - 1);
  if (isCounts(split)) dealCounts(list, split.map(Number), owners);
  else dealNames(list, split, owners);
  return { agents, owners };
}

export function requireAgents(cause: string, agents: number, nodes = agents): void {
  if (nodes === agents) return;
  throw new InputError(
    `${cause} ${counted(agents, 'agent')}, but --nodes or --topology gives ${nodes}. Make them agree.`,
  );
}

function dealCounts(
  { source, names, inBulk }: ColumnList,
  counts: readonly number[],
  owners: Int32Array,
): void {
  const dealt = counts.reduce((start, count, agent) => {
    owners.fill(agent, start, start + count);
    return start + count;
  }, 0);
  // The constant may be counted, or not.
  if (dealt === names.length + inBulk || dealt === owners.length) return;
  throw new InputError(
    `--split deals ${counted(dealt, 'column')}, and ${source} has ${grouped(names.length + inBulk)} to learn from. Make them agree.`,
  );
}

function dealNames(
  { source, names, inBulk }: ColumnList,
  split: readonly string[],
  owners: Int32Array,
): void {
  if (inBulk > 0)
    throw new InputError(
      `The features of ${source} have no names. Give --split numbers of columns, such as 60,63.`,
    );
  const find = nameFinder(names);
  const dealt = new Set<number>();
  split.forEach((item, agent) => {
    for (const name of find(item) >= 0 ? [item] : item.split('+')) {
      const column = find(name);
      if (column < 0)
        throw new InputError(
          `--split names ${quoted(name)}, and the columns to learn from are ${listed(names)}.`,
        );
      if (dealt.has(column))
        throw new InputError(`--split names ${quoted(name)} twice. Give each column to one agent.`);
      dealt.add(column);
      owners[column] = agent;
    }
  });
  const left = names.filter((_, column) => !dealt.has(column));
  if (left.length > 0)
    throw new InputError(
      `--split leaves out ${listed(left)}. Give each to an agent, or name it in --ignore.`,
    );
}
