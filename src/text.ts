/** Writes a count with its noun, such as `1 node` or `5,000 rows`. */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${grouped(count)} ${count === 1 ? singular : plural}`;
}

/** Writes `1,234,567`. The first call to `toLocaleString` would add 20 ms to every command. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** A number to a few significant digits, in exponent form where it is very small or large. */
export function rounded(value: number, digits = 3): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) return Number(value.toPrecision(digits)).toExponential();
  return String(Number(value.toPrecision(digits)));
}

export function byteSize(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${rounded(bytes / 1000 ** power)} ${units[power]}`;
}

/** Node numbers as ranges, `0–3, 7, 9–12`, cut short after `most` of them. */
export function nodeRanges(nodes: Iterable<number>, most = 8): string {
  const ranges: [first: number, last: number][] = [];
  for (const node of Int32Array.from(nodes).sort()) {
    const open = ranges.at(-1);
    if (open?.[1] === node - 1) open[1] = node;
    else ranges.push([node, node]);
  }
  const shown = ranges.slice(0, most).map(([first, last]) => (first === last ? first : `${first}–${last}`));
  const left = ranges.slice(most).reduce((sum, [first, last]) => sum + last - first + 1, 0);
  return shown.join(', ') + (left > 0 ? ` and ${grouped(left)} more` : '');
}

/** Writes `node 3`, or `nodes 0–3, 7`. */
export function namedNodes(nodes: Int32Array | readonly number[], most?: number): string {
  return `${nodes.length > 1 ? 'nodes' : 'node'} ${nodeRanges(nodes, most)}`;
}

/** Writes `host 3`, or `hosts 0–3, 7`. */
export function namedHosts(hosts: readonly number[]): string {
  return `${hosts.length > 1 ? 'hosts' : 'host'} ${nodeRanges(hosts, hosts.length)}`;
}

/** A user's text inside a message: quoted, on one line, and not too long. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

const LONG_UNITS = [
  ['days', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

export function duration(seconds: number): string {
  if (seconds < 1e-3) return `${rounded(seconds * 1e6)} µs`;
  return seconds < 1 ? `${rounded(seconds * 1e3)} ms` : `${rounded(seconds)} s`;
}

/** For times that may run to hours or days. */
export function longDuration(seconds: number): string {
  if (seconds === 0) return '0 s';
  const [unit, length] = LONG_UNITS.find(([, own]) => seconds >= 2 * own) ?? [];
  return length ? `${rounded(seconds / length)} ${unit}` : duration(seconds);
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

/** Users' names inside a message, cut short after `most` of them. */
export function listed(names: readonly string[], most = 20): string {
  const left = names.length - most;
  return names.slice(0, most).map(quoted).join(', ') + (left > 0 ? ` and ${grouped(left)} more` : '');
}

const DECIMAL = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?`;
const NUMBER = new RegExp(String.raw`^\s*(${DECIMAL})\s*(?:([/^])\s*(${DECIMAL}))?\s*$`, 'i');

/** Reads `0.25`, `2^-2` or `1/4`. Anything else is NaN. */
export function parseNumber(value: number | string): number {
  if (typeof value === 'number') return value;
  const [, left, operator, right] = NUMBER.exec(value) ?? [];
  if (operator === '^') return (left.startsWith('-') ? -1 : 1) * Math.abs(Number(left)) ** Number(right);
  return operator === '/' ? Number(left) / Number(right) : Number(left);
}
