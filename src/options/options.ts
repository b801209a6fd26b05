import * as z from 'zod/mini';
import type { Partition } from '../data/partition.js';
import { isSource, type Source } from '../data/source.js';
import { TOPOLOGIES } from '../graph/topologies.js';
import type { Graph } from '../graph/types.js';
import { ACTIVATIONS } from '../kernels/backend.js';
import { KERNEL_CHOICES } from '../kernels/load.js';
import type { Logger } from '../logger.js';
import type { MarginLoss } from '../objectives/margin-losses.js';
import { PENALTIES } from '../objectives/penalties.js';
import { BALANCED, parseClassWeights } from '../preprocessing/class-weights.js';
import type { PublicSchema } from '../preprocessing/schema.js';
import { TASKS } from '../preprocessing/task.js';
import { PARAMETER_NAMES, PARAMETERS, type ParameterName, SOLVER_NAMES } from '../solvers/catalogue.js';
import { parseStep, type Step } from '../solvers/gradient/step.js';
import { grouped, parseNumber } from '../text.js';
import { parseBandwidth, parseDuration } from '../units.js';
import { parseFault } from './fault-syntax.js';
import {
  between,
  choice,
  described,
  flagOf,
  listOf,
  namedNumbers,
  nonNegative,
  numberThat,
  positive,
  share,
  size,
  text,
  toggle,
  whole,
  written,
} from './kinds.js';
import {
  MOST_BITS,
  MOST_SLOWDOWN,
  parseCoding,
  parseRange,
  parseStragglers,
  UNCOMPRESSED,
} from './link-syntax.js';

/** The weights shrink with C. Far below this their squares are 0, and no distance can be measured. */
const LEAST_C = 1e-100;
const PARTITIONS = 'iid, blocks, sorted, dirichlet:α or column:name';

export function parsePartition(text: string): Partition | { kind: 'column'; name: string } | undefined {
  if (text === 'iid' || text === 'blocks' || text === 'sorted') return { kind: text };
  const [, kind, argument] = /^(dirichlet|column):(.+)$/s.exec(text) ?? [];
  if (kind === 'column') return { kind, name: argument };
  const alpha = parseNumber(argument ?? '');
  return alpha > 0 && alpha < Infinity ? { kind: 'dirichlet', alpha } : undefined;
}

const graphObject = z.custom<Graph>((value) => (value as Graph | undefined)?.offsets instanceof Int32Array);

const schemaObject = z.custom<PublicSchema>((value) => typeof value === 'object' && value !== null);

function faults(
  help: string,
  expects: string,
  accepts: (text: string) => boolean,
): z.ZodMiniOptional<z.ZodMiniType<string[], string | readonly string[]>> {
  const one = z.string().check(z.refine((text) => parseFault(text) !== undefined && accepts(text)));
  return listOf(described(one, { help, expects }), help);
}

/** A program or a config file may give an object. A fault is thrown here, where its label can be named. */
const classWeight = z.pipe(
  z.union([z.string().check(z.minLength(1)), z.record(z.string(), z.union([z.number(), z.string()]))]),
  z.transform((given) => {
    const text =
      typeof given === 'string'
        ? given
        : Object.entries(given)
            .map((pair) => pair.join(':'))
            .join();
    if (text !== BALANCED) parseClassWeights(text);
    return text || undefined;
  }),
);

const PARAMETER_OPTIONS = Object.fromEntries(
  PARAMETER_NAMES.map((name) => [name, positive(PARAMETERS[name].help as string)]),
) as Record<ParameterName, ReturnType<typeof positive>>;

const stepOption = z
  .pipe(
    z.union([z.number(), z.string()]),
    z.transform((value) => (value === 'auto' ? value : (parseStep(value) as Step))),
  )
  .check(z.refine((step) => step !== undefined));

/** Each option is declared once, and gives the flag, the config key, the library's type and the check. */
export const OPTION_GROUPS = {
  Network: {
    nodes: whole('Number of nodes, V', 1, 1_000_000),
    workers: whole('Worker threads; by default as many as help, up to the usable cores', 1, 1024),
    topology: described(z.union([z.string().check(z.minLength(1)), graphObject]), {
      help: `${TOPOLOGIES.join(', ')}, or an edge-list file`,
      expects: 'a topology, an edge-list file or a graph',
      suggestions: TOPOLOGIES,
    }),
    degree: positive('Mean degree of a random graph'),
    redraw: toggle('Draw a random graph afresh every round, or under dfog and vrd2 every step'),
    partition: described(z.string().check(z.refine((name) => parsePartition(name) !== undefined)), {
      help: `How rows are dealt to nodes: ${PARTITIONS}`,
      expects: `${PARTITIONS}, with α above 0`,
      suggestions: ['iid', 'blocks', 'sorted'],
    }),
  },
  Model: {
    hidden: whole('Hidden units, L; 0 gives a linear model', 0, 10_000),
    intercept: toggle(
      'Give a linear model a constant input; the default, except for LIBSVM on split columns (--no-intercept)',
    ),
    activation: choice('Hidden layer', ACTIVATIONS),
    weightScale: between('Scale of the hidden weights', 1e-12, 1e12),
    deskew: toggle('Centre and straighten square images; the default for mnist-full (--no-deskew)'),
    c: described(z.union([z.literal('auto'), numberThat((value) => value >= LEAST_C)]), {
      help: 'C: larger values fit the data more closely. Under squared error, auto has tree choose it by leave-one-out error',
      expects: `a number above 0 (at least ${LEAST_C}), such as 0.25, 2^-2 or 1/4, or auto`,
    }),
    loss: text(
      'squared, logistic, huber, huber:δ or the file of your own; on split columns, logistic, hinge or squared',
      'the name of a loss',
      ['squared', 'logistic', 'huber', 'hinge'],
    ),
    classWeight: described(classWeight, {
      help: 'Weigh rows by class: balanced gives each class the same total, or list weights as in yes:5,no:1',
      expects: 'balanced, or weights such as yes:5,no:1',
      suggestions: [BALANCED],
    }),
    seed: whole('Fixes every random choice', 0, 2 ** 32 - 1),
  },
  Solver: {
    solver: text(
      `${SOLVER_NAMES.join(', ')}, or the file of your own`,
      "a solver's name or file",
      SOLVER_NAMES,
    ),
    ...PARAMETER_OPTIONS,
    param: namedNumbers('A parameter that the solver declares, as name=value'),
    step: described(stepOption, {
      help: "A gradient method's α: a number, a multiple of 1/S such as 0.7/S, or auto to search. By default a safe one",
      expects: 'a number above 0, a multiple of 1/S such as 0.7/S, or auto',
      suggestions: ['auto'],
    }),
    batch: whole('Rows in a stochastic gradient; under dfog, rows that share one consensus', 1, 1_000_000),
    localSteps: whole("A gradient method's steps in each round", 1, 100_000),
    rounds: whole('Most rounds to run', 0, 1e12),
    tol: nonNegative('Stop when the estimated distance is below this; 0 runs every round'),
    reference: toggle('Also solve on the pooled rows, and measure the distance from that answer'),
    kernels: choice('Back end', KERNEL_CHOICES),
    memory: size("A cap on the process's memory, such as 400MB. tree reads rows that do not fit in passes"),
    timeout: positive('Seconds without a sign of life after which a worker is given up; 60 by default'),
  },
  Faults: {
    fail: faults(
      'Nodes that fail, and after which round: 3@100, 10-19@100 or 20%@100',
      'nodes and a round, such as 3@100, 10-19@100 or 20%@100',
      () => true,
    ),
    join: faults(
      'Nodes that join late or come back, and after which round: 3@200',
      'nodes and a round, such as 3@200 or 10-19@200',
      (text) => !text.includes('%'),
    ),
    linkLoss: share('Share of the messages that are lost', 0, 0.99),
  },
  Links: {
    latency: written(
      'Simulated delay of each link: 20ms, or a range such as 10ms-80ms. Nothing sleeps',
      'a time of up to a day with its unit (us, ms, s or min), such as 20ms, or a rising range such as 10ms-80ms',
      (text) => parseRange(text, parseDuration),
    ),
    bandwidth: written(
      'Simulated rate of each link: 10Mbit, or a range such as 1Mbit-1Gbit',
      'a rate of at least 1bit with its unit, such as 10Mbit or 1.5MB/s, or a rising range such as 1Mbit-1Gbit',
      (text) => parseRange(text, parseBandwidth),
    ),
    compute: written(
      `Simulated time of a node's round; 0 by default, or 1ms with the next two`,
      'a time of up to a day with its unit (us, ms, s or min), such as 1ms',
      (text) => parseDuration(text) >= 0,
    ),
    stragglers: written(
      'A share of the nodes that compute so many times as slowly: 10%x5',
      `a share of the nodes and a factor from 1 to ${grouped(MOST_SLOWDOWN)}, such as 10%x5`,
      parseStragglers,
    ),
    asynchronous: toggle(
      'Nobody waits: a round is one tick of --compute, and nodes use the newest mail that they have',
    ),
    awake: share('Chance that a node takes part in a round', 0.01, 1),
    compress: written(
      'Code messages in fewer bits: bits:4, top:0.25, random:0.25 or none',
      `bits:b with b from 1 to ${MOST_BITS}, or top:share or random:share with a share above 0 and up to 1`,
      (text) => text === UNCOMPRESSED || parseCoding(text),
      ['bits:4', 'bits:8', 'top:0.25', 'random:0.25'],
    ),
  },
  Privacy: {
    mask: toggle("Mask every sum under tree, so that nobody sees one site's numbers"),
    epsilon: between(
      'Make the model and all messages (ε, δ)-private for any one row; implies --mask',
      0.001,
      100,
    ),
    delta: between('δ; 1e-5 by default', 1e-15, 0.1),
    colluders: whole(
      'How many nodes, or hosts, may collude without weakening masks or noise; 1 by default',
      1,
      999_998,
    ),
    schema: described(z.union([z.string().check(z.minLength(1)), schemaObject]), {
      help: 'JSON file of what is public: the columns, with their ranges, categories and classes',
      expects: 'a file or a schema',
    }),
  },
  DFOG: {
    steps: whole('Consensus steps in a round, B', 0, 100_000),
    mu: positive('The step size is μ/√t, or under vrd2 μ. --step is the same'),
    lambda: nonNegative('Weight of the penalty, λ'),
    penalty: choice('Penalty', PENALTIES),
    chebyshev: toggle('Accelerate the consensus, which then needs about half the steps'),
    split: listOf(
      described(z.pipe(z.union([z.string().check(z.minLength(1)), z.number()]), z.transform(String)), {
        help: '',
        expects: 'a number of columns, or their names',
      }),
      "Each agent's columns: counts such as 3,3,2, or names such as age+job,balance",
    ),
    shuffle: toggle("Learn a file's rows in a random order, which --seed fixes"),
    regret: toggle('Measure regret against the best fixed weights in hindsight'),
  },
};

const commonOptions = z.strictObject({
  ...OPTION_GROUPS.Network,
  ...OPTION_GROUPS.Model,
  ...OPTION_GROUPS.Solver,
  ...OPTION_GROUPS.Faults,
  ...OPTION_GROUPS.Links,
  ...OPTION_GROUPS.Privacy,
  ...OPTION_GROUPS.DFOG,
});

export const EXPERIMENT_OPTIONS = {
  dataDir: text('Folder of named data sets; or set COPPICE_DATA', 'a folder'),
};

export const experimentOptions = z.extend(commonOptions, EXPERIMENT_OPTIONS);

const names = (help: string): z.ZodMiniOptional<z.ZodMiniType<string[], string | readonly string[]>> =>
  listOf(text('', "a column's name or number"), help);

export const DATA_OPTIONS = {
  target: names('The column to predict; for regression, several with commas between'),
  task: choice('What the target is', TASKS),
  test: described(z.custom<Source>(isSource), {
    help: 'File of test rows',
    expects: 'a file, { x, y } or a frame',
  }),
  testFraction: described(
    numberThat((value) => value >= 0 && value < 1),
    {
      help: 'Share of the rows held out for the test; 0.2 unless --test is given',
      expects: 'a number from 0 to below 1',
    },
  ),
  perNode: toggle(
    "Score each site's test rows, by the shared model and by its own; by default where that is quick",
  ),
  key: text('On split columns, the column by which the rows of several files are matched', "a column's name"),
  ignore: names('Columns to leave out'),
  keep: names('Columns to learn from, though they look like identifiers, row counters or constants'),
  text: names('Columns to take as categories, though they look like numbers'),
  missing: listOf(text('', 'a word'), 'More ways to write a missing cell, such as unknown,-999'),
  decimal: choice('Decimal mark, where 1,234 could be read either way', ['point', 'comma']),
  header: toggle('Whether the first row names the columns, where that is unclear (--no-header)'),
  sheet: text('Of a workbook with several sheets, the one to read', "a sheet's name or number"),
};

export const ONLINE_OPTIONS = {
  online: toggle('Learn chunk by chunk, and score each chunk first. --rounds is then for each chunk'),
  chunk: whole('Rows in a chunk; 100 by default', 1, 10_000_000),
  window: whole('Keep only this many of the newest rows, over all nodes', 1, 100_000_000),
};

export const EDIT_OPTIONS = {
  node: whole('The node whose rows change. Without it, --remove looks on every node', 0, 999_999),
  add: text('File of rows to add', 'a file'),
  remove: text('File of rows to remove, held out or not, which are found by their values', 'a file'),
  dropNode: whole('A node that leaves for good, with all its rows', 0, 999_999),
  addNode: text('File of a site that joins, as a new node', 'a file'),
  restart: toggle("Drop the agreement reached, and start from each node's own answer as the paper does"),
};

export const ownDataOptions = z.extend(commonOptions, { ...DATA_OPTIONS, ...ONLINE_OPTIONS });
export type OwnDataOptions = z.output<typeof ownDataOptions>;

/** Options as checked: numbers are numbers, and any may still be absent. */
export type CommonOptions = z.output<typeof commonOptions>;

export type LinkOptions = Pick<CommonOptions, keyof typeof OPTION_GROUPS.Links>;

export const ROW_ONLY_OPTIONS = [
  'partition',
  'hidden',
  'activation',
  'weightScale',
  'deskew',
  'c',
  'classWeight',
  'perNode',
  ...PARAMETER_NAMES,
  'step',
  'localSteps',
  'tol',
  'chunk',
  'window',
] as const;
export const COLUMN_ONLY_OPTIONS = [
  ...(Object.keys(OPTION_GROUPS.DFOG) as (keyof typeof OPTION_GROUPS.DFOG)[]),
  'key',
] as const;

export function isMasked({ mask, epsilon }: Pick<CommonOptions, 'mask' | 'epsilon'>): boolean {
  return mask === true || epsilon !== undefined;
}

export function warnOfUnused(
  given: OwnDataOptions,
  unused: readonly (keyof OwnDataOptions)[],
  logger?: Logger,
): void {
  for (const key of unused)
    if (given[key] !== undefined) logger?.warn(`--${flagOf(key)} has no effect on this solver.`);
}

/** Options with their values decided: all of `Always`, and those of `WhereApt` that apply. */
type Decided<Always extends keyof OwnDataOptions, WhereApt extends keyof OwnDataOptions> = Required<
  Pick<
    OwnDataOptions,
    'nodes' | 'workers' | 'redraw' | 'seed' | 'solver' | 'reference' | 'kernels' | 'timeout' | Always
  >
> &
  Pick<OwnDataOptions, 'degree' | 'memory' | 'param' | WhereApt> &
  LinkOptions & { topology: string };

/** The settings of a run whose rows are split. */
export type Settings = Decided<
  'hidden' | 'c' | 'rounds' | 'tol',
  | 'activation'
  | 'weightScale'
  | 'intercept'
  | ParameterName
  | 'step'
  | 'batch'
  | 'localSteps'
  | 'partition'
  | 'deskew'
  | 'loss'
  | 'classWeight'
  | 'perNode'
  | 'fail'
  | 'join'
  | 'linkLoss'
  | 'mask'
  | 'epsilon'
  | 'delta'
  | 'colluders'
  | 'online'
  | 'chunk'
  | 'window'
>;

/** The settings of a run whose columns are split. */
export type ColumnSettings = Decided<
  'steps' | 'lambda' | 'penalty' | 'batch' | 'chebyshev' | 'intercept' | 'regret',
  'mu' | 'tol' | 'split' | 'key' | 'linkLoss' | 'shuffle' | 'rounds' | 'online'
> & { loss: MarginLoss /** Until a search has chosen `mu`. */; step?: 'auto' };
