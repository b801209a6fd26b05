/** The cases that a pattern or a listing found. With none, a test would pass having checked nothing, so it throws. */
export function found(cases, what) {
  const list = [...cases];
  if (list.length === 0) throw new Error(`Found no ${what}, so there is nothing to test.`);
  return list;
}
