import { joined, sharedCopy } from '../../arrays.js';
import type { LabelledRows } from '../../data/labelled-rows.js';
import { inputCount } from '../../model/architecture.js';
import { type Collective, startsOf } from '../../preprocessing/collective.js';
import type { LoadedColumns } from '../columns/feed.js';

/**
 * From a host's own loaded columns to the network's, in which its rows have only those. The inputs are in
 * one machine's order: every named column's, then those in bulk, then the last host's constant.
 */
export async function joinHostColumns(own: LoadedColumns, hosts: Collective): Promise<LoadedColumns> {
  const starts = await startsOf(hosts, own.agents);
  const all = await hosts.gather(
    {
      input: own.input,
      owners: own.owners.map((agent) => starts[hosts.index] + agent),
      constant: own.constant,
    },
    'inputs of agents',
  );
  const named = all.map(({ input }) => inputCount(input.columns));
  const inOrder = <T extends Int32Array | Float64Array>(parts: readonly T[]): T =>
    joined([
      ...parts.map((part, host) => part.subarray(0, named[host]) as T),
      ...parts.map((part, host) => part.subarray(named[host]) as T),
    ]);
  const owners = inOrder(all.map((host) => host.owners));
  const numbers = [...owners.keys()].filter(
    (input) => owners[input] >= starts[hosts.index] && owners[input] < starts[hosts.index + 1],
  );
  const renumbered = (rows: LabelledRows): LabelledRows => ({
    ...rows,
    columns: owners.length,
    indices: sharedCopy(rows.indices.map((input) => numbers[input])),
  });
  return {
    agents: starts[hosts.count],
    constant: all.some(({ constant }) => constant),
    input: {
      columns: all.flatMap(({ input }) => input.columns),
      spans: all.flatMap(({ input }) => input.spans ?? []),
      key: all[0].input.key,
      dialect: all[0].input.dialect,
      shift: inOrder(all.map(({ input }) => input.shift)),
      scale: inOrder(all.map(({ input }) => input.scale)),
    },
    output: own.output,
    owners,
    rows: renumbered(own.rows),
    test: own.test && renumbered(own.test),
    hosting: { index: hosts.index, starts },
  };
}
