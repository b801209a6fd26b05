import type { Point } from '../../results/report-data.js';
import type { Spread } from '../../statistics.js';
import { type Axis, along, canShow } from './axes.js';
import { COLOURS, chart, GREY, INK, layer, type Spec } from './style.js';

const DASHES = { solid: [1, 0], dashed: [6, 3], dotted: [2, 2], 'dash-dot': [7, 2, 1, 2] };

export function pointOf(x: number, { median, min, max }: Spread): Point {
  return { x, y: median, low: min, high: max };
}

/** Series with the same name share a colour and an entry in the legend. */
export interface Series {
  readonly name: string;
  readonly points: readonly Point[];
  readonly colour?: string;
  readonly dash?: keyof typeof DASHES;
  /** Which of its points get a dot. A lone point always does. */
  readonly dots?: 'all' | 'last';
}

/** A line across the chart, at an event. */
export interface Rule extends Pick<Series, 'name' | 'colour' | 'dash'> {
  readonly x: number;
}

export interface Lines {
  readonly x: Axis;
  readonly y: Axis;
  readonly series: readonly Series[];
  readonly rules?: readonly Rule[];
  /** Dots behind the lines; grey by default. */
  readonly scatter?: readonly Point[];
  readonly scatterColour?: string;
  /** By default, a lone series has no legend. */
  readonly legend?: boolean;
  readonly legendTitle?: string;
}

/** The look of a line that the others are judged against. */
export const REFERENCE_LINE = { colour: INK, dash: 'dashed' } as const;

/** Long names get fewer columns, so that they need not be cut. */
function legendColumns(names: readonly string[]): number {
  const longest = Math.max(...names.map(({ length }) => length));
  if (longest > 14) return longest > 30 ? 1 : 2;
  return Math.ceil(names.length / Math.ceil(names.length / 4));
}

/** Returns nothing if there is no point to show. */
export function lineChart(lines: Lines): Spec | undefined {
  const { x, y, series, rules = [], scatter = [], scatterColour = GREY, legend, legendTitle } = lines;
  const shows = (point: Point): boolean => canShow(x, point.x) && canShow(y, point.y);
  const rows = series.flatMap(({ name, points, dots }, line) =>
    points.filter(shows).map((point, order, { length }) => ({
      ...point,
      ...{ name, line, order },
      hasDot: dots === 'all' || length === 1 || (dots === 'last' && order === length - 1),
    })),
  );
  if (rows.length === 0) return undefined;
  const [behind, events] = [scatter.filter(shows), rules.filter((rule) => canShow(x, rule.x))];
  const bands = rows.filter(({ low, high }) => canShow(y, low) && canShow(y, high));

  const xs = [...rows, ...behind, ...events].map((point) => point.x);
  const ys = [
    ...[...rows, ...behind].map((point) => point.y),
    ...bands.flatMap(({ low, high }) => [low, high]),
  ];
  const [across, up] = [along('x', x, xs), along('y', y, ys as number[])];
  const drawn = new Set(rows.map(({ name }) => name));
  const looks = [...new Map([...series, ...events].map((own) => [own.name, own])).values()];
  const shown = looks.filter((look) => drawn.has(look.name) || 'x' in look);
  const domain = looks.map(({ name }) => name);
  const guide =
    (legend ?? looks.length > 1)
      ? {
          title: legendTitle ?? null,
          values: shown.map(({ name }) => name),
          columns: legendColumns(shown.map(({ name }) => name)),
          symbolType: 'stroke',
          symbolSize: 500,
          symbolStrokeWidth: 2,
        }
      : null;
  const byName = (range: unknown[]): Spec => ({
    field: 'name',
    type: 'nominal',
    scale: { domain, range },
    legend: guide,
  });
  const stroke = byName(looks.map(({ colour }, i) => colour ?? COLOURS[i % COLOURS.length]));
  const strokeDash = byName(
    looks.map(({ dash }, i) => DASHES[dash ?? (i < COLOURS.length ? 'solid' : 'dotted')]),
  );
  const fill = { ...stroke, legend: null };
  const path = { x: across, detail: { field: 'line' } };
  return chart({
    layer: [
      layer(
        behind,
        { type: 'circle', size: behind.length > 300 ? 10 : 24, color: scatterColour, opacity: 0.45 },
        { x: across, y: up },
      ),
      layer(
        bands,
        { type: 'area', opacity: 0.2 },
        { ...path, y: { ...up, field: 'low' }, y2: { field: 'high' }, fill },
      ),
      layer(events, { type: 'rule', strokeWidth: 1.2 }, { x: across, stroke, strokeDash }),
      layer(
        rows,
        { type: 'line', strokeWidth: 1.8 },
        { ...path, y: up, order: { field: 'order' }, stroke, strokeDash },
      ),
      layer(
        rows.filter(({ hasDot }) => hasDot),
        { type: 'circle', size: 40, opacity: 1 },
        { x: across, y: up, fill },
      ),
    ],
    resolve: { scale: { fill: 'independent' } },
  });
}
