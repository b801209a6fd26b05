// Which features of a run go together. Any two do, unless they are listed here or a solver refuses one.

import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import type { Graph } from '../graph/types.js';
import { findLoss, parseLoss } from '../objectives/catalogue.js';
import { UNCOMPRESSED } from '../options/link-syntax.js';
import type { OwnDataOptions } from '../options/options.js';
import type { ReportedSettings } from '../results/result.js';
import {
  loadSolver,
  rowSolver,
  SOLVER_NAMES,
  splitsColumns,
  takesSteps,
  traitsOf,
} from '../solvers/catalogue.js';
import type { IgnorableOption } from '../solvers/solver.js';
import { checkColumnOptions } from './column-options.js';
import { checkParameters } from './parameters.js';
import { checkPrivacy } from './privacy.js';

/** Each feature, as messages name it. */
export const FEATURES = {
  oneWayLinks: 'one-way links',
  redraw: '--redraw',
  linkLoss: '--link-loss',
  asynchronous: '--asynchronous',
  awake: '--awake',
  compress: '--compress',
  membership: '--fail or --join',
  otherLoss: 'another --loss',
  batch: '--batch',
  localSteps: '--local-steps',
  stepSearch: '--step auto',
  checkpoint: '--checkpoint',
  online: '--online or a stream',
  live: 'a live network',
  hosts: 'several hosts',
  passes: 'rows read in passes',
  severalFiles: 'several files',
  partition: '--partition',
  holdOut: '--test-fraction',
  shuffle: '--shuffle',
  chebyshev: '--chebyshev',
  regret: '--regret',
  mask: '--mask',
  epsilon: '--epsilon',
} as const;

export type Feature = keyof typeof FEATURES;

const MORE_MEMORY = 'Give it more memory';
const NO_SPECTRUM = 'its weights come from the spectrum of one fixed graph';
const DIFFERENCE = 'two totals that differ by some rows would give those rows away';
const NOT_SUMS = "its messages are one node's own numbers, and masks hide only the parts of a sum";
const NOT_KEPT = 'it needs every row at once, and a stream is read only once';

/** Each pair has a reason that completes "… since". */
export const CONFLICTS: readonly (readonly [Feature, Feature, string])[] = [
  ['chebyshev', 'redraw', NO_SPECTRUM],
  ['chebyshev', 'linkLoss', NO_SPECTRUM],
  ['chebyshev', 'compress', 'its weights would magnify the coding error'],
  ['asynchronous', 'redraw', 'a late message would outlive its link'],
  ['compress', 'redraw', 'a new neighbour has no copy to add the coded differences to'],
  ['shuffle', 'online', NOT_KEPT],
  ['regret', 'online', NOT_KEPT],
  ['stepSearch', 'online', 'its trials repeat the run, and a stream is read only once'],
  ['severalFiles', 'online', 'the rows come in one order, from one place'],
  ['partition', 'online', 'the rows are dealt to the nodes in turn'],
  ['holdOut', 'online', 'each row is scored before it is learnt, and none is held out'],
  ['partition', 'severalFiles', 'each file is a node'],
  ['online', 'live', "a live network's rows come through add and remove"],
  ['online', 'hosts', 'hosts agree on their rows before they begin'],
  ['live', 'hosts', 'hosts agree on their rows before they begin'],
  ['passes', 'otherLoss', 'passes leave only P and Q, which describe only the squared error'],
  ['passes', 'checkpoint', 'a checkpoint holds the rows'],
  ['passes', 'live', 'a live network holds its rows, to find those that are removed'],
  ['regret', 'hosts', 'it needs every column on one host'],
  ['epsilon', 'online', 'each chunk would spend the budget again'],
  ['epsilon', 'live', 'each run would spend the budget again'],
  ['epsilon', 'checkpoint', 'a resume or an update would draw fresh noise, and spend the budget again'],
  ['passes', 'epsilon', 'a private run scales and whitens the rows that it holds'],
  ['mask', 'online', DIFFERENCE],
  ['mask', 'live', DIFFERENCE],
];

/** What is known of a run besides its options. */
export interface Circumstances {
  /** Each of these two is used if it is there. */
  readonly checkpoint?: unknown;
  readonly hosts?: unknown;
  readonly sources?: readonly Source[];
  readonly graph?: Graph;
  readonly isLive?: boolean;
}

export function refusalsOf(solver: string): Partial<Record<Feature, string>> {
  const { refuses, needsOnlySums, sendsOnlySums } = traitsOf(solver);
  return {
    ...refuses,
    ...(!needsOnlySums && { passes: 'it works on the rows themselves, and passes leave only their sums' }),
    ...(!sendsOnlySums && { mask: NOT_SUMS, epsilon: NOT_SUMS }),
  };
}

/** Why these features cannot be used together under this solver, if they cannot. */
export function whyRefused(used: ReadonlySet<Feature>, solver?: string): string | undefined {
  const conflict = CONFLICTS.find(([a, b]) => used.has(a) && used.has(b));
  if (conflict) {
    const [a, b, reason] = conflict;
    const fix = a === 'passes' ? `${MORE_MEMORY}, or do without ${FEATURES[b]}` : 'Leave one out';
    return `A run cannot have both ${FEATURES[a]} and ${FEATURES[b]}, since ${reason}. ${fix}.`;
  }
  if (solver === undefined) return undefined;
  const refused = [...used].find((feature) => refusalsOf(solver)[feature]);
  if (!refused) return undefined;
  const able = SOLVER_NAMES.filter(
    (name) =>
      splitsColumns(name) === splitsColumns(solver) &&
      (takesSteps(name) || !(used.has('batch') || used.has('localSteps'))) &&
      ![...used].some((feature) => refusalsOf(name)[feature]),
  );
  const without = refused === 'passes' ? MORE_MEMORY : 'Leave that out';
  const fix = able.length > 0 ? `${without}, or use --solver ${able.join(', ')}.` : `${without}.`;
  return `${solver} cannot take ${FEATURES[refused]}, since ${refusalsOf(solver)[refused]}. ${fix}`;
}

/** Loads the solver, and refuses all that is wrong with the options for it. */
export async function checkOptions(given: OwnDataOptions, known: Circumstances): Promise<void> {
  await loadSolver(given.solver);
  if (given.solver) checkParameters(given.solver, given);
  else if (Object.keys(given.param ?? {}).length > 0)
    throw new InputError('--param needs the --solver that declares it.');
  if (splitsColumns(given.solver)) checkColumnOptions(given);
  checkFeatures(given, known);
  checkPrivacy(given, known);
}

/** Refuses features that do not go together. */
export function checkFeatures(given: OwnDataOptions, known: Circumstances): void {
  const refusal = whyRefused(featuresOf(given, known), given.solver);
  if (refusal) throw new InputError(refusal);
}

/** An option that has no effect on the solver counts as unused. */
export function featuresOf(
  given: OwnDataOptions,
  { sources = [], graph, isLive, checkpoint, hosts }: Circumstances,
): Set<Feature> {
  const byColumns = splitsColumns(given.solver);
  const heeds = (option: IgnorableOption): boolean =>
    !(given.solver && traitsOf(given.solver).ignores?.includes(option));
  const uses: Record<Feature, unknown> = {
    oneWayLinks: graph?.directed,
    redraw: given.redraw,
    linkLoss: given.linkLoss,
    asynchronous: heeds('asynchronous') && given.asynchronous,
    awake: heeds('awake') && (given.awake ?? 1) < 1,
    compress: heeds('compress') && given.compress && given.compress !== UNCOMPRESSED,
    membership: given.fail ?? given.join,
    otherLoss: !byColumns && parseLoss(given.loss),
    batch: takesSteps(given.solver) && given.batch,
    localSteps: takesSteps(given.solver) && (given.localSteps ?? 1) > 1,
    stepSearch: (byColumns || takesSteps(given.solver)) && given.step === 'auto',
    checkpoint,
    online: given.online || (byColumns && sources.includes(STANDARD_INPUT)),
    live: isLive,
    hosts,
    // Only the size of the files can tell.
    passes: false,
    severalFiles: sources.length > 1,
    partition: !byColumns && given.partition,
    holdOut: given.testFraction,
    shuffle: given.shuffle,
    chebyshev: byColumns && given.chebyshev,
    regret: byColumns && given.regret,
    mask: given.mask && given.epsilon === undefined,
    epsilon: given.epsilon,
  };
  return new Set((Object.keys(uses) as Feature[]).filter((feature) => uses[feature]));
}

/** Looks at a user's modules here, for what cannot wait until a worker does. */
export async function checkOwnModules(
  { solver, loss }: ReportedSettings,
  hasCheckpoint: boolean,
): Promise<void> {
  const choice = splitsColumns(solver) ? undefined : parseLoss(loss);
  if (choice) await findLoss(choice, 1);
  if (hasCheckpoint && !splitsColumns(solver) && rowSolver(solver).hidesState)
    throw new InputError(
      `--checkpoint cannot save the state of ${solver}, which does not name it. List the fields that rounds change, as in state: ['beta'].`,
    );
}
