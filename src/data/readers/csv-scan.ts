// Scans the bytes of ordinary CSV lines. It works out plain numbers itself, and lists the other cells for the column
// readers. It keeps no state, so any thread can scan any run of lines.

import { shared } from '../../arrays.js';

const [LF, CR, SPACE, QUOTE, PLUS, MINUS, ZERO, LOWER_E] = Buffer.from('\n\r "+-0e');
const LOWER_CASE_BIT = 32;
/** These are exact, as is a whole number below 2⁵³, so that one product or quotient of the two is rounded correctly. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const LEAST_INEXACT = 2 ** 53;
const HASH_BITS = 14;

/** What becomes of a column's cells: plain numbers are worked out, every cell is listed, or every cell is NaN. */
export const [PARSE, LIST, SKIP] = [0, 1, 2];

export interface ScanRules {
  readonly separator: number;
  /** The byte of the decimal mark, or −1 if only whole numbers are plain. */
  readonly mark: number;
  readonly actions: Uint8Array;
  /** Numbers that may stand for a gap. They are listed. */
  readonly codes: readonly number[];
  /** The header's cells, if a line could be taken to repeat them. */
  readonly header?: readonly string[];
  /** 1 for each column in which a number shows that its line is not the header. */
  readonly isUnderWord: Uint8Array;
}

/** Shared memory for a run of lines and for what the scan finds in it. */
export interface ScanSpace {
  readonly bytes: Uint8Array;
  /** Row by row. A listed cell holds its place in `texts`. */
  readonly values: Float64Array;
  /** Each row's line, counted from 0. */
  readonly lines: Int32Array;
  /** Where the listed cells are in `values`, in order. */
  readonly listed: Int32Array;
}

export interface Scan {
  readonly rows: number;
  readonly lineCount: number;
  readonly listedCount: number;
  /** The listed cells, without their quotes. Cells that share an entry are in the same column. */
  readonly texts: readonly string[];
}

/** Every cell takes a byte at least. Pages that are never touched cost nothing. */
export function scanSpace(length: number): ScanSpace {
  const [lines, listed] = [shared(Int32Array, length), shared(Int32Array, length)];
  return { bytes: shared(Uint8Array, length), values: shared(Float64Array, length), lines, listed };
}

/**
 * Scans the first `length` bytes, which are whole lines. Declines them all, by returning nothing, if one has too few or
 * too many cells, a stray quote or a cell of several lines, or if it may be a blank row or the header again.
 */
export function scanLines(space: ScanSpace, length: number, rules: ScanRules): Scan | undefined {
  const scanner = new Scanner(space, rules);
  let [rows, lineCount] = [0, 0];
  for (let at = 0; at < length; lineCount++) {
    if (!endsLine(space.bytes[at])) {
      at = scanner.scanRow(at, rows * rules.actions.length);
      if (at < 0) return undefined;
      space.lines[rows++] = lineCount;
    }
    at += space.bytes[at] === CR && at + 1 < length && space.bytes[at + 1] === LF ? 2 : 1;
  }
  return { rows, lineCount, listedCount: scanner.listedCount, texts: scanner.texts };
}

const endsLine = (byte: number): boolean => byte === LF || byte === CR;

/** The latest entry of `texts` with each hash. An entry is checked before use, so those of earlier scans do no harm. */
const entryByHash = new Int32Array(1 << HASH_BITS);

class Scanner {
  readonly texts: string[] = [];
  listedCount = 0;
  readonly #space: ScanSpace;
  readonly #rules: ScanRules;
  readonly #buffer: Buffer;
  readonly #entries: { column: number; start: number; end: number; showsData: boolean }[] = [];
  /** Whether a cell has shown that this row is neither blank nor the header. */
  #isData = false;

  constructor(space: ScanSpace, rules: ScanRules) {
    this.#space = space;
    this.#rules = rules;
    this.#buffer = Buffer.from(space.bytes.buffer);
  }

  /** Fills `values` from `first` on. Returns where the line ends, or −1 to decline it. */
  scanRow(start: number, first: number): number {
    const { bytes } = this.#space;
    const { separator, actions, isUnderWord } = this.#rules;
    let at = start - 1;
    this.#isData = false;
    for (let column = 0; column < actions.length; column++) {
      if (column > 0 && bytes[at] !== separator) return -1;
      let end = actions[column] === PARSE ? this.#plainNumber(at + 1, first + column) : -1;
      if (end < 0) end = this.#otherCell(at + 1, first + column, column);
      else if (isUnderWord[column]) this.#isData = true;
      if (end < 0) return -1;
      at = end;
    }
    while (bytes[at] === separator) at++;
    return this.#isData && endsLine(bytes[at]) ? at : -1;
  }

  /** Returns where the cell ends, or −1 if it is not a plain number. */
  #plainNumber(start: number, cell: number): number {
    const { bytes, values } = this.#space;
    const { separator, mark, codes } = this.#rules;
    let at = start;
    while (bytes[at] === SPACE) at++;
    const isQuoted = bytes[at] === QUOTE;
    if (isQuoted) at++;
    // Signs come at random, so a branch on them would often be mispredicted.
    const minus = +(bytes[at] === MINUS);
    at += minus;
    const firstDigit = at;
    let whole = 0;
    let power = 0;
    let byte = bytes[at];
    for (; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]) whole = 10 * whole + (byte - ZERO);
    if (at === firstDigit) return -1;
    if (byte === mark) {
      const fraction = ++at;
      for (byte = bytes[at]; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]) whole = 10 * whole + (byte - ZERO);
      power = fraction - at;
    }
    if ((byte | LOWER_CASE_BIT) === LOWER_E) {
      const sign = bytes[++at];
      if (sign === MINUS || sign === PLUS) at++;
      const digits = at;
      let exponent = 0;
      for (byte = bytes[at]; (byte - ZERO) >>> 0 < 10; byte = bytes[++at])
        exponent = 10 * exponent + (byte - ZERO);
      if (at === digits) return -1;
      power += sign === MINUS ? -exponent : exponent;
    }
    const end = at;
    if (isQuoted) {
      if (byte !== QUOTE) return -1;
      byte = bytes[++at];
    }
    if (byte !== separator && !endsLine(byte)) return -1;

    let size: number;
    if (whole < LEAST_INEXACT && Math.abs(power) < POWERS_OF_TEN.length)
      size = power < 0 ? whole / POWERS_OF_TEN[-power] : whole * POWERS_OF_TEN[power];
    else size = Number(this.#buffer.toString('latin1', firstDigit, end).replace(',', '.'));
    const value = size * (1 - 2 * minus);
    if (size === Infinity || (codes.length > 0 && codes.includes(value))) return -1;
    values[cell] = value;
    return at;
  }

  /** Lists or skips a cell. Returns where it ends, or −1 to decline its line. */
  #otherCell(start: number, cell: number, column: number): number {
    const { bytes, values, listed } = this.#space;
    const { separator, actions } = this.#rules;
    let at = start;
    while (bytes[at] === SPACE) at++;
    const isQuoted = bytes[at] === QUOTE;
    const first = isQuoted ? ++at : start;
    let hash = column;
    for (let byte = bytes[at]; isQuoted || (byte !== separator && !endsLine(byte)); byte = bytes[++at]) {
      if (byte <= QUOTE) {
        if (endsLine(byte) || (byte === QUOTE && !isQuoted)) return -1;
        if (byte === QUOTE && bytes[at + 1] !== QUOTE) break;
        if (byte === QUOTE) at++;
      }
      hash = Math.imul(hash ^ (byte << 8), 0x9e3779b1);
    }
    if (actions[column] === SKIP) values[cell] = Number.NaN;
    else {
      const entry = this.#entryOf(column, first, at, Math.imul(hash, 0x85ebca6b) >>> (32 - HASH_BITS));
      this.#isData ||= this.#entries[entry].showsData;
      values[cell] = entry;
      listed[this.listedCount++] = cell;
    }
    return isQuoted ? at + 1 : at;
  }

  /** Makes a string only of a cell that has not been seen lately. */
  #entryOf(column: number, start: number, end: number, hash: number): number {
    const { bytes } = this.#space;
    const entries = this.#entries;
    const seen = entryByHash[hash] < entries.length ? entries[entryByHash[hash]] : undefined;
    if (seen?.column === column && seen.end - seen.start === end - start) {
      let same = 0;
      while (start + same < end && bytes[start + same] === bytes[seen.start + same]) same++;
      if (start + same === end) return entryByHash[hash];
    }
    const text = this.#buffer.toString('utf8', start, end).replaceAll('""', '"');
    const { header } = this.#rules;
    const trimmed = text.trim();
    const showsData = trimmed !== '' && (!header || (column < header.length && trimmed !== header[column]));
    entries.push({ column, start, end, showsData });
    entryByHash[hash] = this.texts.push(text) - 1;
    return entryByHash[hash];
  }
}
