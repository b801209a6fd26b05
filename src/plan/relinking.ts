// The links of a network that a site has left or joined.

import { InputError } from '../errors.js';
import { connectedParts } from '../graph/components.js';
import { graphFromLinks, linksOf, subgraph, weightedDegrees } from '../graph/graph.js';
import type { Graph, Link } from '../graph/types.js';
import type { Logger } from '../logger.js';
import type { Settings } from '../options/options.js';
import { rowSolver } from '../solvers/catalogue.js';
import { stepSize } from '../solvers/gradient/step.js';
import { namedNodes, rounded } from '../text.js';
import { checkFeatures } from './features.js';
import { buildNetwork, isTopology, type Network, networkOf, ownGraphOf, withTreeFor } from './network.js';
import { safeStep } from './stepping.js';

interface Linked {
  readonly settings: Settings;
  readonly network: Network;
}

/**
 * The network for `settings`, which have the new number of nodes and their faults. `staying` are the nodes that are
 * in it now or will be. The links are kept if they still serve, unless a `topology` is given.
 */
export async function relinked<Own extends Settings>(
  before: Linked,
  settings: Own,
  { staying, topology }: { staying: Int32Array; topology?: string | Graph },
  logger?: Logger,
): Promise<{ settings: Own; network: Network }> {
  const { graph } = before.network;
  const serves =
    graph.nodes === settings.nodes && (settings.redraw || strandedIn(graph, staying).length === 0);
  const name =
    topology === undefined ? settings.topology : typeof topology === 'string' ? topology : 'custom';
  const named = { ...settings, topology: name };
  let network = before.network;
  if (topology !== undefined || !serves) {
    const ownGraph = await ownGraphOf(topology, settings.nodes, logger);
    if (!ownGraph && !isTopology(name)) throw lackOfLinks(graph, settings.nodes, staying);
    const stranded = ownGraph ? strandedIn(ownGraph, staying) : [];
    if (stranded.length > 0)
      throw new InputError(
        `--topology reaches ${namedNodes(stranded)} only through nodes that have left. Add links among those that stay.`,
      );
    const built = buildNetwork({ ...named, ownGraph, nodes: staying.length }, logger);
    if (!ownGraph && topology === undefined)
      logger?.info(`The ${name} topology is laid out again, on ${namedNodes(staying)}.`);
    const whole = ownGraph ?? spreadOver(staying, built.graph, graph, settings.nodes);
    checkFeatures({ ...named, online: undefined }, { graph: whole });
    network = withTreeFor(settings.solver, networkOf(whole, built.degree));
    named.degree = built.degree;
  }
  const after = { settings: named, network };
  return {
    network,
    settings: {
      ...named,
      ...stableGamma(after, before, staying, logger),
      ...stableStep(after, before, logger),
    },
  };
}

/** Those of the nodes that cannot reach the largest part of them. */
function strandedIn(graph: Graph, nodes: Int32Array): number[] {
  const [, ...minor] = connectedParts(subgraph(graph, nodes)).sort((a, b) => b.length - a.length);
  return minor.flatMap((part) => Array.from(part, (place) => nodes[place])).sort((a, b) => a - b);
}

/** Only the user knows which other links there could be. */
function lackOfLinks(graph: Graph, nodes: number, staying: Int32Array): InputError {
  const cause =
    graph.nodes < nodes
      ? `has no link to the new node ${nodes - 1}`
      : `would leave ${namedNodes(strandedIn(graph, staying))} cut off from the rest`;
  return new InputError(
    `The run's own graph ${cause}. Add links to a copy of its graph.txt and give that as --topology, or name one such as ring. Nothing was changed.`,
  );
}

/** `layout` has a node for each of `staying`. The others keep their old links, unused, as nodes that have failed do. */
function spreadOver(staying: Int32Array, layout: Graph, old: Graph, nodes: number): Graph {
  if (staying.length === nodes) return layout;
  const { directed } = layout;
  const stays = new Set(staying);
  const links = new Map<number, Link>();
  const add = (link: Link): void => {
    const ends = directed ? [link.from, link.to] : [link.from, link.to].sort((a, b) => a - b);
    links.set(ends[0] * nodes + ends[1], link);
  };
  for (const { from, to, weight } of linksOf(layout)) add({ from: staying[from], to: staying[to], weight });
  for (const { from, to, weight } of linksOf(old)) {
    if (stays.has(from) && stays.has(to)) continue;
    add({ from, to, weight });
    if (!old.directed) add({ from: to, to: from, weight });
  }
  // A node that takes the place of all the others has none to be linked to.
  if (staying[0] === old.nodes)
    for (const [from, to] of [
      [0, staying[0]],
      [staying[0], 0],
    ])
      add({ from, to, weight: 1 });
  return graphFromLinks(nodes, links.values(), { directed });
}

/** New links may raise d_max, and so lower the bound on γ. */
function stableGamma(
  { settings, network }: Linked,
  before: Linked,
  staying: Int32Array,
  logger?: Logger,
): Pick<Settings, 'gamma'> {
  const parameter = rowSolver(settings.solver).parameters?.gamma;
  if (!parameter || settings.gamma === undefined || network === before.network) return {};
  const maxDegree = settings.redraw
    ? network.maxDegree
    : weightedDegrees(subgraph(network.graph, staying)).reduce((a, b) => Math.max(a, b), 0);
  if (settings.gamma * maxDegree < 1) return {};
  const gamma = parameter.choose({ maxDegree });
  logger?.info(`γ is now ${rounded(gamma)}, to stay stable on the new links.`);
  return { gamma };
}

/** A gradient method's step shrinks as its safe one does. */
function stableStep({ settings, network }: Linked, before: Linked, logger?: Logger): Pick<Settings, 'step'> {
  if (settings.step === undefined || settings.step === 'auto') return {};
  const share =
    stepSize(safeStep(settings, network), 1) / stepSize(safeStep(before.settings, before.network), 1);
  if (share >= 1) return {};
  const size = Number((share * stepSize(settings.step, 1)).toPrecision(2));
  const step = typeof settings.step === 'number' ? size : (`${size}/S` as const);
  logger?.info(`The step is now ${step}, to stay stable on the new network.`);
  return { step };
}
