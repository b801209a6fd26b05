import type { Graph } from '../graph/graph.js';
import { Descent } from './descent.js';
import { weightMessages, weightRows } from './mixing.js';
import type { Site, SolverState } from './solver.js';

/**
 * A baseline: one β travels a closed walk, a hop each round. A node takes a gradient step when β first
 * reaches it in a lap, and its estimate is the last β that it held.
 */
export function incremental(site: Site): SolverState {
  const { graph } = site.problem;
  const mail = site.openMail({ ...weightMessages(site), per: 'link', occasional: true });
  const descent = new Descent(site);
  const betas = weightRows(site);
  const localOf = new Map(Array.from(site.nodes, (node, local) => [node, local]));
  const { stops, firstVisit } = closedWalk(graph);

  const stopAt = (hop: number): number => stops[hop % stops.length];
  const slotOfHop = (hop: number): number => {
    const to = stopAt(hop);
    return mail.slotOf(graph.neighbours.indexOf(stopAt(hop - 1), graph.offsets[to]));
  };

  function step(hop: number): void {
    const local = localOf.get(stopAt(hop));
    if (local === undefined) return;
    const beta = betas.rowBlock(local);
    if (hop > 0 && graph.nodes > 1) beta.copyFrom(mail.inbox.window(slotOfHop(hop), 0));
    if (firstVisit[hop % stops.length]) descent.step(beta, 1 + Math.floor(hop / stops.length), local);
    if (graph.nodes === 1) return;
    mail.outbox.row(slotOfHop(hop + 1)).set(beta.values);
    mail.send(slotOfHop(hop + 1));
  }

  step(0);
  return { step, estimates: () => betas, kept: (local) => [betas.row(local)] };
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
