import type { Frame } from '../data/frame.js';
import type { Column, Layers } from '../model/architecture.js';
import { RunningScores, type Scores } from '../model/scores.js';
import type { Selection } from '../preprocessing/column-profile.js';
import { FirstSightings } from '../preprocessing/first-sightings.js';
import {
  allRows,
  inputTable,
  labelledRows,
  type Notice,
  noKnownClass,
  targetTable,
} from '../preprocessing/tables.js';
import { Totals } from '../preprocessing/totals.js';

interface Answered extends Selection {
  /** The number of rows before the frame's first. */
  readonly top: number;
  readonly outputs: Float64Array;
}

/** Scores a file a chunk at a time, with the scores and the notices that `Model.answer` gives for the whole. */
export class StreamScores {
  readonly #output: Layers['output'];
  readonly #categories: readonly Column[];
  readonly #scores: RunningScores;
  readonly #totals: Totals;
  readonly #inputs: FirstSightings;
  readonly #labels: FirstSightings;
  /** Chunks that may hold a row of totals, which only the end of the file can show. */
  #waiting: Answered[] = [];
  #rows = 0;

  constructor({ input, output }: Layers) {
    this.#output = output;
    this.#categories = input.columns.filter(({ kind }) => kind === 'category');
    this.#scores = new RunningScores(output);
    this.#totals = new Totals(output.targets);
    this.#inputs = new FirstSightings(this.#categories.map(({ name }) => name));
    this.#labels = new FirstSightings(output.classes ? output.targets : []);
  }

  /** The frame has the model's names for its columns. */
  add(frame: Frame, outputs: Float64Array): void {
    this.#inputs.add(allRows(frame));
    this.#totals.add(frame);
    const chunks = [
      ...this.#waiting,
      { ...labelledRows(frame, this.#output.targets), top: this.#rows, outputs },
    ];
    this.#rows += frame.rows;
    this.#waiting = [];
    for (const chunk of chunks) {
      if (this.#totals.mayBeAmong(chunk.top, chunk.top + chunk.frame.rows)) this.#waiting.push(chunk);
      else this.#score(chunk);
    }
  }

  /** The scores of the rows that have their targets, if any do. */
  finish(notice: Notice): { scores: Scores; rows: number } | undefined {
    if (this.#categories.length > 0) inputTable(this.#categories, [this.#inputs.selection], notice);
    const totals = this.#totals.find((text) => notice(`For the scores, ${text}`));
    for (const chunk of this.#waiting)
      this.#score({ ...chunk, rows: chunk.rows.filter((row) => !totals.has(chunk.top + row)) });
    if (this.#scores.rows === 0) return undefined;
    const labels = this.#labels.selection;
    if (!targetTable(this.#output, [labels], notice).values.every(Number.isNaN))
      return { scores: this.#scores.scores, rows: this.#scores.rows };
    notice(noKnownClass(labels.frame, this.#output));
    return undefined;
  }

  #score(chunk: Answered): void {
    if (chunk.rows.length === 0) return;
    this.#labels.add(chunk);
    this.#scores.add(
      targetTable(this.#output, [chunk], () => {}),
      chunk.outputs,
      chunk.rows,
    );
  }
}
