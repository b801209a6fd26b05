// What sites agree about their columns by masked sums alone, where no schema says it.

import { sequence } from '../arrays.js';
import type { Frame } from '../data/frame.js';
import { isNumber } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import { type Column, type OutputLayer, unscaledOutput } from '../model/architecture.js';
import { agreeOnColumns, type ColumnProfile, type Selection } from '../preprocessing/column-profile.js';
import { fieldNamed, type Roles } from '../preprocessing/roles.js';
import { Summary } from '../preprocessing/scaling.js';
import { needsSchema } from '../preprocessing/schema.js';
import type { Notice } from '../preprocessing/tables.js';
import { isQuantity, labelsIn, labelTypeOf, settlesOnQuantities, type Task } from '../preprocessing/task.js';
import { listed, parseNumber, quoted } from '../text.js';
import { WIDE } from './fixed-point.js';
import type { PlanningSums } from './planning-sums.js';

/** Whole numbers in this range can be classes without a schema, since a masked sum can tell which of them occur. */
const [LEAST_LABEL, MOST_LABEL] = [-1, 99];
/** The squares of numbers of these sizes keep all their digits in a masked sum. */
const [LEAST_SIZE, MOST_SIZE] = [1e-35, 1e35];

export const MASKED_BYTES_PER_COLUMN = 4 * 8 * WIDE.digits;

/** What a file may show of a column. The hosts add up how many of their files show each. */
const FINDINGS: readonly Pick<ColumnProfile, 'kind' | 'suspicion'>[] = [
  { kind: 'date' },
  { kind: 'identifier' },
  { kind: 'number' },
  { kind: 'number', suspicion: 'identifiers' },
  { kind: 'number', suspicion: 'row counters' },
];

/** The columns that a plain run would learn from, so long as none is text. `profiles` has a list for each file. */
export async function maskedColumns(
  { frame }: Selection,
  profiles: readonly (readonly ColumnProfile[])[],
  roles: Roles,
  sums: PlanningSums,
  notice: Notice,
): Promise<Column[]> {
  const { inputs, kept } = roles;
  const texts = inputs.filter((_, i) =>
    profiles.some((file) => file[i].kind === 'text' && file[i].count > 0),
  );
  if (texts.length > 0)
    throw needsSchema(`--mask cannot hide the names of the categories in ${listed(texts)}`, frame, roles);
  const own = new Float64Array(inputs.length * FINDINGS.length);
  for (const [i, { kind, suspicion, count }] of profiles.flatMap((file) => [...file.entries()])) {
    const found = FINDINGS.findIndex((finding) => finding.kind === kind && finding.suspicion === suspicion);
    if (found >= 0 && (kind !== 'number' || count > 0)) own[found * inputs.length + i] = 1;
  }
  const total = await sums.overHosts(own);
  const pooled = FINDINGS.map((finding, found) =>
    inputs.map(
      (_, i): ColumnProfile => ({
        ...{ source: frame.source, texts: [], count: 1 },
        ...(total[found * inputs.length + i] > 0 ? finding : { kind: 'unread' }),
      }),
    ),
  );
  return agreeOnColumns(inputs, pooled, (name) => kept.includes(name), notice);
}

const unmaskableClasses = (frame: Frame, roles: Roles): InputError =>
  needsSchema(`--mask cannot hide the names of the classes in ${quoted(roles.targets[0])}`, frame, roles);

/** Refuses targets that are words. It needs no message from another site. */
export function requireMaskableTargets(selections: readonly Selection[], roles: Roles, task: Task): void {
  if (!settlesOnQuantities(selections, roles.targets, task)) requireNumerals(selections, roles);
}

/** Under --task classification, even a target of numbers is read as text. */
function requireNumerals(selections: readonly Selection[], roles: Roles): void {
  for (const { frame } of selections) {
    const field = frame.fields[fieldNamed(frame, roles.targets[0])];
    const hasNumerals = field.kind === 'number' || (field.kind === 'text' && field.texts.every(isNumber));
    if (!hasNumerals) throw unmaskableClasses(frame, roles);
  }
}

/** Decides between a quantity and classes as a plain run would, so long as the classes are small whole numbers. */
export async function maskedTask(
  { selections, rows }: { selections: readonly Selection[]; rows: number },
  roles: Roles,
  task: Task,
  sums: PlanningSums,
): Promise<OutputLayer> {
  const { targets } = roles;
  const [[target], [{ frame }]] = [targets, selections];
  if (settlesOnQuantities(selections, targets, task)) return unscaledOutput(targets);
  requireNumerals(selections, roles);

  const labels = new Set(selections.flatMap((selection) => labelsIn(selection, target).map(parseNumber)));
  const candidates = Array.from(sequence(MOST_LABEL - LEAST_LABEL + 1), (place) => LEAST_LABEL + place);
  const hasOthers = [...labels].some((label) => !candidates.includes(label));
  const showsQuantity = labels.size > 2 && isQuantity([...labels].map(String), Infinity);
  const [others, quantities, allRows] = await sums.overHosts(
    Float64Array.of(Number(hasOthers), Number(showsQuantity), rows),
  );
  if (task === 'auto' && quantities > 0) return unscaledOutput(targets);
  if (others > 0) throw unmaskableClasses(frame, roles);
  const found = await sums.overHosts(Float64Array.from(candidates, (label) => Number(labels.has(label))));
  const classes = candidates.filter((_, place) => found[place] > 0).map(String);
  if (classes.length < 2)
    throw new InputError(
      `${quoted(target)} is the same in every training row, so there is nothing to learn.`,
    );
  if (task === 'auto' && isQuantity(classes, allRows)) return unscaledOutput(targets);
  return { ...unscaledOutput(targets, classes), labelType: labelTypeOf(frame, target, classes) };
}

/**
 * Merges the nodes' summaries in two sums: the counts and means, and then the squares about the network's mean. No sum
 * can give the largest value, so a column's `reach` is the size of its mean plus its standard deviation.
 */
export async function maskedSummary(parts: readonly Summary[], sums: PlanningSums): Promise<Summary> {
  const columns = parts[0].count.length;
  const odd = parts
    .flatMap(({ reach }) => [...reach])
    .find((size) => size > MOST_SIZE || (size && size < LEAST_SIZE));
  if (odd)
    throw new InputError(
      `A column has numbers of size ${odd}, and --mask takes those from ${LEAST_SIZE} to ${MOST_SIZE}. Correct them, or use other units.`,
    );
  const total = new Summary(columns);
  const first = await sums.overNodes(
    parts.map(({ count, mean, others }) =>
      Float64Array.from([...count, ...others, ...mean.map((own, i) => own * count[i])]),
    ),
  );
  total.count.set(first.subarray(0, columns));
  total.others.set(first.subarray(columns, 2 * columns));
  total.mean.set(total.count.map((count, i) => count && first[2 * columns + i] / count));
  total.squares.set(
    await sums.overNodes(
      parts.map(({ count, mean, squares }) =>
        squares.map((own, i) => own + count[i] * (mean[i] - total.mean[i]) ** 2),
      ),
    ),
  );
  total.reach.set(
    total.count.map((count, i) => count && Math.abs(total.mean[i]) + Math.sqrt(total.squares[i] / count)),
  );
  return total;
}
