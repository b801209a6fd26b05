// The nodes that can still reach each other form a network of their own, numbered from 0.

import type { Job } from '../cluster/job.js';
import { drawLinks } from '../cluster/links.js';
import { endOfExchange } from '../cluster/tree-trips.js';
import { rowsOfNode, shardsOf } from '../data/partition.js';
import { InputError } from '../errors.js';
import { connectedParts } from '../graph/components.js';
import { subgraph } from '../graph/graph.js';
import { spanningTree } from '../graph/spanning-tree.js';
import { parseLoss } from '../objectives/catalogue.js';
import { type Epoch, epochsOf } from '../options/epochs.js';
import type { Settings } from '../options/options.js';
import { requireParties } from '../privacy/mask-plan.js';
import { rowSolver } from '../solvers/catalogue.js';
import { counted, grouped } from '../text.js';
import { linkSettingsOf } from './link-settings.js';
import type { Network } from './network.js';
import { networkOf } from './network.js';

export interface NetworkPart {
  /** By their numbers in the whole network. */
  readonly nodes: Int32Array;
  readonly network: Network;
  /** Whether it gathers nodes that have no links left, each of which is really a part by itself. */
  readonly areLone?: boolean;
}

/** The largest first. */
export function partsOf(settings: Settings, whole: Network, present: Int32Array): NetworkPart[] {
  if (present.length === whole.graph.nodes) return [{ nodes: present, network: whole }];
  const { redraw } = linkSettingsOf(settings, whole);
  // Links that are drawn afresh join all who are present.
  if (redraw)
    return [{ nodes: present, network: networkOf(drawLinks(redraw, present.length, settings.seed, 0)) }];

  const { usesTree, solvesLoneNodes } = rowSolver(settings.solver);
  const groups = connectedParts(subgraph(whole.graph, present))
    .map((group) => group.map((place) => present[place]))
    .sort((a, b) => b.length - a.length);
  const isLone = (nodes: Int32Array, place: number): boolean =>
    place > 0 && nodes.length === 1 && solvesLoneNodes === true;
  const parts: NetworkPart[] = groups
    .filter((nodes, place) => !isLone(nodes, place))
    .map((nodes) => {
      const network = networkOf(subgraph(whole.graph, nodes));
      return { nodes, network: { ...network, tree: usesTree ? spanningTree(network.graph) : undefined } };
    });
  const lone = Int32Array.from(groups.filter(isLone), ([node]) => node).sort();
  if (lone.length > 0)
    parts.push({ nodes: lone, network: networkOf(subgraph(whole.graph, lone)), areLone: true });
  return parts;
}

/** Refuses masked sums over a network that faults have split, whose smaller parts would have too few nodes to hide among. */
export function requireOnePart(settings: Settings, whole: Network, present: Int32Array): void {
  if (partsOf(settings, whole, present).length > 1)
    throw new InputError(
      'The nodes that are left after the faults cannot all reach each other, and masks need one network. Use a --topology with more links.',
    );
  requireParties(present.length, 'nodes', settings.colluders as number);
}

export function shardsOfPart(shards: Job['shards'], nodes: Int32Array): Job['shards'] {
  if (nodes.length === shards.offsets.length - 1) return shards;
  return shardsOf(Array.from(nodes, (node) => rowsOfNode(shards, node)));
}

/** Masked sums wait for the last fault, since totals from before and after it would give away the nodes that differ. */
export function firstEpochOf({ mask }: Settings, epochs: readonly Epoch[]): number {
  return mask ? epochs.length - 1 : 0;
}

/** The largest part, at the first exchange that no fault cuts short. */
export function partThatChoosesC(settings: Settings, whole: Network): NetworkPart {
  const epochs = epochsOf(settings);
  for (let index = firstEpochOf(settings, epochs); ; index++) {
    const { round, present } = epochs[index];
    const [part] = partsOf(settings, whole, present);
    const end = endOfExchange(part.network, linkSettingsOf(settings, whole), round, true);
    if (end <= (epochs[index + 1]?.round ?? Infinity)) return part;
  }
}

/** Refuses a limit of rounds that would come before the last fault, or before a tree's last exchange has ended. */
export function checkRoundLimit(settings: Settings, whole: Network, limit: number): void {
  const epochs = epochsOf(settings);
  const lastFault = epochs[epochs.length - 1].round;
  const tooFew = (need: string): InputError =>
    new InputError(`${need}, and --rounds is ${grouped(limit)}. Raise it.`);
  if (lastFault > limit) throw tooFew(`The last fault comes after round ${grouped(lastFault)}`);
  // Under another loss, the nodes have an answer after any number of trips.
  if (!whole.tree || parseLoss(settings.loss)) return;

  let choosesC = settings.c === 'auto';
  let end = 0;
  for (const [index, { round, present }] of epochs.entries()) {
    const nextFault = epochs[index + 1]?.round ?? Infinity;
    if (index < firstEpochOf(settings, epochs) || (!choosesC && nextFault < Infinity)) continue;
    end = round;
    for (const { network } of partsOf(settings, whole, present)) {
      end = Math.max(end, endOfExchange(network, linkSettingsOf(settings, whole), round, choosesC));
      choosesC &&= end > nextFault;
    }
  }
  if (end > limit) throw tooFew(`${settings.solver} needs ${counted(end, 'round')} on this network`);
}
