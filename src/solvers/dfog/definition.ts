import { CAP, COLUMN_REFUSALS, type OnlineSolver } from '../columns/definition.js';

const live = 'it forgets each row once it has learnt it, and so cannot take one back';

/** DFOG: agents hold different columns of the same rows. See agents.ts for its step, and consensus.ts for its messages. */
export const dfog: OnlineSolver = {
  name: 'dfog',
  endsAt: 'last row',
  exchange: 'consensus',
  refuses: { ...COLUMN_REFUSALS, live },
  parameters: { cap: CAP },
  // A step of 1 lands on its row's label, and one of 2 as far beyond.
  steps: { shrink: true, safe: ({ overweight }) => Math.min(1, 2 / overweight) },
};

/** The centralised baseline, which is DFOG with one agent that holds every column. */
export const sgd: OnlineSolver = {
  ...dfog,
  name: 'sgd',
  exchange: 'none',
  ignores: ['asynchronous', 'awake', 'compress'],
  refuses: { membership: COLUMN_REFUSALS.membership, live, hosts: 'it needs every column in one place' },
};
