// A page's cells, held compactly. A wide table has a page open for each of hundreds of columns.

import type { Cells, StoredCell } from './batches.js';

export interface Page {
  readonly length: number;
  slice(start: number, end: number): Cells;
}

/** The narrowest array for indices into a dictionary. One more index stands for null. */
export function indexArrayFor({ length }: Cells) {
  return length < 2 ** 8 ? Uint8Array : length < 2 ** 16 ? Uint16Array : Uint32Array;
}

/** Keeps the indices in `room`, and looks each one up only when its cell is wanted. */
export function indexedPage(decoded: ArrayLike<number | null>, dictionary: Cells, room: ArrayBuffer): Page {
  const indices = new (indexArrayFor(dictionary))(room, 0, decoded.length);
  let isNumeric = dictionary instanceof Float64Array;
  for (let i = 0; i < indices.length; i++) {
    const index = decoded[i];
    if (index === null) isNumeric = false;
    else if (!(index >= 0 && index < dictionary.length)) throw new Error('a page points past its dictionary');
    indices[i] = index ?? dictionary.length;
  }
  return {
    length: indices.length,
    slice(start, end) {
      if (!isNumeric) {
        const cells: StoredCell[] = [];
        for (let i = start; i < end; i++) cells.push(dictionary[indices[i]] ?? null);
        return cells;
      }
      // An array that only ever holds numbers keeps them unboxed.
      const numbers = new Array<number>(end - start);
      for (let i = start; i < end; i++) numbers[i - start] = (dictionary as Float64Array)[indices[i]];
      return numbers;
    },
  };
}

/** Beside a null, each number of an array would be an object of its own. */
export function plainPage(cells: Cells): Page {
  if (!Array.isArray(cells) || !cells.every((cell) => cell === null || typeof cell === 'number'))
    return cells as Cells & Page;
  const numbers = new Float64Array(cells.length);
  for (let i = 0; i < numbers.length; i++) numbers[i] = cells[i] ?? Number.NaN;
  return {
    length: numbers.length,
    slice(start, end) {
      const some: StoredCell[] = [];
      for (let i = start; i < end; i++) some.push(Number.isNaN(numbers[i]) ? null : numbers[i]);
      return some;
    },
  };
}
