import { Descent, descentMemory } from './shared/descent.js';
import { metropolisWeights, mixer } from './shared/mixing.js';
import { putBackSleepers } from './shared/sleepers.js';
import { weightMessages } from './shared/weights.js';
import type { SolverDefinition } from './solver.js';
import { NEEDS_REPLIES } from './solver.js';

/** A baseline (Nedić and Ozdaglar, 2009): average with the neighbours, then take a shrinking gradient step. */
export const subgradient: SolverDefinition = {
  name: 'subgradient',
  endsAt: 'optimum',
  refuses: { oneWayLinks: NEEDS_REPLIES },
  memory: (sizes) => ({ ...descentMemory(sizes), slot: sizes.beta }),
  start(site) {
    const mail = site.openMail(weightMessages(site));
    const mean = mixer(site, mail, metropolisWeights);
    const descent = new Descent(site);
    if (site.earlier) mail.outbox.values.set(site.earlier.betas.values);
    return {
      step(round): void {
        descent.step(
          site.kernels.mix(mail.outbox, mean(), mail.inbox).window(0, 0, site.nodes.length),
          round,
        );
        putBackSleepers(site, mail, mail.outbox, mail.inbox);
      },
      estimates: () => mail.outbox,
    };
  },
};
