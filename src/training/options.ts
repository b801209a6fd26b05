import * as z from 'zod/mini';
import type { Partition } from '../data/partition.js';
import { TOPOLOGIES } from '../graph/topologies.js';
import { ACTIVATIONS } from '../kernels/backend.js';
import { SOLVERS } from '../solvers/catalogue.js';
import { choice, described, numberThat, parseNumber, positive, text, toggle, whole } from './option-kinds.js';

const PARTITIONS = 'iid, blocks, sorted or dirichlet:α';

export function parsePartition(name: string): Partition | undefined {
  if (name === 'iid' || name === 'blocks' || name === 'sorted') return { kind: name };
  const alpha = name.startsWith('dirichlet:') ? parseNumber(name.slice('dirichlet:'.length)) : Number.NaN;
  return alpha > 0 && alpha < Infinity ? { kind: 'dirichlet', alpha } : undefined;
}

/** Each option is declared once, and gives the flag, the config key, the library's type and the check. */
export const OPTION_GROUPS = {
  Network: {
    nodes: whole('Number of nodes, V', 1, 1_000_000),
    workers: whole('Worker threads; by default as many as help, up to the usable cores', 1, 1024),
    topology: text(`${TOPOLOGIES.join(', ')}, or an edge-list file`, 'a topology or a file'),
    degree: positive('Mean degree of a random graph'),
    partition: described(z.string().check(z.refine((name) => parsePartition(name) !== undefined)), {
      help: `How rows are dealt to nodes: ${PARTITIONS}`,
      expects: `${PARTITIONS} with α above 0`,
    }),
  },
  Model: {
    hidden: whole('Hidden units, L', 1, 10_000),
    activation: choice('Hidden layer', ACTIVATIONS),
    c: positive('C: larger values fit the data more closely'),
    seed: whole('Fixes every random choice', 0, 2 ** 32 - 1),
  },
  Solver: {
    solver: choice('Algorithm', SOLVERS),
    gamma: positive("DC-ELM's step γ; stable below 1/d_max"),
    rounds: whole('Most rounds to run', 0, 1e12),
    tol: described(
      numberThat((value) => value >= 0),
      {
        help: 'Stop when the estimated distance is below this; 0 runs every round',
        expects: 'a number, 0 or more',
      },
    ),
    reference: toggle('Also solve on the pooled rows, and measure the distance from that answer'),
    kernels: choice('Back end', ['auto', 'wasm']),
  },
};

export const commonOptions = z.strictObject({
  ...OPTION_GROUPS.Network,
  ...OPTION_GROUPS.Model,
  ...OPTION_GROUPS.Solver,
});

export const EXPERIMENT_OPTIONS = {
  dataDir: text('Folder of named data sets; or set COPPICE_DATA', 'a folder'),
};

export const experimentOptions = z.extend(commonOptions, EXPERIMENT_OPTIONS);

/** Options as checked: numbers are numbers, and any may still be absent. */
export type CommonOptions = z.output<typeof commonOptions>;

/** Every option with its value decided. `degree` and `gamma` are there only where they apply. */
export type Settings = Required<Omit<CommonOptions, 'degree' | 'gamma'>> &
  Pick<CommonOptions, 'degree' | 'gamma'>;
