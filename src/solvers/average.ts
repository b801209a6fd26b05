import { solveAlone } from './local.js';
import { metropolisMatrix, weightMessages } from './mixing.js';
import type { Site, SolverState } from './solver.js';

/** A baseline: the nodes agree on the mean of their own solutions, which is not β*. */
export function average(site: Site): SolverState {
  const mail = site.openMail(weightMessages(site));
  const mean = metropolisMatrix(site, mail);
  solveAlone(site, mail.outbox);
  return { step: () => site.kernels.mix(mail.outbox, mean, mail.inbox), estimates: () => mail.outbox };
}
