import { joined, placeIn, sequence, shared } from '../arrays.js';
import { InputError } from '../errors.js';
import { subgraph } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import { counted } from '../text.js';
import { dealNodes, type Hosting, type Placement, placeNodes } from './placement.js';

export function ownNodes({ index, starts }: Hosting): Int32Array {
  return sequence(starts[index + 1]).subarray(starts[index]);
}

/** The host of each node. */
export function hostsOf({ starts }: Hosting): Int32Array {
  const hosts = new Int32Array(starts[starts.length - 1]);
  for (let host = 1; host + 1 < starts.length; host++) hosts.fill(host, starts[host], starts[host + 1]);
  return hosts;
}

export function otherHosts({ index, starts }: Hosting): number[] {
  return [...sequence(starts.length - 1)].filter((host) => host !== index);
}

/**
 * How a part of the network, whose `nodes` are in ascending order, lies on the hosts that are `members` of the run. Both
 * are numbered afresh from 0. A member may have none of the nodes.
 */
export function hostingOfPart(
  { index, starts }: Hosting,
  members: readonly number[],
  nodes: Int32Array,
): Hosting {
  return {
    index: members.indexOf(index),
    starts: Int32Array.of(...members.map((host) => placeIn(nodes, starts[host])), nodes.length),
  };
}

/** Calls `placeNodes` on this host's nodes, which are all of them if there are no other hosts. */
export function placeOnHost(
  graph: Graph,
  costs: Float64Array,
  workers: number,
  hosting?: Hosting,
): Placement {
  if (!hosting) return placeNodes(graph, costs, workers);
  const own = ownNodes(hosting);
  if (own.length === 0) return amongHosts(dealNodes(own, workers), hosting);
  return amongHosts(placeNodes(subgraph(graph, own), costs.subarray(own[0]), workers), hosting);
}

/** Calls `dealNodes` on this host's nodes. */
export function dealOnHost(order: Int32Array, workers: number, hosting?: Hosting): Placement {
  if (!hosting) return dealNodes(order, workers);
  const [first, end] = hosting.starts.subarray(hosting.index);
  const own = order.filter((node) => node >= first && node < end).map((node) => node - first);
  return amongHosts(dealNodes(own, workers), hosting);
}

/** Shares the nodes evenly among the hosts. This suits an experiment, whose data every host has. */
export function evenHosting(nodes: number, { index, count }: { index: number; count: number }): Hosting {
  if (nodes < count)
    throw new InputError(
      `${counted(count, 'host')} cannot share ${counted(nodes, 'node')}. Raise --nodes, or lower --of.`,
    );
  return { index, starts: sequence(count + 1).map((host) => Math.ceil((host * nodes) / count)) };
}

/**
 * Turns a placement of this host's nodes, numbered from 0, into one of the whole network. All the other nodes come
 * last, as if on one more worker, so their messages have places in the mailboxes like any others.
 */
function amongHosts(own: Placement, hosting: Hosting): Placement {
  const { index, starts } = hosting;
  const [first, end] = starts.subarray(index);
  const all = sequence(starts[starts.length - 1]);
  const workerOf = shared(Int32Array, all.length).fill(own.starts.length - 1);
  workerOf.set(own.workerOf, first);
  const order = joined([own.order.map((node) => first + node), all.subarray(0, first), all.subarray(end)]);
  return { order, starts: own.starts, workerOf, hosting };
}
