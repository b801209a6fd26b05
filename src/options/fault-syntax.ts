/** A fault befalls the nodes from `first` to `last`, or a `share` of those present, after `round`. */
export type Fault = { readonly round: number } & (
  | { readonly first: number; readonly last: number }
  | { readonly share: number }
);

/** Reads `3@100`, `10-19@100` or `20%@100`. */
export function parseFault(text: string): Fault | undefined {
  const [, percent, first, last = first, at] =
    /^(?:(\d+\.?\d*)%|(\d+)(?:[-–](\d+))?)@(\d{1,12})$/.exec(text) ?? [];
  const round = Number(at);
  if (percent !== undefined)
    return Number(percent) <= 100 ? { round, share: Number(percent) / 100 } : undefined;
  return Number(first) <= Number(last) ? { round, first: Number(first), last: Number(last) } : undefined;
}
