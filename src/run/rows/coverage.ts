// What a host's result says of the hosts that were lost.

import { sequence } from '../../arrays.js';
import { hostsOf } from '../../cluster/hosting.js';
import type { MembershipEvent } from '../../options/epochs.js';
import { rowsOnNodes } from '../../plan/host-share.js';
import { membersAfter } from '../../results/host-changes.js';
import type { Coverage } from '../../results/result.js';
import { counted, grouped, namedHosts } from '../../text.js';
import type { RowEngine } from './engine.js';

/** Whose rows the model is of, if any host is missing. */
export function coverageOf({ prepared: { data }, hostChanges, main }: RowEngine): Coverage | undefined {
  if (!data.share) return undefined;
  const { hosting, rows } = data.share;
  const count = hosting.starts.length - 1;
  const members = membersAfter(hostChanges, count);
  if (members.length === count) return undefined;
  const hostOf = hostsOf(hosting);
  return {
    hosts: [...new Set(main.part.nodes.map((node) => hostOf[node]))],
    lost: [...sequence(count)].filter((host) => !members.includes(host)),
    rows: rowsOnNodes(data, main.part.nodes),
    allRows: rows,
  };
}

export function coverageVerdict({ hosts, lost, rows, allRows }: Coverage): string {
  return (
    `The run lost ${namedHosts(lost)}, so this is not the full answer: ` +
    `the model covers ${grouped(rows)} of the ${counted(allRows, 'row')}, on ${namedHosts(hosts)}.`
  );
}

/** The nodes that left and came with their hosts. */
export function hostEvents({ prepared: { data }, hostChanges }: RowEngine): MembershipEvent[] {
  if (!data.share) return [];
  const hostOf = hostsOf(data.share.hosting);
  const nodesOn = (hosts: readonly number[]): number[] =>
    [...hostOf.keys()].filter((node) => hosts.includes(hostOf[node]));
  return hostChanges.map(({ round, lost, returned }) => ({
    round,
    failed: nodesOn(lost),
    joined: nodesOn(returned),
  }));
}
