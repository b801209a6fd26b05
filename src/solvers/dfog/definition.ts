import { NEEDS_REPLIES, type SolverTraits } from '../solver.js';

const refuses = {
  live: 'it forgets each row once it has learnt it, and so cannot take one back',
  membership: "an agent's columns are part of the model, which cannot predict without them",
};

/** DFOG: agents hold different columns of the same rows. See agents.ts for its step, and consensus.ts for its messages. */
export const dfog: SolverTraits = { name: 'dfog', refuses: { ...refuses, oneWayLinks: NEEDS_REPLIES } };

/** The centralised baseline, which is DFOG with one agent that holds every column. */
export const sgd: SolverTraits = {
  name: 'sgd',
  refuses: { ...refuses, hosts: 'it needs every column in one place' },
};
