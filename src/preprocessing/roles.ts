import { type Frame, nameFinder, requireField } from '../data/frame.js';
import { InputError } from '../errors.js';
import { listed, quoted } from '../text.js';
import { type Collective, sourceOn } from './collective.js';

/** Which of a frame's fields are answers and which are inputs, by name. */
export interface Roles {
  readonly targets: readonly string[];
  readonly inputs: readonly string[];
  /** The user has asked to learn from these columns, whatever they look like. */
  readonly kept: readonly string[];
}

export interface RoleOptions {
  readonly target?: readonly string[];
  readonly ignore?: readonly string[];
  readonly keep?: readonly string[];
  readonly text?: readonly string[];
  /** Columns with another job, such as naming each row's node, with the flag that gives it. */
  readonly reserved?: readonly (readonly [name: string, flag: string])[];
}

export function fieldNamed(frame: Frame, name: string): number {
  return nameFinder(frame.fields.map((field) => field.name))(name);
}

/** What a holder of rows tells the others of a file's columns. */
interface FileColumns {
  readonly source: string;
  readonly names: readonly string[];
  /** The targets and inputs that have any value. */
  readonly filled: readonly string[];
}

/** Every file must have the same columns, in any order. `filled` has those of its columns that have any value. */
export async function requireSameColumns(
  files: readonly { readonly head: Frame; readonly filled: ReadonlySet<number> }[],
  options: RoleOptions,
  hosts: Collective,
): Promise<void> {
  const own = files.map(({ head, filled }): FileColumns => {
    const { targets, inputs } = rolesIn(head, options, () => {});
    const names = head.fields.map(({ name }) => name);
    const find = nameFinder(names);
    return {
      source: sourceOn(hosts, head),
      names,
      filled: [...targets, ...inputs].filter((name) => filled.has(find(name))),
    };
  });
  const [first, ...rest] = (await hosts.gather(own, 'names of columns')).flat();
  for (const other of rest) {
    requireAll(first, other);
    requireAll(other, first);
  }
}

export function rolesIn(frame: Frame, options: RoleOptions, notice: (text: string) => void): Roles {
  const { target, ignore = [], keep = [], text = [], reserved = [] } = options;
  const nameOf = (wanted: string, flag: string): string =>
    frame.fields[requireField(frame, wanted, flag)].name;
  const kept = [...text.map((name) => nameOf(name, '--text')), ...keep.map((name) => nameOf(name, '--keep'))];
  const unused = new Set([
    ...ignore.map((name) => nameOf(name, '--ignore')),
    ...reserved.map(([name, flag]) => nameOf(name, flag)),
  ]);
  const targets = [
    ...new Set(target?.map((name) => nameOf(name, '--target')) ?? defaultTargets(frame, notice)),
  ];
  const ignored = targets.find((name) => frame.fields[fieldNamed(frame, name)].kind === 'unread');
  if (ignored)
    throw new InputError(`${quoted(ignored)} is both the target and in --ignore. Take it out of one.`);
  return {
    targets,
    kept,
    inputs: frame.fields
      .map(({ name }) => name)
      .filter((name) => !unused.has(name) && !targets.includes(name)),
  };
}

function defaultTargets(
  { source, fields, named, targets, pixels }: Frame,
  notice: (text: string) => void,
): readonly string[] {
  if (targets) return targets;
  if (pixels) {
    throw new InputError(
      `${source} has no labels beside it. Name their file like this one, with labels for images and idx1 for idx3, or y for x.`,
    );
  }
  const names = fields.map(({ name }) => name);
  if (named)
    throw new InputError(`Name the column to predict, with --target. ${source} has ${listed(names)}.`);
  notice(
    `${source} has no header, so its last column is taken as the target. --target can give another's number.`,
  );
  return names.slice(-1);
}

function requireAll(owner: FileColumns, other: FileColumns): void {
  const find = nameFinder(other.names);
  const absent = owner.filled.filter((name) => find(name) < 0);
  if (absent.length > 0) {
    throw new InputError(
      `${other.source} lacks ${listed(absent)}, which ${owner.source} has. Give every file the same columns.`,
    );
  }
}
