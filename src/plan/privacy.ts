// What --mask and --epsilon refuse, and what they decide.

import type { Hosting } from '../cluster/placement.js';
import { isFrame, type Source } from '../data/source.js';
import { InputError } from '../errors.js';
import type { Graph } from '../graph/types.js';
import { parseLoss } from '../objectives/catalogue.js';
import { flagOf } from '../options/kinds.js';
import { isMasked, type OwnDataOptions, type Settings } from '../options/options.js';
import { BALANCED } from '../preprocessing/class-weights.js';
import { DEFAULT_DELTA, releasesOf } from '../privacy/budget.js';
import { DEFAULT_COLLUDERS, masksOfHosts, masksOfNodes } from '../privacy/mask-plan.js';
import type { Masking } from '../privacy/masking.js';
import type { Result } from '../results/result.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { GRADIENT_RELEASES } from '../solvers/shared/private-gradients.js';
import { SQUARES_RELEASES } from '../solvers/shared/private-squares.js';

/** Rows have length 1, so this is about what C = 1 is to plain features. The noise sets a far larger ridge anyway. */
const PRIVATE_C = 256;
/** Each unit brings its own noise, so a private model is best with fewer. */
const PRIVATE_UNITS = { images: 800, tables: 100 };

/** Each of these would make the model or a message depend on the rows other than through a release. */
export const SPENDS_UNSEEN: readonly (readonly [
  what: string,
  isUsed: (given: OwnDataOptions) => unknown,
  since: string,
])[] = [
  ['--c auto', ({ c }) => c === 'auto', 'choosing C would spend budget unseen'],
  ['--reference', ({ reference }) => reference, 'the pooled answer has no noise'],
  [
    '--class-weight balanced',
    ({ classWeight }) => classWeight === BALANCED,
    'it counts the rows of each class',
  ],
  [
    '--partition column:name',
    ({ partition }) => partition?.startsWith('column:'),
    'one row could add a node',
  ],
  [
    'huber or a loss of your own',
    ({ loss }) => (parseLoss(loss)?.kind ?? 'logistic') !== 'logistic',
    'only squared error and the logistic loss have a private method',
  ],
];

export function checkPrivacy(
  given: OwnDataOptions,
  { hosts, sources = [] }: { hosts?: unknown; sources?: readonly Source[] },
): void {
  const { epsilon, solver } = given;
  if (given.schema && splitsColumns(solver))
    throw new InputError(`--schema is for split rows, and ${solver} splits the columns. Leave one out.`);
  if (epsilon !== undefined && given.mask === false)
    throw new InputError('--epsilon adds its noise under the masks. Leave out --no-mask.');
  for (const [key, needs, isThere] of [
    ['delta', '--epsilon', epsilon !== undefined],
    ['colluders', '--mask or --epsilon', isMasked(given)],
  ] as const)
    if (given[key] !== undefined && !isThere) throw new InputError(`--${flagOf(key)} needs ${needs}.`);
  if (hosts && isMasked(given) && /^(dirichlet|column:)/.test(given.partition ?? ''))
    throw new InputError(
      `A masked host cannot take --partition ${given.partition}, since the sizes of its nodes are public, and would count its rows by their values. Leave it out.`,
    );
  if ((epsilon !== undefined || (hosts && isMasked(given))) && sources.some(isFrame))
    throw new InputError(
      'A private run or a masked host cannot take a frame, since readFrame guessed its header and its decimal mark from the rows. Give the path.',
    );
  const areFilesNodes = sources.length > 1 || (hosts && sources.length === 1 && (given.nodes ?? 1) === 1);
  if (epsilon !== undefined && given.fail && !areFilesNodes)
    throw new InputError(
      '--epsilon takes --fail only where each file is a node, since one more row would deal other rows to the node that fails. Give a file for each.',
    );
  const refused = epsilon !== undefined && SPENDS_UNSEEN.find(([, isUsed]) => isUsed(given));
  if (refused)
    throw new InputError(`--epsilon cannot take ${refused[0]}, since ${refused[2]}. Leave one out.`);
}

/** The defaults that take the place of a preset's. */
export function privacyDefaults(
  given: OwnDataOptions,
  { hidden, activation, hasClasses }: { hidden: number; activation: string; hasClasses?: boolean },
): Partial<Settings> {
  if (given.epsilon === undefined) return given.mask ? { solver: 'tree' } : {};
  const areImages = (given.activation ?? activation) === 'conv';
  return {
    solver: 'tree',
    reference: false,
    c: PRIVATE_C,
    hidden: Math.min(hidden, areImages ? PRIVATE_UNITS.images : PRIVATE_UNITS.tables),
    loss: hasClasses ? 'logistic' : undefined,
  };
}

export function privacySettings(
  given: OwnDataOptions,
): Pick<Settings, 'mask' | 'epsilon' | 'delta' | 'colluders'> {
  if (!isMasked(given)) return {};
  const { epsilon, delta = DEFAULT_DELTA, colluders = DEFAULT_COLLUDERS } = given;
  return { mask: true, colluders, ...(epsilon !== undefined && { epsilon, delta }) };
}

/** How the nodes of `graph` mask their sums, if they do. */
export function maskingOf(settings: Settings, graph: Graph, hosting?: Hosting): Masking | undefined {
  const { mask, colluders = DEFAULT_COLLUDERS, epsilon, delta = DEFAULT_DELTA, loss } = settings;
  if (!mask) return undefined;
  const planned = parseLoss(loss) ? GRADIENT_RELEASES : SQUARES_RELEASES;
  return {
    plan: hosting ? masksOfHosts(hosting.starts, colluders) : masksOfNodes(graph, colluders),
    colluders,
    releases: epsilon === undefined ? undefined : releasesOf(planned, epsilon, delta),
  };
}

/** The standard deviation of the noise in each release's total, with every party's share. */
export function noiseOf(masking?: Masking): Record<string, number> | undefined {
  if (!masking?.releases) return undefined;
  const parties = masking.plan.firsts.length;
  const factor = Math.sqrt(parties / (parties - masking.colluders));
  return Object.fromEntries(masking.releases.map(({ name, sigma }) => [name, factor * sigma]));
}

export function describePrivacy(
  { epsilon, delta }: Settings,
  masking: Masking | undefined,
  arePinned?: boolean,
): Pick<Result, 'masking' | 'privacy'> {
  if (!masking) return {};
  const { plan, colluders, releases } = masking;
  return {
    masking: { parties: plan.parties, withstands: plan.withstands, pinned: arePinned },
    privacy: releases && {
      epsilon: epsilon as number,
      delta: delta as number,
      colluders,
      releases,
      siteOnly: true,
    },
  };
}
