// What a DFOG stream's first rows settle for the whole run, and how its later rows are then read.

import { crc32 } from 'node:zlib';
import { sequence } from '../../arrays.js';
import { cellText, type Dialect, type Frame, type ReadOptions, requireField } from '../../data/frame.js';
import { categoryKey, NA } from '../../data/readers/cells.js';
import type { SparseTable } from '../../data/table.js';
import { InputError } from '../../errors.js';
import { type Column, unscaledOutput } from '../../model/architecture.js';
import { DEFAULT_AGENTS, isCounts, requireAgents, splitColumns } from '../../preprocessing/column-split.js';
import { joinedFor, readOptionsFor } from '../../preprocessing/for-model.js';
import { type JoinedFrame, joinColumns } from '../../preprocessing/joining.js';
import { scalingOf, type TargetScaling } from '../../preprocessing/linear-target.js';
import { fieldNamed } from '../../preprocessing/roles.js';
import { RunningEncoder, type StreamColumn } from '../../preprocessing/running-encoder.js';
import { allRows, inputTable, type Notice } from '../../preprocessing/tables.js';
import type { Piece } from '../stream-position.js';
import { type FeedOptions, surveyColumns } from './survey.js';

interface LayoutColumn extends Omit<StreamColumn, 'field'> {
  /** Whether `NA` is a category, as it is where the first rows write their gaps another way. */
  readonly keepsNA: boolean;
}

export interface StreamLayout {
  readonly agents: number;
  readonly target: string;
  readonly hasTextLabels: boolean;
  /** Of a numeric target. It stays as the first rows had it, so that the weights need not follow it. */
  readonly scaling?: TargetScaling;
  /** There are none where the rows have numbered features. */
  readonly columns: readonly LayoutColumn[];
  /** The last feature of each agent but the last. Without these, features are dealt in turn. */
  readonly lastFeatures?: readonly number[];
  readonly agentOfConstant?: number;
  /** Those of the first rows. */
  readonly inputs: number;
  readonly dialect?: Dialect;
  readonly test?: Frame;
}

export interface FramePiece extends Piece {
  readonly frame: Frame;
  readonly features?: SparseTable;
}

export function layoutOf(
  head: JoinedFrame,
  options: FeedOptions,
  test: Frame | undefined,
  notice: Notice,
): StreamLayout {
  const { target, column, isRegression, constant, columnsIn } = surveyColumns(head, options, notice);
  const columns = columnsIn(sequence(head.rows));
  const dealt =
    columns.length > 0 ? dealColumns(head, columns, constant, options) : dealFeatures(constant, options);
  if (test && columns.length > 0) {
    // A test file that lacks a column is refused now. At the end, that would cost all that was learnt.
    const schema = { input: { columns }, output: unscaledOutput([target]) };
    inputTable(columns, [allRows(joinedFor(schema, [test]))], () => {});
  }
  return {
    ...dealt,
    target,
    hasTextLabels: head.fields[column].kind === 'text',
    scaling: isRegression ? scalingOf(head, column, sequence(head.rows), constant) : undefined,
    inputs: Math.max(1, head.bulk[0]?.table.columns ?? 0, columns.length + Number(constant)),
    dialect: head.dialect,
    test,
  };
}

/** Has the rest of a stream read as its first rows were, with or without a header. */
export function readOptionsAfter(layout: StreamLayout, given: ReadOptions): ReadOptions {
  const { target, hasTextLabels, dialect } = layout;
  const columns = layout.columns.map((column) => ({ ...column, fill: 0, categories: [] }));
  const output = unscaledOutput([target], hasTextLabels ? [] : undefined);
  return { ...readOptionsFor({ input: { columns, dialect }, output }, given), labels: [target] };
}

/** Finds the layout's columns in a source, which need not have them in the first one's order. */
export function placeIn(
  layout: StreamLayout,
  head: JoinedFrame,
): { labelField: number; encoder: RunningEncoder; pieceOf(frame: Frame): FramePiece } {
  const { agents, lastFeatures, agentOfConstant } = layout;
  const fieldOf = (name: string): number => requireField(head, name, 'the checkpoint');
  const columns = layout.columns.map((column) => ({ ...column, field: fieldOf(column.name) }));
  if (columns.length === 0 && head.bulk.length === 0)
    throw new InputError(
      `${head.source} is a table, and the run has learnt numbered features. Give it more of those.`,
    );
  const labelField = fieldOf(layout.target);
  const agentOf = (feature: number): number =>
    lastFeatures?.filter((last) => last < feature).length ?? (feature + agents - 1) % agents;
  return {
    labelField,
    encoder: new RunningEncoder(columns, agentOf, agentOfConstant),
    pieceOf: pieceMaker([
      { field: labelField, kind: layout.scaling ? 'number' : 'category', keepsNA: true },
      ...columns,
    ]),
  };
}

/** A category counts by its text, since each source gives it another code. */
function pieceMaker(
  columns: readonly Pick<StreamColumn & LayoutColumn, 'field' | 'kind' | 'keepsNA'>[],
): (frame: Frame) => FramePiece {
  const cells = new Float64Array(columns.length);
  return (frame) => {
    for (const { field, keepsNA } of columns) if (!keepsNA) blankNA(frame, field);
    const features = joinColumns([frame]).bulk[0]?.table;
    const valuesOf: Piece['valuesOf'] = (row) => {
      columns.forEach(({ field, kind }, column) => {
        const value = frame.values[row * frame.columns + field];
        if (Number.isNaN(value)) cells[column] = Infinity;
        else
          cells[column] =
            kind === 'number' ? value : crc32(categoryKey(cellText(frame, row, field) as string));
      });
      if (!features) return [cells];
      const [first, end] = features.offsets.subarray(row);
      return [cells, features.indices.subarray(first, end), features.values.subarray(first, end)];
    };
    return { frame, features, rows: frame.rows, valuesOf };
  };
}

type Dealt = Pick<StreamLayout, 'agents' | 'columns' | 'lastFeatures' | 'agentOfConstant'>;

function dealColumns(
  head: Frame,
  columns: readonly Column[],
  constant: boolean,
  options: FeedOptions,
): Dealt {
  const names = columns.map(({ name }) => name);
  const { agents, owners } = splitColumns({ source: head.source, names, inBulk: 0, constant }, options);
  return {
    agents,
    columns: columns.map(({ name, kind }, i) => ({
      name,
      kind,
      agent: owners[i],
      keepsNA: keepsNA(head, name),
    })),
    agentOfConstant: owners[names.length],
  };
}

function keepsNA(head: Frame, name: string): boolean {
  const column = fieldNamed(head, name);
  const field = head.fields[column];
  const isGap = (row: number): boolean => Number.isNaN(head.values[row * head.columns + column]);
  return (
    field.kind === 'text' &&
    (field.texts.includes(NA) || (!field.gapsAreNA && sequence(head.rows).some(isGap)))
  );
}

/** A resumed run's reader takes `NA` for a category in every column. */
function blankNA({ fields, values, columns }: Frame, column: number): void {
  const field = fields[column];
  const code = field.kind === 'text' ? field.texts.indexOf(NA) : -1;
  if (code < 0) return;
  for (let at = column; at < values.length; at += columns) if (values[at] === code) values[at] = Number.NaN;
}

/** How many features there will be is unknown, so they are dealt in turn unless `--split` counts them out. */
function dealFeatures(constant: boolean, { split, nodes }: FeedOptions): Dealt {
  if (split && !isCounts(split))
    throw new InputError('Features have no names. Give --split numbers of columns, such as 60,63.');
  const agents = split?.length ?? nodes ?? DEFAULT_AGENTS;
  requireAgents('--split names', agents, nodes);
  let total = 0;
  const lastFeatures = split?.slice(0, -1).map((count) => (total += Number(count)));
  return { agents, columns: [], lastFeatures, agentOfConstant: constant ? agents - 1 : undefined };
}
