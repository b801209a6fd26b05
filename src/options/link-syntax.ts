// Reads the flags that describe links. Each function returns nothing for text that it does not accept.

import type { Coding } from '../cluster/codecs.js';
import type { Range, Stragglers } from '../cluster/link-times.js';
import { parseNumber } from '../text.js';

/** It lets a grid or a flag undo `--compress`. */
export const UNCOMPRESSED = 'none';
export const MOST_BITS = 32;
export const MOST_SLOWDOWN = 1000;

/** Reads `20ms`, `10ms-80ms` or `10-80ms`, with `parse` for each end. */
export function parseRange(text: string, parse: (text: string) => number): Range | undefined {
  const [first, last = first, ...more] = text.split(/(?<!\de)[-–]/i);
  const unit = /[^\d\s.]+\s*$/.exec(last)?.[0] ?? '';
  const [least, most] = [parse(/\d\s*$/.test(first) ? first + unit : first), parse(last)];
  return least <= most && more.length === 0 ? { least, most } : undefined;
}

/** Reads `10%x5` or `0.1x5`. */
export function parseStragglers(text: string): Stragglers | undefined {
  const [, some = '', times = ''] = /^(.+)[x×*](.+)$/i.exec(text) ?? [];
  const [share, slowdown] = [parseShare(some), parseNumber(times)];
  return share >= 0 && share <= 1 && slowdown >= 1 && slowdown <= MOST_SLOWDOWN
    ? { share, slowdown }
    : undefined;
}

/** Reads `bits:4`, `top:0.25` or `random:25%`. */
export function parseCoding(text: string): Coding | undefined {
  const [, kind, amount = ''] = /^\s*(bits|top|random)\s*:(.+)$/.exec(text.toLowerCase()) ?? [];
  if (kind === 'bits') {
    const bits = parseNumber(amount);
    return Number.isInteger(bits) && bits >= 1 && bits <= MOST_BITS ? { kind, bits } : undefined;
  }
  const share = parseShare(amount);
  return share > 0 && share <= 1 ? { kind: kind as 'top' | 'random', share } : undefined;
}

function parseShare(text: string): number {
  return parseNumber(text.replace(/%\s*$/, '/100'));
}
