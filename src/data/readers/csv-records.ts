import { createRequire } from 'node:module';
import type { ParseResult } from 'papaparse';
import { InputError } from '../../errors.js';
import { LONGEST_LINE } from './lines.js';

/** Matches a quoted cell, or as much of it as has been read. */
const QUOTED = '"[^"]*(?:""[^"]*)*"?';
const QUOTED_OR_BLANKS = new RegExp(`(?<![^ \\t\\n])(${QUOTED})|^[ \\t]+|[ \\t]+$|([ \\t]+)`, 'gm');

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
    const text = this.#tidied(this.#unfinished + run);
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

  /** Counts lines that were read in another way, and returns the number of the first. */
  passOver(lines: number): number {
    this.#line += lines;
    return this.#line - lines;
  }

  /** The line of a quote that is still open. */
  get openQuote(): number | undefined {
    return this.#unfinished ? this.#line : undefined;
  }

  /** Aligned columns have runs of blanks between them, and people type a space before a quote. Quoted cells stay as they are. */
  #tidied(text: string): string {
    if (this.separator !== ' ')
      return text.includes(' "')
        ? text.replace(new RegExp(`(^|[${this.separator}]) *(${QUOTED})`, 'gm'), '$1$2')
        : text;
    if (!text.includes('"')) return text.replace(/^[ \t]+|[ \t]+$/gm, '').replace(/[ \t]+/g, ' ');
    return text.replace(QUOTED_OR_BLANKS, (_, cell, between) => cell ?? (between ? ' ' : ''));
  }
}

export function refuseBadQuote(source: string, line: number | undefined): void {
  if (line === undefined) return;
  throw new InputError(
    `${source}, line ${line}: a quote is not closed. Inside a quoted cell, write " as "".`,
  );
}
