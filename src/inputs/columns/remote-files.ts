import { type Field, type Frame, findColumn } from '../../data/frame.js';
import { type Collective, sourceOn } from '../../preprocessing/collective.js';

/** What other hosts learn of a file whose columns are its own: their names, and each row's key and label. */
interface Outline extends Pick<Frame, 'source' | 'rows' | 'named' | 'targets' | 'fields' | 'lines'> {
  /** By column. */
  readonly cells: ReadonlyMap<number, Float64Array>;
  readonly hasBulk: boolean;
}

export interface AllFiles {
  /** In host order. Other hosts' have only the shared columns; the rest are there, but unread. */
  readonly frames: readonly Frame[];
  readonly firstOwn: number;
  /** Whether any has LIBSVM rows or images. */
  readonly hasBulk: boolean;
}

/** Lets a host match its rows with all the others', just as one machine would. */
export async function withRemoteFiles(
  own: readonly Frame[],
  shared: readonly (string | undefined)[],
  hosts: Collective,
): Promise<AllFiles> {
  const all = await hosts.gather(
    own.map((frame) => outlineOf(frame, shared, hosts)),
    'outlines of files',
  );
  return {
    frames: all.flatMap((outlines, host) => (host === hosts.index ? own : outlines.map(standInFor))),
    firstOwn: all.slice(0, hosts.index).flat().length,
    hasBulk: all.flat().some(({ hasBulk }) => hasBulk),
  };
}

function outlineOf(frame: Frame, shared: readonly (string | undefined)[], hosts: Collective): Outline {
  const { rows, columns, values, named, targets = [], lines } = frame;
  const names = frame.fields.map(({ name }) => name);
  const shown = [...shared, ...targets]
    .map((name) => (name === undefined ? -1 : findColumn(names, name)))
    .filter((column) => column >= 0);
  return {
    ...{ source: sourceOn(hosts, frame), rows, named, targets: frame.targets, lines },
    fields: frame.fields.map(
      (field, column): Field => (shown.includes(column) ? field : { name: field.name, kind: 'unread' }),
    ),
    cells: new Map(
      shown.map((column) => [column, new Float64Array(rows).map((_, row) => values[row * columns + column])]),
    ),
    hasBulk: Boolean(frame.features ?? frame.pixels),
  };
}

function standInFor({ cells, hasBulk: _, ...outline }: Outline): Frame {
  const columns = outline.fields.length;
  const values = new Float64Array(outline.rows * columns).fill(Number.NaN);
  for (const [column, own] of cells)
    for (let row = 0; row < own.length; row++) values[row * columns + column] = own[row];
  return { ...outline, columns, values };
}
