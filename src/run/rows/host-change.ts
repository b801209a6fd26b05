// How hosts that have lost or gained one agree on where the network stands.

import { sequence, shared } from '../../arrays.js';
import type { Hosting } from '../../cluster/placement.js';
import type { RunTraffic } from '../../cluster/traffic.js';
import { totalTraffic } from '../../cluster/traffic.js';
import type { Hosts } from '../../hosts/hosts.js';
import { Betas } from '../../results/betas.js';
import { type HostChange, membersAfter } from '../../results/host-changes.js';
import type { RowSnapshot } from '../../results/snapshot.js';
import { grouped, namedHosts } from '../../text.js';

/** Where the network stands, as far as a host knows. */
export interface Standing extends Pick<RowSnapshot, 'epoch' | 'round' | 'history' | 'traffic'> {
  readonly hostChanges: readonly HostChange[];
  /** NaN for nodes whose weights are not known. */
  readonly betas?: Betas;
}

/**
 * Hosts are cut off at different rounds, and one that comes back may be far behind. So all take the record of the one
 * that has come furthest, and the weights of those that have stayed. `uncounted` is what this host's nodes have sent
 * beyond its `traffic`.
 */
export async function agreeOnStanding(
  hosts: Hosts,
  { index, starts }: Hosting,
  { betas: ownBetas, ...own }: Standing,
  uncounted: RunTraffic,
): Promise<Standing> {
  const { members, beginning } = hosts;
  const all = await hosts.gather(
    {
      round: own.round,
      changes: own.hostChanges.length,
      uncounted,
      weights: ownBetas?.between(starts[index], starts[index + 1]).slice(),
    },
    'change of hosts',
  );
  const [furthest] = [...all.keys()].sort(
    (a, b) => all[b].changes - all[a].changes || all[b].round - all[a].round,
  );
  const record = (await hosts.gather(members[furthest] === index ? own : undefined, 'history'))[
    furthest
  ] as typeof own;

  const round = Math.max(...all.map((host) => host.round));
  const before = membersAfter(record.hostChanges, hosts.count);
  const stayed = before.filter((host) => members.includes(host) && !beginning.newcomers.includes(host));
  const [lost, returned] = [before, members].map((some) => some.filter((host) => !stayed.includes(host)));
  const nodes = starts[hosts.count];
  let betas: Betas | undefined;
  for (const host of stayed) {
    const { weights } = all[members.indexOf(host)];
    if (!weights) continue;
    const length = weights.length / (starts[host + 1] - starts[host]);
    betas ??= new Betas(shared(Float64Array, nodes * length).fill(Number.NaN), nodes);
    betas.values.set(weights, starts[host] * length);
  }
  return {
    ...record,
    round,
    betas,
    hostChanges: [
      ...record.hostChanges,
      ...(lost.length + returned.length > 0 ? [{ round, lost, returned }] : []),
    ],
    traffic: totalTraffic([record.traffic, ...all.map((host) => host.uncounted)]),
  };
}

/** Starts the nodes whose weights are not known at the others' mean. Returns nothing if none are known. */
export function withJoined(betas: Betas | undefined, present: Int32Array): Betas | undefined {
  if (!betas) return undefined;
  const isKnown = (node: number): boolean => betas.of(node).every(Number.isFinite);
  const known = present.filter(isKnown);
  if (known.length === 0) return undefined;
  const mean = betas.mean(known);
  for (const node of present) if (!isKnown(node)) betas.of(node).set(mean);
  return betas;
}

/** For the log. */
export function describeChange({ round, hostChanges }: Standing, { members, count }: Hosts): string {
  const lost = [...sequence(count)].filter((host) => !members.includes(host));
  const { returned } = hostChanges[hostChanges.length - 1];
  const changes = [
    ...(returned.length > 0 ? [`with ${namedHosts(returned)} back`] : []),
    ...(lost.length > 0 ? [`without ${namedHosts(lost)}`] : []),
  ];
  const aim = lost.length > 0 ? `only the rows of ${namedHosts(members)}` : "every host's rows";
  return `Going on from round ${grouped(round)} ${changes.join(' and ')}, towards the answer for ${aim}.`;
}
