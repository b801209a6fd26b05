// Scans the bytes of ordinary CSV lines. It works out plain numbers itself, and lists the other cells for the column
// readers. It keeps no state, so any thread can scan any run of lines.

import { shared } from '../../arrays.js';

// The bundler writes an enum's values in place, whereas it would turn constants into variables.
enum Byte {
  Lf = 10,
  Cr = 13,
  Space = 32,
  Quote = 34,
  Plus = 43,
  Minus = 45,
  Zero = 48,
  Nine = 57,
  UpperE = 69,
  LowerE = 101,
}
/** These are exact, as is a whole number below 2⁵³, so that one product or quotient of the two is rounded correctly. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const LEAST_INEXACT = 2 ** 53;
const EXACT_DIGITS = 15;
const HASH_BITS = 14;

/** What becomes of a column's cells: plain numbers are worked out, every cell is listed, or every cell is NaN. */
export enum Action {
  Parse,
  List,
  Skip,
}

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

/** Room for `length` bytes, in which every cell takes a byte at least. */
export function scanSpace(length: number, columns: number): ScanSpace {
  const [lines, listed] = [shared(Int32Array, Math.ceil(length / columns)), shared(Int32Array, length)];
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
    at += space.bytes[at] === Byte.Cr && at + 1 < length && space.bytes[at + 1] === Byte.Lf ? 2 : 1;
  }
  return { rows, lineCount, listedCount: scanner.listedCount, texts: scanner.texts };
}

function endsLine(byte: number): boolean {
  return byte === Byte.Lf || byte === Byte.Cr;
}

function isDigit(byte: number): boolean {
  return byte >= Byte.Zero && byte <= Byte.Nine;
}

/** The latest entry of `texts` with each hash. An entry is checked before use, so those of earlier scans do no harm. */
const entryByHash = new Int32Array(1 << HASH_BITS);

class Scanner {
  readonly texts: string[] = [];
  listedCount = 0;
  readonly #space: ScanSpace;
  readonly #rules: ScanRules;
  readonly #buffer: Buffer;
  readonly #entries: { column: number; start: number; end: number; showsData: boolean }[] = [];
  /** Whether a listed cell has shown that this row is neither blank nor the header. */
  #hasText = false;

  constructor(space: ScanSpace, rules: ScanRules) {
    this.#space = space;
    this.#rules = rules;
    this.#buffer = Buffer.from(space.bytes.buffer);
  }

  /** Fills `values` from `first` on. Returns where the line ends, or −1 to decline it. */
  scanRow(start: number, first: number): number {
    const { bytes, values } = this.#space;
    const { separator, mark, actions, codes, isUnderWord } = this.#rules;
    const usualDigits = codes.length > 0 ? 0 : EXACT_DIGITS;
    let at = start - 1;
    let hasNumber = 0;
    this.#hasText = false;
    for (let column = 0; column < actions.length; column++) {
      if (column > 0 && bytes[at] !== separator) return -1;
      const cellStart = ++at;
      if (actions[column] === Action.Parse) {
        // Nearly every cell is a short decimal, and ends here. Signs come at random, so they get no branch.
        const minus = ((bytes[at] ^ Byte.Minus) - 1) >>> 31;
        at += minus;
        let whole = 0;
        let places = 0;
        let byte = bytes[at];
        for (; isDigit(byte); byte = bytes[++at]) whole = 10 * whole + (byte - Byte.Zero);
        const leading = at - cellStart - minus;
        if (byte === mark) {
          for (byte = bytes[++at]; isDigit(byte); byte = bytes[++at], places++)
            whole = 10 * whole + (byte - Byte.Zero);
        }
        if (leading > 0 && leading + places <= usualDigits && (byte === separator || endsLine(byte)))
          values[first + column] = (whole / POWERS_OF_TEN[places]) * (1 - 2 * minus);
        else at = this.#plainNumber(cellStart, first + column);
        if (at >= 0) {
          hasNumber |= isUnderWord[column];
          continue;
        }
      }
      at = this.#otherCell(cellStart, first + column, column);
      if (at < 0) return -1;
    }
    while (bytes[at] === separator) at++;
    return (hasNumber || this.#hasText) && endsLine(bytes[at]) ? at : -1;
  }

  /** Also takes spaces, quotes, an exponent and any number of digits. Returns where the cell ends, or −1 if it is no plain number. */
  #plainNumber(start: number, cell: number): number {
    const { bytes, values } = this.#space;
    const { separator, mark, codes } = this.#rules;
    let at = start;
    while (bytes[at] === Byte.Space) at++;
    const isQuoted = bytes[at] === Byte.Quote;
    if (isQuoted) at++;
    const minus = bytes[at] === Byte.Minus ? 1 : 0;
    at += minus;
    const firstDigit = at;
    let whole = 0;
    let power = 0;
    let byte = bytes[at];
    for (; isDigit(byte); byte = bytes[++at]) whole = 10 * whole + (byte - Byte.Zero);
    if (at === firstDigit) return -1;
    if (byte === mark) {
      const fraction = ++at;
      for (byte = bytes[at]; isDigit(byte); byte = bytes[++at]) whole = 10 * whole + (byte - Byte.Zero);
      power = fraction - at;
    }
    if (byte === Byte.LowerE || byte === Byte.UpperE) {
      const sign = bytes[++at];
      if (sign === Byte.Minus || sign === Byte.Plus) at++;
      const digits = at;
      let exponent = 0;
      for (byte = bytes[at]; isDigit(byte); byte = bytes[++at]) exponent = 10 * exponent + (byte - Byte.Zero);
      if (at === digits) return -1;
      power += sign === Byte.Minus ? -exponent : exponent;
    }
    const end = at;
    if (isQuoted) {
      if (byte !== Byte.Quote) return -1;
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
    while (bytes[at] === Byte.Space) at++;
    const isQuoted = bytes[at] === Byte.Quote;
    const first = isQuoted ? ++at : start;
    let hash = column;
    for (let byte = bytes[at]; isQuoted || (byte !== separator && !endsLine(byte)); byte = bytes[++at]) {
      if (byte <= Byte.Quote) {
        if (endsLine(byte) || (byte === Byte.Quote && !isQuoted)) return -1;
        if (byte === Byte.Quote && bytes[at + 1] !== Byte.Quote) break;
        if (byte === Byte.Quote) at++;
      }
      hash = Math.imul(hash ^ (byte << 8), 0x9e3779b1);
    }
    if (actions[column] === Action.Skip) values[cell] = Number.NaN;
    else {
      const entry = this.#entryOf(column, first, at, Math.imul(hash, 0x85ebca6b) >>> (32 - HASH_BITS));
      this.#hasText ||= this.#entries[entry].showsData;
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
