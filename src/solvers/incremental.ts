import { linkBetween } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import { Descent, descentMemory } from './shared/descent.js';
import { startingWeights, weightMessages } from './shared/weights.js';
import type { Site } from './site.js';
import type { SolverDefinition, SolverState } from './solver.js';
import { NEEDS_REPLIES } from './solver.js';

/**
 * A baseline: one β travels a closed walk, a hop each round. A node takes a gradient step when β first
 * reaches it in a lap, and its estimate is the last β that it held.
 */
export const incremental: SolverDefinition = {
  name: 'incremental',
  endsAt: 'optimum',
  refuses: {
    oneWayLinks: NEEDS_REPLIES,
    redraw: 'its walk is laid out on one graph',
    compress: 'its one message is the model itself, and what coding left out would be lost',
  },
  ignores: ['asynchronous'],
  usualRounds: 0,
  memory: (sizes) => ({ ...descentMemory(sizes), link: 2 * sizes.beta, slot: sizes.beta }),
  start,
};

function start(site: Site): SolverState {
  const { graph, startRound } = site.problem;
  const mail = site.openMail({
    ...weightMessages(site),
    per: 'link',
    occasional: true,
    toleratesOneWayLoss: true,
  });
  const descent = new Descent(site);
  const betas = startingWeights(site);
  const localOf = new Map(Array.from(site.nodes, (node, local) => [node, local]));
  const { stops, firstVisit } = closedWalk(graph);
  /** The rounds in which β did not get through, and had to be sent again. */
  const delay = new Float64Array(1);

  const stopAt = (hop: number): number => stops[hop % stops.length];
  const linkOfHop = (hop: number): number => linkBetween(graph, stopAt(hop - 1), stopAt(hop));

  function step(round: number): void {
    const due = round - startRound - delay[0];
    const travels = due > 0 && graph.nodes > 1;
    const isLate = travels && !mail.arrived(stopAt(due - 1), stopAt(due));
    if (isLate) delay[0]++;
    const hop = due - Number(isLate);
    const local = localOf.get(stopAt(hop));
    if (local === undefined) return;

    const beta = betas.rowBlock(local);
    if (travels && !isLate) beta.copyFrom(mail.inbox.window(mail.slotIn(linkOfHop(hop)), 0));
    if (firstVisit[hop % stops.length] && !isLate)
      descent.step(beta, 1 + Math.floor(hop / stops.length), local);
    if (graph.nodes === 1) return;
    const slot = mail.slotOut(linkOfHop(hop + 1));
    mail.outbox.row(slot).set(beta.values);
    mail.send(slot);
  }

  step(startRound);
  return {
    step,
    estimates: () => betas,
    state: { betas, ...(site.links.isLossy && { delay: () => delay }) },
  };
}

/** Depth first from node 0, and home by the first link that leads there once all are seen: once round a ring. */
function closedWalk({ nodes, offsets, neighbours }: Graph): { stops: number[]; firstVisit: boolean[] } {
  const seen = new Set([0]);
  const nextLink = offsets.slice();
  const path = [0];
  const stops = [0];
  const firstVisit = [true];
  for (let node = 0; nodes > 1 && !(seen.size === nodes && neighbours[offsets[node]] === 0); ) {
    while (nextLink[node] < offsets[node + 1] && seen.has(neighbours[nextLink[node]])) nextLink[node]++;
    const advances = nextLink[node] < offsets[node + 1];
    if (advances) path.push(neighbours[nextLink[node]]);
    else path.pop();
    node = path[path.length - 1];
    seen.add(node);
    stops.push(node);
    firstVisit.push(advances);
  }
  return { stops, firstVisit };
}
