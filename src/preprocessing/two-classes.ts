import { cellText, type Frame, placeOf } from '../data/frame.js';
import { categoryKey } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import { type OutputLayer, unscaledOutput } from '../model/architecture.js';
import { listed, quoted } from '../text.js';
import { mergeCategories } from './column-profile.js';
import type { ClassesState, LinearTarget } from './linear-target.js';
import { labelTypeOf } from './task.js';

/** Learns the two classes as their rows come, and gives each a sign. */
export class TwoClasses implements LinearTarget {
  readonly #seen: string[];
  /** By the value of a cell. */
  readonly #signs = new Map<number, number>();
  #firstSign: number;

  constructor(
    readonly target: string,
    readonly column: number,
    saved?: ClassesState,
  ) {
    this.#seen = [...(saved?.seen ?? [])];
    this.#firstSign = saved?.firstSign ?? 0;
  }

  save(): ClassesState {
    return { seen: [...this.#seen], firstSign: this.#firstSign };
  }

  get isKnown(): boolean {
    return this.#seen.length === 2;
  }

  /** −1 if the signs given out proved to be the wrong way round: the later class in sorted order is the positive one. */
  get orientation(): number {
    return mergeCategories(this.#seen)[1] === this.#seen[0] ? this.#firstSign : -this.#firstSign;
  }

  /** Looks ahead for both classes, so that the signs are usually right from the first row. */
  survey(frame: Frame): this {
    for (let row = 0; row < frame.rows && !this.isKnown; row++) this.#learn(frame, row);
    this.#firstSign = this.#seen.length === 2 && mergeCategories(this.#seen)[1] === this.#seen[0] ? 1 : -1;
    return this;
  }

  labelOf(frame: Frame, row: number): number {
    const value = frame.values[row * frame.columns + this.column];
    if (Number.isNaN(value)) return value;
    if (!this.#signs.has(value))
      this.#signs.set(value, this.#learn(frame, row) === 0 ? this.#firstSign : -this.#firstSign);
    return this.#signs.get(value) as number;
  }

  outputLayer(frame: Frame): OutputLayer {
    if (!this.isKnown) {
      throw new InputError(
        `${quoted(this.target)} is ${listed(this.#seen) || 'missing'} in every row, so there is nothing to learn.`,
      );
    }
    const classes = mergeCategories(this.#seen);
    return { ...unscaledOutput([this.target], classes), labelType: labelTypeOf(frame, this.target, classes) };
  }

  /** The place of the row's class among those seen. */
  #learn(frame: Frame, row: number): number {
    const text = cellText(frame, row, this.column);
    if (text === undefined) return -1;
    const known = this.#seen.findIndex((label) => categoryKey(label) === categoryKey(text));
    if (known >= 0) return known;
    if (!this.isKnown) return this.#seen.push(text) - 1;
    const isNumeric = frame.fields[this.column].kind === 'number';
    throw new InputError(
      `${placeOf(frame, row)}: ${quoted(text)} is a third class of ${quoted(this.target)}, after ${listed(this.#seen)}. ` +
        `Solvers on split columns learn two: correct it, ${isNumeric ? 'add --task regression, ' : ''}or use --solver tree.`,
    );
  }
}
