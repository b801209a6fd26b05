import { joined } from '../arrays.js';
import type { Frame } from '../data/frame.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { rowOf } from '../data/table.js';
import type { Selection } from './column-profile.js';
import { fieldNamed } from './roles.js';
import { allRows } from './tables.js';

/** This is well past the limit on categories and classes, and so enough to refuse them. */
const MOST_VALUES = 2 * MOST_CATEGORIES + 1;

/**
 * Keeps, of rows that come in chunks, the first, and each that brings a new value to one of the named columns. These
 * few stand for them all wherever only distinct values matter: the classes, and the categories that a model lacks.
 */
export class FirstSightings {
  readonly #seen: Map<string, Set<number>>;
  readonly #values: Float64Array[] = [];
  readonly #lines: number[] = [];
  #last?: Frame;

  constructor(names: readonly string[]) {
    this.#seen = new Map(names.map((name) => [name, new Set()]));
  }

  /** Whether further rows would change nothing. */
  get isComplete(): boolean {
    return this.#values.length > 0 && this.#open().length === 0;
  }

  add({ frame, rows }: Selection): void {
    const { values, columns, lines } = frame;
    this.#last = frame;
    const isNew = new Uint8Array(rows.length).fill(1, 0, this.#values.length === 0 ? 1 : 0);
    for (const [column, seen, most] of this.#open()) {
      for (let i = 0; i < rows.length && seen.size < most; i++) {
        const value = values[rows[i] * columns + column];
        if (seen.has(value)) continue;
        seen.add(value);
        isNew[i] = 1;
      }
    }
    for (let i = isNew.indexOf(1); i >= 0; i = isNew.indexOf(1, i + 1)) {
      this.#values.push(Float64Array.from(rowOf(frame, rows[i])));
      this.#lines.push(lines?.[rows[i]] ?? 0);
    }
  }

  /** At least one chunk must have been added. */
  get selection(): Selection {
    const [values, lines] = [joined([new Float64Array(), ...this.#values]), Int32Array.from(this.#lines)];
    return allRows({ ...(this.#last as Frame), rows: lines.length, values, lines });
  }

  /** The columns that can still show something new. The reader holds every text anyway, so those have no limit. */
  #open(): [column: number, seen: Set<number>, most: number][] {
    const frame = this.#last as Frame;
    return [...this.#seen].flatMap(([name, seen]) => {
      const column = fieldNamed(frame, name);
      const most = frame.fields[column]?.kind === 'text' ? Infinity : MOST_VALUES;
      return column >= 0 && seen.size < most ? [[column, seen, most]] : [];
    });
  }
}
