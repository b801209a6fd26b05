// The first stage of an exported model: from raw columns to x, as `InputEncoder` and `linearInputs` make it.

import { sequence } from '../arrays.js';
import { featureName, madeUpName, pixelName } from '../data/frame.js';
import { MissingCodes } from '../data/readers/cells.js';
import type { Column, InputLayer } from '../model/architecture.js';
import { deskewed } from './deskew.js';
import type { GraphBuilder, Value } from './graph.js';

type NumberColumn = Extract<Column, { kind: 'number' }>;

/** Columns that Coppice numbered itself come as one table, since 784 inputs for an image would help nobody. */
const NUMBERED: readonly [table: string, nameOf: (place: number) => string][] = [
  ['pixels', pixelName],
  ['features', featureName],
  ['features', (place) => featureName(place + 1)],
  ['columns', madeUpName],
];

/** Declares the graph's inputs, and returns x, which is rows × d. */
export function inputStage(graph: GraphBuilder, input: InputLayer): Value {
  const { shift, scale, deskew } = input;
  let x = graph.join([...encodedColumns(graph, input), ...encodedSpans(graph, input)]);
  if (shift.some((by) => by !== 0)) x = graph.apply('Sub', [x, graph.row(shift)]);
  if (deskew) x = deskewed(graph, x, Math.sqrt(scale.length));
  if (scale.some((by) => by !== 1))
    x = graph.scale(
      x,
      scale.map((by) => 1 / by),
    );
  return x;
}

function encodedColumns(graph: GraphBuilder, { columns, dialect = {} }: InputLayer): Value[] {
  const blocks: Value[] = [];
  const table = NUMBERED.find(([, nameOf]) =>
    columns.every(({ name, kind }, place) => kind === 'number' && name === nameOf(place)),
  )?.[0];
  // In LIBSVM rows, only the label can be a code for a gap.
  const codes = table === 'features' ? [] : new MissingCodes(dialect).numbers;
  // Numbers that stand side by side have their gaps filled together, which keeps the graph of a wide table small.
  let run: NumberColumn[] = [];
  const endRun = (): void => {
    if (run.length === 0) return;
    const numbers = table
      ? graph.table(table, run.length)
      : graph.join(run.map(({ name }) => graph.reshape(graph.column(name, 'float64'), [1])));
    const fills = run.map(({ fill }) => fill);
    blocks.push(clipped(graph, filled(graph, numbers, fills, codes), run));
    run = [];
  };
  for (const column of columns) {
    if (column.kind === 'number') run.push(column);
    else {
      endRun();
      blocks.push(oneHot(graph, graph.column(column.name, 'string'), column.categories));
    }
  }
  endRun();
  return blocks;
}

function encodedSpans(graph: GraphBuilder, { spans = [] }: InputLayer): Value[] {
  return spans.flatMap(({ count }, place) => {
    const name = spans.length > 1 ? `features_${place + 1}` : 'features';
    return count === 0 ? [] : filled(graph, graph.table(name, count), [0], []);
  });
}

/** Puts `fills` in the place of NaN, and of the numbers that are codes for a gap. */
function filled(
  graph: GraphBuilder,
  numbers: Value,
  fills: readonly number[],
  codes: readonly number[],
): Value {
  const fill = graph.row(fills);
  // Only NaN differs from itself. Older runtimes have no IsNaN in float64.
  let known = graph.apply('Where', [graph.apply('Equal', [numbers, numbers]), numbers, fill]);
  for (const code of codes)
    known = graph.apply('Where', [graph.apply('Equal', [numbers, graph.row([code])]), fill, known]);
  return known;
}

/** Brings each number within the range that a schema gave it. */
function clipped(graph: GraphBuilder, numbers: Value, columns: readonly NumberColumn[]): Value {
  if (!columns.some(({ range }) => range)) return numbers;
  const least = graph.row(columns.map(({ range }) => range?.[0] ?? -Infinity));
  const most = graph.row(columns.map(({ range }) => range?.[1] ?? Infinity));
  return graph.apply('Min', [graph.apply('Max', [numbers, least]), most]);
}

/** A gap, or a text that training never saw, gives all zeros. */
function oneHot(graph: GraphBuilder, texts: Value, categories: readonly string[]): Value {
  const places = Array.from(sequence(categories.length));
  const place = graph.apply('LabelEncoder', [texts], {
    keys_strings: categories,
    values_int64s: places,
    default_int64: -1,
  });
  const matches = graph.apply('Equal', [graph.reshape(place, [1]), graph.integers(places)]);
  return graph.apply('Cast', [matches], { to: { type: 'float64' } });
}
