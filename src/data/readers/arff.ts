// Weka's format: a line for each attribute, then dense or sparse rows.

import { InputError } from '../../errors.js';
import { counted, listed, quoted } from '../../text.js';
import type { Frame, ReadOptions } from '../frame.js';
import { checkColumns } from '../limits.js';
import { type Attribute, attributeOf, type Place, rowOf } from './arff-syntax.js';
import { type Batch, batchFrames, batchOfRows, batchRows } from './batches.js';
import { categoryKey, isMissing } from './cells.js';
import type { DeclaredKind } from './column-reader.js';
import { namesIn } from './csv-layout.js';
import { textOf } from './lines.js';
import { TableReader } from './table-reader.js';

/** The cells of the other types show their kind, as in a CSV. */
const KINDS: Partial<Record<Attribute['type'], DeclaredKind>> = { nominal: 'text', date: 'date' };

/** A line that is neither empty nor a comment. */
interface Statement {
  readonly text: string;
  readonly line: number;
}

export async function* arffFrames(
  source: string,
  head: string,
  rest: AsyncIterable<Buffer>,
  options: ReadOptions,
): AsyncGenerator<Frame> {
  const runs = statementsIn(head, rest);
  const { attributes, first } = await readHeader(source, runs);
  const names = namesIn(
    source,
    attributes.map(({ name }) => name.trim()),
  );
  const kinds = attributes.map(({ type }) => KINDS[type]);
  // The format has one decimal mark, whatever another file of the run needs.
  const table = new TableReader(source, { names, named: true, kinds }, { ...options, decimal: 'point' });
  const cellsOf = rowReader(attributes, table);
  const size = batchRows(table);

  function* batchesOf(run: readonly Statement[]): Iterable<Batch> {
    for (let top = 0; top < run.length; top += size) {
      const rows: string[][] = [];
      const lines: number[] = [];
      try {
        for (const statement of run.slice(top, top + size)) {
          rows.push(cellsOf(statement));
          lines.push(statement.line);
        }
      } finally {
        // The rows before a bad one still come.
        yield batchOfRows(rows, lines);
      }
    }
  }
  async function* batches(): AsyncIterable<Batch> {
    yield* batchesOf(first);
    for await (const run of runs) yield* batchesOf(run);
  }
  yield* batchFrames(table, batches(), options.signal);
}

async function* statementsIn(head: string, rest: AsyncIterable<Buffer>): AsyncGenerator<Statement[]> {
  let line = 0;
  const statementsOf = (run: string): Statement[] =>
    run
      .slice(0, -1)
      .split('\n')
      .map((text) => ({ text: text.trim(), line: ++line }))
      .filter(({ text }) => text !== '' && text[0] !== '%');
  yield statementsOf(head);
  for await (const run of rest) yield statementsOf(textOf(run));
}

/** Reads up to `@data`. `first` has the rows that came in the same run. */
async function readHeader(
  source: string,
  runs: AsyncIterator<Statement[]>,
): Promise<{ attributes: Attribute[]; first: Statement[] }> {
  const attributes: Attribute[] = [];
  for (let run = await runs.next(); !run.done; run = await runs.next()) {
    for (const [i, { text, line }] of run.value.entries()) {
      const place = (): string => `${source}, line ${line}`;
      if (/^@attribute\b/i.test(text)) checkColumns(source, attributes.push(attributeOf(text, place)));
      else if (/^@data\s*(%|$)/i.test(text)) {
        if (attributes.length > 0) return { attributes, first: run.value.slice(i + 1) };
        throw new InputError(`${place()}: @data comes before any @attribute. Declare each column above it.`);
      } else if (!/^@relation\b/i.test(text)) {
        throw new InputError(
          `${place()}: ${quoted(text)} is not @relation, @attribute or @data. Start a comment with %, and put @data on a line above the rows.`,
        );
      }
    }
  }
  throw new InputError(`${source} has no @data line. Add it above the rows.`);
}

/** Returns a function that gives a row's cells, one for each attribute. */
function rowReader(
  attributes: readonly Attribute[],
  { readers, context }: TableReader,
): (statement: Statement) => string[] {
  // A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
  const zeros = attributes.map(({ type, values }) => (type === 'numeric' ? '0' : (values[0] ?? '')));
  const nominals = attributes.flatMap(({ type, values }, column) =>
    type === 'nominal' && readers[column].kind !== 'unread'
      ? {
          column,
          values,
          exact: new Set(values),
          keys: new Set(values.map((value) => categoryKey(value.trim()))),
        }
      : [],
  );
  return ({ text, line }) => {
    const place = (): string => context.placeOf(line);
    const { values, indices } = rowOf(text, attributes.length, place);
    const cells = indices ? filledIn(zeros, indices, values, place) : values;
    if (cells.length !== attributes.length) {
      throw new InputError(
        `${place()} has ${counted(cells.length, 'value')}, and the file ${counted(attributes.length, 'attribute')}. ` +
          'Write ? for a gap, and put quotes round any value that holds a comma or %.',
      );
    }
    for (const { column, values, exact, keys } of nominals) {
      const cell = cells[column].trim();
      if (exact.has(cell) || isMissing(cell) || context.missing.has(cell) || keys.has(categoryKey(cell)))
        continue;
      throw new InputError(
        `${readers[column].placeOf(line)}: ${quoted(cell)} is not among the attribute's values, ${listed(values, 10)}. Correct it, or declare it.`,
      );
    }
    return cells;
  };
}

function filledIn(
  zeros: readonly string[],
  indices: readonly string[],
  values: readonly string[],
  place: Place,
): string[] {
  const cells = [...zeros];
  const seen = new Set<number>();
  for (const [i, index] of indices.entries()) {
    const column = Number(index);
    if (!/^\d+$/.test(index) || column >= zeros.length)
      throw new InputError(
        `${place()}: ${quoted(index)} is not an index from 0 to ${zeros.length - 1}. Correct it.`,
      );
    if (seen.has(column)) throw new InputError(`${place()} gives index ${column} twice. Give it once.`);
    seen.add(column);
    cells[column] = values[i];
  }
  return cells;
}
