/** Sorts item i into bucket `keys[i]`. Bucket b then holds `items[offsets[b] … offsets[b + 1])`, in ascending order. */
export function bucketed(keys: Int32Array, buckets: number): { offsets: Int32Array; items: Int32Array } {
  const offsets = bucketOffsets(keys, buckets);
  const free = offsets.slice();
  const items = new Int32Array(keys.length);
  for (let item = 0; item < keys.length; item++) items[free[keys[item]]++] = item;
  return { offsets, items };
}

/** Where each bucket starts, and where the last one ends. */
export function bucketOffsets(keys: Int32Array, buckets: number): Int32Array {
  const offsets = new Int32Array(buckets + 1);
  for (let item = 0; item < keys.length; item++) offsets[keys[item] + 1]++;
  for (let bucket = 0; bucket < buckets; bucket++) offsets[bucket + 1] += offsets[bucket];
  return offsets;
}
