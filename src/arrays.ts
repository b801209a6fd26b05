import { deserialize, serialize } from 'node:v8';

interface TypedArrayClass<T> {
  new (buffer: SharedArrayBuffer): T;
  readonly BYTES_PER_ELEMENT: number;
}

/** A zeroed array that workers see without a copy. */
export function shared<T>(Type: TypedArrayClass<T>, length: number): T {
  return new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT));
}

/** 0, 1, …, count − 1. */
export function sequence(count: number): Int32Array {
  const values = new Int32Array(count);
  for (let i = 0; i < count; i++) values[i] = i;
  return values;
}

/** Does what `filter` does, without its list of the kept values, which takes several times the time and the memory. */
export function filtered(values: Int32Array, keeps: (value: number, index: number) => boolean): Int32Array {
  const kept = new Int32Array(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) if (keeps(values[i], i)) kept[count++] = values[i];
  return kept.subarray(0, count);
}

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function sharedCopy<T extends Int32Array | Float64Array | Uint8Array>(values: T): T {
  const copy = shared(values.constructor as TypedArrayClass<T>, values.length);
  copy.set(values);
  return copy;
}

/** The Euclidean distance from `a` to `b`, or to zero. */
export function norm(a: Float64Array, b?: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) {
    const gap = b ? a[i] - b[i] : a[i];
    sum += gap * gap;
  }
  return Math.sqrt(sum);
}

/** The arrays end to end, in shared memory. */
export function joined<T extends Int32Array | Float64Array | Uint8Array>(parts: readonly T[]): T {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const whole = shared(parts[0].constructor as TypedArrayClass<T>, length);
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole;
}

/** The dot product of the entries from `first` on. */
export function dot(a: Float64Array, b: Float64Array, first = 0): number {
  let sum = 0;
  for (let i = first; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** sum += scale · x, from `first` on. */
export function addScaled(sum: Float64Array, scale: number, x: Float64Array, first = 0): void {
  for (let i = first; i < sum.length; i++) sum[i] += scale * x[i];
}

/** At most `most` of the items, evenly spaced, with the first and the last. */
export function thinned<T>(items: ArrayLike<T>, most: number): T[] {
  if (items.length <= most) return Array.from(items);
  return Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / (most - 1))]);
}

/** A ratio that is 0, not NaN, when there is nothing to divide. */
export function relative(length: number, scale: number): number {
  return length === 0 ? 0 : length / scale;
}

/** How many of the ascending `values` are below `wanted`, which is its place if it is among them. */
export function placeIn(values: Int32Array, wanted: number, start = 0, end = values.length): number {
  let [low, high] = [start, end];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The value at `first`, which is less than `step`, and every `step`th after it. */
export function everyNth(values: Int32Array, step: number, first = 0): Int32Array {
  return sequence(Math.ceil((values.length - first) / step) || 0).map((i) => values[first + i * step]);
}

/** Unlike `structuredClone`, it copies shared memory too. */
export function detachedCopy<T>(value: T): T {
  return deserialize(serialize(value));
}
