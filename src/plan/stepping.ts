// How a gradient method steps, which is decided before any row is seen.

import { InputError } from '../errors.js';
import { epochsOf } from '../options/epochs.js';
import type { Settings } from '../options/options.js';
import { rowSolver } from '../solvers/catalogue.js';
import { mixingOf } from '../solvers/gradient/mixing-rates.js';
import type { Step, Stepping } from '../solvers/gradient/step.js';
import { downtimeOf } from './link-settings.js';
import type { Network } from './network.js';
import { partsOf } from './parts.js';

/** A batch's noise needs room that the bounds for exact gradients do not leave. */
const SHARE_FOR_BATCHES = 0.5;
/** Redrawn links count as being up this often. Each round's graph is connected, but is not the last one's. */
const UPTIME_WHEN_REDRAWN = 0.5;

/** Nothing, if the solver takes no steps. */
export function steppingOf(settings: Settings, network: Network): Stepping | undefined {
  const { step, batch, localSteps = 1 } = settings;
  if (step === undefined) return undefined;
  return {
    step: step === 'auto' ? safeStep(settings, network) : step,
    batch,
    localSteps,
    uptime: uptimeOf(settings),
  };
}

/** A gradient method's default step, to two digits. It is safe on every network that the faults will leave. */
export function safeStep(settings: Settings, network: Network): Step {
  const { solver, batch, localSteps = 1, redraw } = settings;
  const circumstances = { localSteps, uptime: uptimeOf(settings), isRedrawn: redraw };
  let least = Infinity;
  for (const { present } of epochsOf(settings))
    for (const part of partsOf(settings, network, present))
      least = Math.min(least, rowSolver(solver).safeStep?.(mixingOf(part.network.graph, circumstances)) ?? 0);
  if (!(least > 0 && least < Infinity))
    throw new InputError(`${solver} has no safe step on this network, but gives ${least}. Give a --step.`);
  return `${Number((least * (batch ? SHARE_FOR_BATCHES : 1)).toPrecision(2))}/S`;
}

function uptimeOf(settings: Settings): number {
  const { redraw, localSteps = 1 } = settings;
  return ((1 - downtimeOf(settings)) * (redraw ? UPTIME_WHEN_REDRAWN : 1)) / localSteps;
}
