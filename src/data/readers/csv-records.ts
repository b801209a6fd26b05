import { createRequire } from 'node:module';
import type { ParseResult } from 'papaparse';
import { InputError } from '../../errors.js';
import { LONGEST_LINE } from './lines.js';

/** Rows of cells, with the line on which each begins. Empty rows are left out. */
export interface Records {
  readonly rows: string[][];
  readonly lines: number[];
  /** The first line whose quotes make no sense. */
  readonly badQuote?: number;
}

/** Splits runs of whole lines into cells. A quoted cell may go on into the next run. */
export class RecordSplitter {
  readonly #parse: (text: string) => ParseResult<string[]>;
  #unfinished = '';
  #line = 1;

  constructor(readonly separator: string) {
    const { Parser }: typeof import('papaparse') = createRequire(import.meta.url)('papaparse');
    this.#parse = (text) => new Parser({ delimiter: separator, newline: '\n' }).parse(text, 0, true);
  }

  split(run: string): Records {
    const text = this.#unfinished + this.#tidied(run);
    const { data, errors, meta } = this.#parse(text);
    this.#unfinished = text.slice(meta.cursor);
    const hasQuotes = text.includes('"');
    const rows: string[][] = [];
    const lines: number[] = [];
    let badQuote: number | undefined;
    data.forEach((cells, row) => {
      if (row === errors[0]?.row) badQuote = this.#line;
      if (cells.some((cell) => cell.trim() !== '')) {
        rows.push(cells);
        lines.push(this.#line);
      }
      this.#line++;
      if (hasQuotes)
        for (const cell of cells) if (cell.includes('\n')) this.#line += cell.split('\n').length - 1;
    });
    return {
      rows,
      lines,
      badQuote: badQuote ?? (this.#unfinished.length > LONGEST_LINE ? this.#line : undefined),
    };
  }

  /** The line of a quote that is still open. */
  get openQuote(): number | undefined {
    return this.#unfinished ? this.#line : undefined;
  }

  /** Aligned columns have runs of blanks between them, and people type a space before a quote. */
  #tidied(run: string): string {
    if (this.separator === ' ') return run.replace(/^[ \t]+|[ \t]+$/gm, '').replace(/[ \t]+/g, ' ');
    const spaced = `${this.separator} "`;
    return run.includes(spaced) ? run.replaceAll(spaced, `${this.separator}"`) : run;
  }
}

export function refuseBadQuote(source: string, line: number | undefined): void {
  if (line === undefined) return;
  throw new InputError(
    `${source}, line ${line}: a quote is not closed. Inside a quoted cell, write " as "".`,
  );
}
