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

export async function renderSvg(spec: Spec): Promise<string> {
  // Left to itself, Vega logs a failure and draws nothing.
  const strict = logger(Warn, undefined, (_method, level, [cause]) => {
    if (level === 'ERROR') throw cause;
  });
  const { spec: compiled } = compile(spec as unknown as TopLevelSpec, { logger: strict });
  const svg = await new View(parse(compiled), { renderer: 'none', logger: strict }).toSVG();
  return svg
    .replace(/<[^>]+>/g, (tag) => tag.replace(/(\.\d\d)\d+/g, '$1'))
    .replace(/[\p{Cc}\uFFFE\uFFFF]/gu, ' ');
}
