import { shared } from '../../arrays.js';
import { InputError } from '../../errors.js';
import { counted, quoted } from '../../text.js';
import { type Frame, madeUpName, nameKey, type ReadOptions } from '../frame.js';
import { checkColumns, checkSize } from '../limits.js';
import { MissingCodes } from './cells.js';
import { columnReaders } from './column-reader.js';

/** `null`, `undefined` and NaN are missing. */
export type Cell = number | string | boolean | Date | null | undefined;

/** The part of ml-matrix that Coppice reads. */
export interface MatrixLike {
  readonly rows: number;
  readonly columns: number;
  get(row: number, column: number): number;
}

/** A matrix, an array of rows (arrays or objects), or one flat array that holds the rows end to end. */
export type Rows =
  MatrixLike | readonly ArrayLike<Cell>[] | readonly Readonly<Record<string, Cell>>[] | ArrayLike<Cell>;

/** Inputs, with a row of `y` for each row of `x`. Without `y`, the `target` option names columns of `x`. */
export interface Arrays {
  readonly x: Rows;
  readonly y?: Rows;
}

interface Grid {
  readonly rows: number;
  readonly names: readonly string[];
  readonly named: boolean;
  at(row: number, column: number): Cell;
}

const SURVEYED_ROWS = 200;

/** A flat `x` has `width` columns, unless the length of `y` tells how many. */
export function frameOfArrays({ x, y }: Arrays, options: ReadOptions, source = 'x', width = 1): Frame {
  const answers = y === undefined ? undefined : gridOf(y, 'y', () => 1);
  const inputs = gridOf(x, source, (length) => (answers ? length / answers.rows : width));
  if (answers && answers.rows !== inputs.rows) {
    throw new InputError(
      `${source} has ${counted(inputs.rows, 'row')} and y has ${answers.rows}. Give one y for each row.`,
    );
  }
  const targets = answers?.names.map((name, i, all) =>
    answers.named ? name : all.length > 1 ? `y${i + 1}` : 'y',
  );
  const names = [...inputs.names, ...(targets ?? [])];
  const repeated = targets?.find((name) => inputs.names.includes(name));
  if (repeated)
    throw new InputError(
      `${source} and y both have a column ${repeated}. Leave y out and name it as the target.`,
    );
  if (options.publicNames) requireOneSpelling(source, names);
  const [rows, columns, split] = [inputs.rows, names.length, inputs.names.length];
  checkColumns(source, columns);
  checkSize(source, rows, rows * columns);
  const at = (row: number, column: number): Cell =>
    column < split ? inputs.at(row, column) : answers?.at(row, column - split);

  const placeOf = (row: number): string => `${source}, row ${row + 1}`;
  const context = { decimal: options.decimal ?? 'point', missing: new MissingCodes(options), placeOf };
  const labels = [...(options.labels ?? []), ...(targets ?? [])];
  const readers = columnReaders(names, context, { ...options, labels }, inputs.named);
  const values = shared(Float64Array, rows * columns);
  readers.forEach((reader, column) => {
    reader.survey(Array.from({ length: Math.min(rows, SURVEYED_ROWS) }, (_, row) => textOf(at(row, column))));
    const takesNumbers = reader.field.kind === 'number' && context.missing.numbers.length === 0;
    for (let row = 0; row < rows; row++) {
      const cell = at(row, column);
      values[row * columns + column] =
        takesNumbers && Number.isFinite(cell) ? (cell as number) : reader.read(textOf(cell), row);
    }
    reader.finish();
  });
  const cellTypes = names.map((_, column) => {
    let row = 0;
    while (row < rows - 1 && Number.isNaN(values[row * columns + column])) row++;
    return typeof at(row, column);
  });
  return {
    source,
    fields: readers.map(({ field }) => field),
    named: inputs.named,
    targets,
    rows,
    columns,
    values,
    cellTypes,
    dialect: { missing: options.missing, names },
  };
}

/** One record with the schema's own spelling of a key would make a gap of that column in all the others. */
function requireOneSpelling(source: string, names: readonly string[]): void {
  const spellings = new Map<string, string>();
  for (const name of names) {
    const other = spellings.get(nameKey(name));
    if (other !== undefined)
      throw new InputError(
        `${source} has both ${quoted(other)} and ${quoted(name)}, which a masked run takes for one name. Rename one.`,
      );
    spellings.set(nameKey(name), name);
  }
}

function textOf(cell: Cell): string {
  return cell instanceof Date ? (cell.toJSON() ?? '') : String(cell ?? '');
}

function gridOf(data: Rows, source: string, flatWidth: (length: number) => number): Grid {
  const unnamed = (columns: number): Pick<Grid, 'names' | 'named'> => ({
    names: Array.from({ length: columns }, (_, index) => madeUpName(index)),
    named: false,
  });
  if (typeof data !== 'object' || data === null || !('length' in data || 'get' in data)) {
    throw new InputError(`${source} is not an array or a matrix.`);
  }
  if ('get' in data)
    return { rows: data.rows, ...unnamed(data.columns), at: (row, column) => data.get(row, column) };

  const first = data[0];
  if (typeof first !== 'object' || first === null || first instanceof Date) {
    const width = data.length === 0 ? 1 : flatWidth(data.length);
    if (!Number.isInteger(width) || data.length % width !== 0) {
      throw new InputError(`${source} has ${counted(data.length, 'value')}, which do not make whole rows.`);
    }
    return {
      rows: data.length / width,
      ...unnamed(width),
      at: (row, column) => data[row * width + column] as Cell,
    };
  }
  if (Array.isArray(first) || ArrayBuffer.isView(first)) {
    const rows = data as readonly ArrayLike<Cell>[];
    const odd = rows.findIndex((row) => row?.length !== rows[0].length);
    if (odd >= 0)
      throw new InputError(
        `${source}, row ${odd + 1} is not as long as the first, which has ${rows[0].length}.`,
      );
    return { rows: rows.length, ...unnamed(rows[0].length), at: (row, column) => rows[row][column] };
  }
  const records = data as readonly Record<string, Cell>[];
  const keys = new Set<string>();
  for (const record of records) for (const key in record) keys.add(key);
  const names = [...keys];
  return { rows: records.length, names, named: true, at: (row, column) => records[row]?.[names[column]] };
}
