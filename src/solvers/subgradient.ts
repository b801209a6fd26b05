import { Descent } from './descent.js';
import { metropolisMatrix, weightMessages } from './mixing.js';
import type { Site, SolverState } from './solver.js';

/** A baseline (Nedić and Ozdaglar, 2009): from β = 0, average with the neighbours, then take a shrinking gradient step. */
export function subgradient(site: Site): SolverState {
  const mail = site.openMail(weightMessages(site));
  const mean = metropolisMatrix(site, mail);
  const descent = new Descent(site);
  return {
    step: (round) =>
      descent.step(site.kernels.mix(mail.outbox, mean, mail.inbox).window(0, 0, site.nodes.length), round),
    estimates: () => mail.outbox,
  };
}
