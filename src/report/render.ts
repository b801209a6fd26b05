// Bundled by itself, with Vega, and loaded only to draw. See build.js.

import { logger, parse, textMetrics, View, Warn } from 'vega';
import { compile, type TopLevelSpec } from 'vega-lite';
import type { Spec } from './charts/style.js';

declare module 'vega' {
  const textMetrics: { width(item: { fontSize?: number }, text: unknown): number };
}

/** With no canvas to measure text on, Vega allows 0.8 em a letter, which leaves wide gaps. */
const EMS_PER_LETTER = 0.56;
textMetrics.width = (item, text): number => EMS_PER_LETTER * (item.fontSize ?? 11) * String(text).length;

/** A character that no text may hold, and that is taken out again once the figure is drawn. */
const ESCAPE_MARK = '\uFFFF';

/**
 * Vega looks titles and labels up in plain objects, and so takes `constructor`, `__proto__` and the like for its own.
 * Its parser does the same with `if`. Only a user's text can be one of these.
 */
function escaped(value: unknown): unknown {
  if (typeof value === 'string')
    return value in Object.prototype || value === 'if' ? value + ESCAPE_MARK : value;
  if (Array.isArray(value)) return value.map(escaped);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, own]) => [key, escaped(own)]));
}

export async function renderSvg(spec: Spec): Promise<string> {
  // Left to itself, Vega logs a failure and draws nothing.
  const strict = logger(Warn, undefined, (_method, level, [cause]) => {
    if (level === 'ERROR') throw cause;
  });
  const { spec: compiled } = compile(escaped(spec) as TopLevelSpec, { logger: strict });
  const svg = await new View(parse(compiled), { renderer: 'none', logger: strict }).toSVG();
  return svg
    .replaceAll(ESCAPE_MARK, '')
    .replace(/<[^>]+>/g, (tag) => tag.replace(/(\.\d\d)\d+/g, '$1'))
    .replace(/[\p{Cc}\uFFFE]/gu, ' ');
}
