// The memory that late and compressed mail takes, beyond the solver's own.

import { LinkTimes, ticksOf } from '../cluster/link-times.js';
import { isLossy, type LinkSettings } from '../cluster/links.js';
import { InputError } from '../errors.js';
import type { Graph } from '../graph/types.js';
import { duration, grouped } from '../text.js';

/** Each tick is a round to simulate, so a run whose mail took longer would hardly move. */
const MOST_TICKS = 10_000;
/** A row of the inbox and one of the outbox. */
const SIDES = 2;
/** Under most solvers, both ends of a link follow what is on it. */
const ENDS = 2;

/** Returns how many more messages a node must have room for. `bytes` is the size of one, before it is coded. */
export function heldMessages(graph: Graph, links: LinkSettings, bytes: number): (node: number) => number {
  const { offsets } = graph;
  const { compression, timing, isAsynchronous, awake = 1 } = links;
  const times = isAsynchronous && timing ? new LinkTimes(timing) : undefined;
  const onLink = Math.ceil(bytes * (compression ? shareSent(compression.coding) : 1));
  return (node) => {
    const degree = offsets[node + 1] - offsets[node];
    let held = compression ? 2 * SIDES * (isLossy(links) ? degree : 1) : 0;
    if (isAsynchronous || awake < 1) held += ENDS * (SIDES + 1) * degree;
    for (let link = offsets[node]; times && link < offsets[node + 1]; link++) {
      const [lag, period] = ticksOf(times, graph, link, node, onLink);
      if (lag > MOST_TICKS) throw tooLate(lag, times.timing.compute);
      held += ENDS * Math.ceil(lag / period);
    }
    return held;
  };
}

function shareSent(coding: NonNullable<LinkSettings['compression']>['coding']): number {
  return coding.kind === 'bits' ? coding.bits / 64 : coding.share / 2;
}

function tooLate(lag: number, compute: number): InputError {
  return new InputError(
    `Under --asynchronous a message may take at most ${grouped(MOST_TICKS)} ticks of --compute, and one takes ${grouped(lag)} of ${duration(compute)}. Raise --compute, or give quicker links.`,
  );
}
