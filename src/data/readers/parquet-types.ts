// Parquet's types, as the cells that a CSV of the same table would hold.

import type { DecodedArray, SchemaElement, SchemaTree } from 'hyparquet';
import type { StoredCell } from './batches.js';
import { POWERS_OF_TEN } from './csv-scan.js';

const UNITS_PER_MILLISECOND = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };

export interface ColumnType {
  /** The type as hyparquet is to decode it. */
  readonly element: SchemaElement;
  /** Turns the decoded values of a page into cells. */
  finished(values: DecodedArray): DecodedArray;
}

/** What a column holds, if that is not one plain value for each row. */
export function oddContent({ element, children }: SchemaTree): string | undefined {
  const type = element.logical_type?.type ?? element.converted_type;
  if (children.length > 0 || element.repetition_type === 'REPEATED')
    return `is nested: it holds ${type === 'MAP' ? 'maps' : type === 'LIST' || children.length === 0 ? 'lists' : 'records'}`;
  if (type === 'BSON' || type === 'INTERVAL' || type === 'GEOMETRY' || type === 'GEOGRAPHY')
    return `has the type ${type}`;
  return element.type === 'FIXED_LEN_BYTE_ARRAY' && !type ? 'holds raw bytes' : undefined;
}

export function columnType(element: SchemaElement): ColumnType {
  const { logical_type: logical, converted_type: converted } = element;
  const bare = { ...element, logical_type: undefined, converted_type: undefined };
  if (logical?.type === 'DECIMAL' || converted === 'DECIMAL') {
    const scale = (logical?.type === 'DECIMAL' ? logical.scale : element.scale) ?? 0;
    return {
      element: bare,
      finished: each((value: number | bigint | Uint8Array) => decimalOf(value, scale)),
    };
  }
  if (logical?.type === 'TIME' || converted?.startsWith('TIME_')) {
    const unit = logical?.type === 'TIME' ? logical.unit : converted === 'TIME_MILLIS' ? 'MILLIS' : 'MICROS';
    const timeOf = (count: number | bigint): string =>
      new Date(Number(count) / UNITS_PER_MILLISECOND[unit]).toISOString().slice(11, -1).replace('.000', '');
    return { element: bare, finished: each(timeOf) };
  }
  if (element.type === 'FLOAT') return { element, finished: decimalsOf };
  return {
    element: element.type === 'BYTE_ARRAY' ? { ...bare, converted_type: 'UTF8' } : element,
    finished: narrowed,
  };
}

/** Converts the values that are not null. */
function each<T>(convert: (value: T) => StoredCell): ColumnType['finished'] {
  return (values) =>
    Array.from(values as ArrayLike<T | null>, (value) => (value === null ? null : convert(value)));
}

function decimalsOf(singles: DecodedArray): DecodedArray {
  if (!(singles instanceof Float32Array)) return each(shortestDecimal)(singles);
  const decimals = new Float64Array(singles.length);
  for (let i = 0; i < singles.length; i++) decimals[i] = shortestDecimal(singles[i]);
  return decimals;
}

/** Gives int64 as float64, which is much quicker to read, unless some would lose digits. */
function narrowed(values: DecodedArray): DecodedArray {
  if (!(values instanceof BigInt64Array)) return values;
  const halves = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  const numbers = new Float64Array(values.length);
  for (let i = 0; i < numbers.length; i++) {
    numbers[i] = (halves[2 * i] >>> 0) + 2 ** 32 * halves[2 * i + 1];
    if (!Number.isSafeInteger(numbers[i])) return values;
  }
  return numbers;
}

/** Rounds once, as reading the digits would. Whole numbers keep all their digits, since they may be keys. */
function decimalOf(stored: number | bigint | Uint8Array, scale: number): number | bigint {
  const digits =
    typeof stored === 'object'
      ? BigInt.asIntN(
          8 * stored.length,
          stored.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n),
        )
      : stored;
  if (scale === 0) return digits;
  const value = Number(digits);
  return Number.isSafeInteger(value) && scale in POWERS_OF_TEN
    ? value / POWERS_OF_TEN[scale]
    : Number(`${digits}e${-scale}`);
}

/** The shortest decimal that gives this float32, so that 0.1 is not read as 0.10000000149. */
export function shortestDecimal(single: number): number {
  if (single === 0 || !Number.isFinite(single)) return single;
  const exponent = Math.floor(Math.log10(Math.abs(single)));
  // Six digits survive float32, except in its very smallest numbers, and nine always suffice.
  for (let digits = exponent > -38 ? 6 : 1; digits <= 9; digits++) {
    const shift = digits - 1 - exponent;
    const power = POWERS_OF_TEN[Math.abs(shift)];
    const decimal =
      power === undefined
        ? Number(single.toPrecision(digits))
        : shift < 0
          ? nearestEven(single / power) * power
          : nearestEven(single * power) / power;
    if (Math.fround(decimal) === single) return decimal;
  }
  return single;
}

function nearestEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}
