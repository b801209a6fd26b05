import { nodesOf, type Placement } from '../cluster/placement.js';
import type { HostPhases, Phases, WorkerTimings } from '../cluster/timings.js';

export interface Profile {
  /** Each worker's seconds over all the rounds. On a host, `peerWait` is the part of `wait` that was for other hosts. */
  readonly workers: readonly (Phases & { readonly nodes: number; readonly peerWait?: number })[];
  /** The one that computed longest, and by what share it exceeded the mean. */
  readonly slowestWorker: number;
  readonly imbalance: number;
}

export function profileOf(timings: readonly WorkerTimings[], placement: Placement): Profile {
  const workers = timings.map(({ totals, peerWait }, worker) => ({
    nodes: nodesOf(placement, worker).length,
    compute: totals.compute / 1e6,
    mail: totals.mail / 1e6,
    wait: totals.wait / 1e6,
    ...(placement.hosting && { peerWait: peerWait / 1e6 }),
  }));
  const computes = workers.map(({ compute }) => compute);
  const longest = Math.max(...computes);
  const mean = computes.reduce((sum, seconds) => sum + seconds) / computes.length;
  return { workers, slowestWorker: computes.indexOf(longest), imbalance: mean > 0 ? longest / mean - 1 : 0 };
}

/** Each phase's share of all the workers' time. */
export function phaseShares({ workers }: Profile): HostPhases {
  const total = (phase: keyof HostPhases): number =>
    workers.reduce((sum, worker) => sum + (worker[phase] ?? 0), 0);
  const all = total('compute') + total('mail') + total('wait') || 1;
  return {
    compute: total('compute') / all,
    mail: total('mail') / all,
    wait: total('wait') / all,
    peerWait: total('peerWait') / all,
  };
}
