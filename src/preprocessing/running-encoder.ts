import { cellText, type Frame } from '../data/frame.js';
import type { RowBuilder } from '../data/labelled-rows.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { categoryKey } from '../data/readers/cells.js';
import type { SparseTable } from '../data/table.js';
import type { Column, InputLayer } from '../model/architecture.js';
import { mergeCategories } from './column-profile.js';
import { Summary, scaleInputs } from './scaling.js';

/** A stream's column, with its place among the fields and its agent. */
export interface StreamColumn extends Pick<Column, 'name' | 'kind'> {
  readonly field: number;
  readonly agent: number;
}

interface Categories {
  /** By key, and by a cell's value. */
  readonly known: Map<string, { readonly text: string; readonly input: number }>;
  readonly inputOf: Map<number, number>;
}

const STATISTICS = ['count', 'mean', 'squares', 'reach', 'others'] as const;

export interface EncoderState {
  readonly owners: Int32Array;
  readonly summary: Readonly<Record<(typeof STATISTICS)[number], Float64Array>>;
  /** For each column. A number has none. */
  readonly categories: readonly (readonly { readonly text: string; readonly input: number }[])[];
  /** The largest absolute value of each feature. */
  readonly reach: Float64Array;
}

/**
 * Turns a stream's rows into inputs, scaled by the statistics of the rows so far. An input gets its number when
 * it first appears, so new categories and features need no warning.
 */
export class RunningEncoder {
  /** The agent of each input. */
  owners: number[] = [];
  readonly #columns: readonly StreamColumn[];
  readonly #summary: Summary;
  /** For each column: its input if it is a number, else its categories. */
  readonly #codes: readonly (number | Categories)[];
  readonly #constant?: number;
  readonly #firstFeature: number;
  readonly #agentOfFeature: (feature: number) => number;
  #reach: number[] = [];

  constructor(
    columns: readonly StreamColumn[],
    agentOfFeature: (feature: number) => number,
    agentOfConstant?: number,
  ) {
    this.#columns = columns;
    this.#summary = new Summary(columns.length);
    this.#codes = columns.map(({ kind, agent }) =>
      kind === 'number' ? this.#newInput(agent) : { known: new Map(), inputOf: new Map() },
    );
    this.#constant = agentOfConstant === undefined ? undefined : this.#newInput(agentOfConstant);
    // A stream with features has no other columns, so these stay together at the end.
    this.#firstFeature = this.owners.length;
    this.#agentOfFeature = agentOfFeature;
  }

  write(frame: Frame, features: SparseTable | undefined, row: number, out: RowBuilder): void {
    const summary = this.#summary;
    this.#columns.forEach(({ field, name }, column) => {
      const value = frame.values[row * frame.columns + field];
      const code = this.#codes[column];
      if (Number.isNaN(value)) {
        // A gap is the mean, which is 0 unless the column is of 0 and 1.
        if (typeof code === 'number' && summary.others[column] === 0) out.add(code, summary.mean[column]);
        return;
      }
      if (typeof code === 'number') {
        summary.add(column, value);
        out.add(
          code,
          summary.others[column] === 0
            ? value
            : (value - summary.mean[column]) / summary.spread(column, name),
        );
        return;
      }
      const input =
        code.inputOf.get(value) ?? this.#meetCategory(column, value, cellText(frame, row, field) as string);
      if (input >= 0) out.add(input, 1);
    });
    if (features) this.#writeFeatures(features, row, out);
    if (this.#constant !== undefined) out.add(this.#constant, 1);
  }

  /** It is valid until the next row is written. */
  save(): EncoderState {
    return {
      owners: Int32Array.from(this.owners),
      summary: this.#summary,
      categories: this.#codes.map((code) => (typeof code === 'number' ? [] : [...code.known.values()])),
      reach: Float64Array.from(this.#reach),
    };
  }

  restore({ owners, summary, categories, reach }: EncoderState): void {
    this.owners = [...owners];
    this.#reach = [...reach];
    for (const statistic of STATISTICS) this.#summary[statistic].set(summary[statistic]);
    categories.forEach((own, column) => {
      for (const category of own)
        (this.#codes[column] as Categories).known.set(categoryKey(category.text), category);
    });
  }

  /** The layer as it now stands, and the stream's number for each of its inputs, with the constant's last. */
  layer(): { input: InputLayer; numbers: number[] } {
    const numbers: number[] = [];
    const columns = this.#columns.map(({ name }, column): Column => {
      const code = this.#codes[column];
      if (typeof code === 'number') {
        numbers.push(code);
        return { name, kind: 'number', fill: 0 };
      }
      const categories = mergeCategories(Array.from(code.known.values(), ({ text }) => text));
      numbers.push(...categories.map((text) => code.known.get(categoryKey(text))?.input as number));
      return { name, kind: 'category', categories };
    });
    let input: InputLayer = { columns, shift: new Float64Array(), scale: new Float64Array() };
    if (columns.length > 0) input = scaleInputs(columns, this.#summary, false).input;
    else {
      const first = this.#reach[0] > 0 ? 0 : 1;
      const scale = Float64Array.from(this.#reach.slice(first), (size) => size || 1);
      for (let i = 0; i < scale.length; i++) numbers.push(this.#firstFeature + first + i);
      input = {
        columns,
        spans: [{ first, count: scale.length }],
        shift: new Float64Array(scale.length),
        scale,
      };
    }
    return { input, numbers: this.#constant === undefined ? numbers : [...numbers, this.#constant] };
  }

  #writeFeatures({ offsets, indices, values }: SparseTable, row: number, out: RowBuilder): void {
    const reach = this.#reach;
    for (let k = offsets[row]; k < offsets[row + 1]; k++) {
      const feature = indices[k];
      while (reach.length <= feature) this.#newInput(this.#agentOfFeature(reach.push(0) - 1));
      reach[feature] = Math.max(reach[feature], Math.abs(values[k]));
      out.add(this.#firstFeature + feature, values[k] / (reach[feature] || 1));
    }
  }

  /** Its input; −1 once the column has its fill of categories. */
  #meetCategory(column: number, value: number, text: string): number {
    const { known, inputOf } = this.#codes[column] as Categories;
    const key = categoryKey(text);
    if (!known.has(key) && known.size < MOST_CATEGORIES)
      known.set(key, { text, input: this.#newInput(this.#columns[column].agent) });
    const input = known.get(key)?.input ?? -1;
    inputOf.set(value, input);
    return input;
  }

  #newInput(agent: number): number {
    return this.owners.push(agent) - 1;
  }
}
