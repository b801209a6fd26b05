import { A9A, BANK, type NamedSet } from '../../data/catalogue.js';

/** An experiment that is `coppice train` on named files: the first to learn from, and any second to test on. */
export interface TableExperiment {
  readonly title: string;
  readonly set: NamedSet;
  readonly data: { readonly target?: string[]; readonly testFraction?: number };
}

/** The DFOG paper's network. Six agents deal a9a's columns 21, 21, 21, 20, 20, 20, and bank's 3, 3, 3, 3, 3, 2. */
export const DFOG_PAPER = { solver: 'dfog', topology: 'geometric', reference: true } as const;
export const DFOG_DEGREE = 3;

export const TABLE_EXPERIMENTS = {
  a9a: { title: 'census income, with its 123 columns across six agents', set: A9A, data: {} },
  bank: { title: 'bank marketing, likewise', set: BANK, data: { target: ['y'], testFraction: 453 / 4521 } },
} satisfies Record<string, TableExperiment>;
