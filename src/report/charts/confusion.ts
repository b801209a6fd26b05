import { grouped } from '../../text.js';
import { chart, INK, layer, type Spec } from './style.js';

/** Beyond this many classes, the cells are too small for their counts. */
const MOST_WITH_COUNTS = 12;
const LONGEST_NAME = 18;

/** Draws `counts[actual][predicted]`, with each cell shaded by its share of its row. */
export function confusionChart(classes: readonly string[], counts: readonly (readonly number[])[]): Spec {
  const cells = counts.flatMap((row, actual) => {
    const total = row.reduce((sum, count) => sum + count) || 1;
    return row.map((count, predicted) => ({
      actual,
      predicted,
      share: count / total,
      count: grouped(count),
    }));
  });
  const names = classes.map((name) =>
    name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name,
  );
  const side = classes.length > 4 ? 350 : 240;
  const areWide = names.some(({ length }) => 7 * length > side / classes.length);
  const axis = { labelExpr: 'names[datum.value]', ticks: false, domain: false, labelPadding: 5 };
  const place = {
    x: {
      field: 'predicted',
      type: 'ordinal',
      axis: { ...axis, title: 'Predicted', labelAngle: areWide ? -45 : 0 },
    },
    y: { field: 'actual', type: 'ordinal', axis: { ...axis, title: 'Actual' } },
  };
  const color = {
    field: 'share',
    type: 'quantitative',
    scale: { domain: [0, 1], range: ['#f7fbff', '#08519c'] },
    legend: { title: 'Share of the actual class', format: '.0%', values: [0, 0.5, 1], titleLimit: side },
  };
  return chart({
    width: side,
    height: side,
    params: [{ name: 'names', value: names }],
    layer: [
      layer(cells, { type: 'rect', stroke: 'white' }, { ...place, color }),
      layer(
        classes.length > MOST_WITH_COUNTS ? [] : cells,
        { type: 'text', fontSize: classes.length > 4 ? 10 : 13 },
        {
          ...place,
          text: { field: 'count' },
          color: { condition: { test: 'datum.share > 0.55', value: 'white' }, value: INK },
        },
      ),
    ],
  });
}
