// Which columns and classes a model has. A schema says so; or else the sites tell each other, in the clear or by masked sums.

import type { Dialect, Frame } from '../data/frame.js';
import { InputError } from '../errors.js';
import { once } from '../logger.js';
import { type Column, type OutputLayer, unscaledSpan } from '../model/architecture.js';
import type { OwnDataOptions } from '../options/options.js';
import { type Collective, startsOf } from '../preprocessing/collective.js';
import { agreeOnColumns, gatherProfiles } from '../preprocessing/column-profile.js';
import type { Schema } from '../preprocessing/for-model.js';
import {
  digitSchema,
  publicColumns,
  publicOutput,
  requireRanges,
  withinSchema,
} from '../preprocessing/public-layers.js';
import { type RoleOptions, type Roles, requireSameColumns, rolesIn } from '../preprocessing/roles.js';
import { drawSecretly, drawTestRows, testRandom } from '../preprocessing/row-assignment.js';
import { loadSchema, needsSchema, type PublicSchema } from '../preprocessing/schema.js';
import { labelledRows, type Notice, pixelColumns } from '../preprocessing/tables.js';
import { agreeOnTask } from '../preprocessing/task.js';
import { maskedColumns, maskedTask, requireMaskableTargets } from '../privacy/masked-agreement.js';
import type { PlanningSums } from '../privacy/planning-sums.js';
import type { OpenSources } from './open-sources.js';
import { changed } from './row-source.js';
import { countOf, SplitSource } from './split-source.js';
import { type Survey, surveyOf } from './survey.js';

export type LayerOptions = OwnDataOptions & {
  readonly seed: number;
  readonly testFraction: number;
  /** Given if files are to be read in passes. It refuses a number of rows that is too great even for those. */
  readonly passes?: { requireRoom(rows: number): void };
  /** Given in a masked run. */
  readonly sums?: PlanningSums;
};

type Options = LayerOptions & RoleOptions & { readonly declared?: PublicSchema };

/** The sources with their rows' uses, and the layers before they are scaled. */
export interface AgreedLayers {
  readonly splits: readonly SplitSource[];
  readonly surveys: readonly Survey[];
  readonly roles: Roles;
  readonly schema: Schema;
}

export async function agreeOnSchema(given: string | PublicSchema, hosts: Collective): Promise<PublicSchema> {
  const schema = loadSchema(given);
  const all = await hosts.gather(JSON.stringify(schema), 'schema');
  const odd = all.findIndex((other) => other !== all[0]);
  if (odd < 0) return schema;
  throw new InputError(`--schema is not the same on host 0 and host ${odd}. Give every host the same file.`);
}

export async function agreeOnLayers(
  { files, span, features }: OpenSources,
  options: Options,
  hosts: Collective,
  notice: Notice,
): Promise<AgreedLayers> {
  const { task = 'auto', sums } = options;
  const [{ head }] = files;
  const roles = await agreeOnRoles(
    files.map((file) => file.head),
    options,
    notice,
    hosts,
  );
  const known = publicLayers({ head, features, isSparse: span !== undefined }, roles, options, notice);
  const tell = once(notice);
  const splits: SplitSource[] = [];
  for (const file of files) {
    const source = known ? changed(file, (frame) => withinSchema(frame, known.output, tell)) : file;
    splits.push(await SplitSource.count(source, roles.targets));
  }
  // Which of a site's columns are empty is no business of the others in a masked run.
  if (!known)
    await requireSameColumns(
      sums ? splits.map(({ head }) => ({ head, filled: new Set(head.fields.keys()) })) : splits,
      options,
      hosts,
    );
  options.passes?.requireRoom(countOf(splits, 'train'));

  const firstFile = (await startsOf(hosts, files.length))[hosts.index];
  const surveys: Survey[] = [];
  for (const [file, split] of splits.entries()) {
    holdOut(split, firstFile + file, options, notice);
    surveys.push(
      await surveyOf(split, known ? [] : roles.inputs, task === 'regression' ? [] : roles.targets),
    );
  }
  const training = { selections: surveys.map(({ train }) => train), rows: countOf(splits, 'train') };
  const output =
    known?.output ??
    (await (sums
      ? maskedTask(training, roles, task, sums)
      : agreeOnTask(training, roles.targets, task, notice, hosts)));
  const dialect = await dialectOf(splits[0].head, options, hosts);
  const input = span
    ? unscaledSpan(span)
    : { columns: known?.columns ?? (await columnsOf(splits[0].head, surveys, roles, notice, hosts, sums)) };
  return { splits, surveys, roles, schema: { input: { ...input, dialect }, output } };
}

/** The roles in the network's first frame. Those that the options name must be in every other. */
async function agreeOnRoles(
  heads: readonly Frame[],
  options: Options,
  notice: Notice,
  hosts: Collective,
): Promise<Roles> {
  const { declared, epsilon, sums, task = 'auto' } = options;
  const [own] = heads.map((head, file) => rolesIn(head, options, file === 0 ? notice : () => {}));
  // A schema lists the inputs, so a site keeps its own list to itself. One row could have added a column to it.
  if (declared || epsilon !== undefined)
    return { ...own, targets: (await hosts.gather(own.targets, 'roles of columns'))[0] };
  // This comes before any name is sent, since a row whose class is spelt like the target passes for the header.
  if (sums)
    requireMaskableTargets(
      heads.map((head) => labelledRows(head, own.targets)),
      own,
      task,
    );
  return (await hosts.gather(own, 'roles of columns'))[0];
}

/** What the schema says, if there is one. A private run must have one, unless it is of images. */
function publicLayers(
  { head, features, isSparse }: { head: Frame; features: readonly string[]; isSparse: boolean },
  roles: Roles,
  { declared, epsilon, task = 'auto', ignore = [], reserved = [] }: Options,
  notice: Notice,
): { columns: Column[]; output: OutputLayer } | undefined {
  const isPrivate = epsilon !== undefined;
  const schema =
    declared ?? (isPrivate && head.pixels && task !== 'regression' ? digitSchema(roles) : undefined);
  if (!schema && isPrivate)
    throw needsSchema('Under --epsilon, no range, category or class may come from the rows', head, roles);
  if (!schema) return undefined;
  const unused = [...ignore, ...reserved.map(([name]) => name)];
  const columns = isSparse ? [] : publicColumns(schema, { head, features }, roles, unused, notice);
  if (isPrivate) requireRanges(schema, [...roles.targets, ...columns.map(({ name }) => name)]);
  return { columns, output: publicOutput(schema, roles, task) };
}

/** In a private run, no row's use may depend on the other rows. So none is taken for a total, and each is held out by itself. */
function holdOut(
  split: SplitSource,
  file: number,
  { epsilon, testFraction, seed }: Options,
  notice: Notice,
): void {
  const isPrivate = epsilon !== undefined;
  split.leaveOut(notice, !isPrivate);
  split.holdOut((rows) =>
    isPrivate ? drawSecretly(rows, testFraction) : drawTestRows(rows, testFraction, testRandom(seed, file)),
  );
}

/** A private model keeps only what the flags said, and nothing that the cells showed. */
async function dialectOf(head: Frame, options: Options, hosts: Collective): Promise<Dialect> {
  const { epsilon, missing, decimal, header } = options;
  const own =
    epsilon === undefined
      ? { ...head.dialect, missing: missing ?? head.dialect?.missing }
      : { missing, decimal, header };
  return (await hosts.gather(own, 'dialect'))[0];
}

async function columnsOf(
  { pixels, source }: Frame,
  surveys: readonly Survey[],
  roles: Roles,
  notice: Notice,
  hosts: Collective,
  sums?: PlanningSums,
): Promise<Column[]> {
  if (pixels) return pixelColumns(pixels);
  const { inputs, kept } = roles;
  const isKept = (name: string): boolean => kept.includes(name);
  const own = surveys.map(({ profiles }) => profiles);
  const columns = sums
    ? await maskedColumns(surveys[0].train, own, roles, sums, notice)
    : agreeOnColumns(inputs, await gatherProfiles(inputs, own, isKept, hosts), isKept, notice);
  if (columns.length === 0)
    throw new InputError(`${source} has no column to learn from, besides the target.`);
  return columns;
}
