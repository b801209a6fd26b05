import { local, solveAlone } from './local.js';
import { metropolisWeights, mixer } from './shared/mixing.js';
import { weightMessages } from './shared/weights.js';
import { localRidge } from './site.js';
import type { SolverDefinition } from './solver.js';
import { NEEDS_REPLIES } from './solver.js';

/** A baseline: the nodes agree on the mean of their own solutions, which is not β*. */
export const average: SolverDefinition = {
  name: 'average',
  endsAt: 'agreement',
  refuses: { oneWayLinks: NEEDS_REPLIES },
  usualRounds: 1000,
  solvesLoneNodes: true,
  memory: (sizes) => ({ ...local.memory(sizes), slot: sizes.beta }),
  start(site) {
    const mail = site.openMail(weightMessages(site));
    const mean = mixer(site, mail, metropolisWeights);
    solveAlone(site, mail.outbox, localRidge(site.problem));
    return { step: () => site.kernels.mix(mail.outbox, mean(), mail.inbox), estimates: () => mail.outbox };
  },
};
