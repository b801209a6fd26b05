import { along } from './axes.js';
import { COLOURS, chart, GREY, HEIGHT, INK, layer, type Spec } from './style.js';

const BAR_STEP = 34;

export interface Bar {
  readonly name: string;
  readonly value: number;
  readonly label: string;
  /** Such a bar is there only for scale, and is drawn in grey. */
  readonly isForScale?: boolean;
}

/** A few bars, each labelled with its value in place of an axis. */
export function barChart(bars: readonly Bar[]): Spec {
  const encoding = {
    y: {
      field: 'name',
      type: 'nominal',
      sort: null,
      axis: { title: null, ticks: false, labelPadding: 6, labelLimit: 200 },
    },
    x: {
      field: 'value',
      type: 'quantitative',
      axis: null,
      scale: { domainMax: Math.max(1, ...bars.map(({ value }) => value)) },
    },
  };
  const color = { condition: { test: 'datum.isForScale', value: GREY }, value: COLOURS[0] };
  return chart({
    width: 230,
    height: BAR_STEP * bars.length,
    layer: [
      layer(bars, { type: 'bar', height: { band: 0.7 } }, { ...encoding, color }),
      layer(
        bars,
        { type: 'text', align: 'left', dx: 5, fontSize: 12, color: INK },
        { ...encoding, text: { field: 'label' } },
      ),
    ],
  });
}

/** A bar for each row of `values`, numbered from 0, and made of `parts` end to end. */
export function stackedChart(
  titles: { readonly rows: string; readonly values: string },
  parts: readonly string[],
  values: readonly (readonly number[])[],
): Spec {
  const rows = values.flatMap((own, row) =>
    own.map((value, order) => ({ row, order, part: parts[order], value })),
  );
  const totals = values.map((own) => own.reduce((sum, value) => sum + value));
  const stride = Math.ceil(values.length / 12);
  return chart({
    height: Math.min(HEIGHT, BAR_STEP * values.length),
    ...layer(
      rows,
      { type: 'bar' },
      {
        y: {
          field: 'row',
          type: 'ordinal',
          scale: { paddingInner: stride > 2 ? 0 : 0.25 },
          axis: { title: titles.rows, values: [...values.keys()].filter((row) => row % stride === 0) },
        },
        x: along('value', { title: titles.values, fromZero: true }, [0, ...totals]),
        color: {
          field: 'part',
          type: 'nominal',
          scale: { domain: parts, range: [COLOURS[0], COLOURS[4], GREY, COLOURS[3]] },
          title: null,
        },
        order: { field: 'order' },
      },
    ),
  });
}
