import type { ConfusionMatrix } from '../../results/report-data.js';
import { grouped } from '../../text.js';
import { shortNames } from './short-names.js';
import { COLOURS, chart, GREY, GRID, INK, layer, type Spec } from './style.js';

/** The name of the row and column that hold the rarest classes. */
export const OTHER_CLASSES = '(all others)';
/** One mistake must show, and the darkest cell must leave its count legible. */
const [FAINTEST, DARKEST] = [0.2, 0.65];
/** The width of a digit, in ems. */
const DIGIT = 0.58;
const LEAST_FONT = 7;

/** Mistakes have a colour and a scale of their own, since a good model has too few to show beside its right answers. */
export function confusionChart({ classes, counts }: ConfusionMatrix): Spec {
  const side = classes.length > 12 ? 380 : classes.length > 4 ? 300 : 200;
  const step = side / classes.length;
  const mostWrong = Math.max(...counts.flatMap((row, actual) => row.filter((_, own) => own !== actual)));
  const cells = counts.flatMap((row, actual) => {
    const total = row.reduce((sum, count) => sum + count);
    return row.map((count, predicted) => {
      const isRight = actual === predicted;
      const text = grouped(count);
      return {
        ...{ actual, predicted, count, text },
        // One rare class may have been taken for another, so their cell is neither right nor wrong.
        colour: !isRight ? COLOURS[1] : classes[actual] === OTHER_CLASSES ? GREY : COLOURS[0],
        shade: count && FAINTEST + ((DARKEST - FAINTEST) * count) / (isRight ? total : mostWrong),
        font: Math.min(12, 0.6 * step, (step - 2) / (DIGIT * text.length)),
      };
    });
  });
  const filled = cells.filter(({ count }) => count > 0);
  const names = shortNames(classes);
  const areWide = names.some(({ length }) => 7 * length > step);
  const axis = {
    labelExpr: 'names[datum.value]',
    ticks: false,
    domain: false,
    labelPadding: 5,
    labelLimit: 0,
  };
  const place = {
    x: {
      field: 'predicted',
      type: 'ordinal',
      axis: { ...axis, title: 'Predicted', labelAngle: areWide ? -45 : 0 },
    },
    y: { field: 'actual', type: 'ordinal', axis: { ...axis, title: 'Actual' } },
  };
  const asItIs = (field: string, type = 'quantitative'): Spec => ({ field, type, scale: null });
  return chart({
    width: side,
    height: side,
    params: [{ name: 'names', value: names }],
    layer: [
      layer(
        cells,
        { type: 'rect', stroke: GRID },
        { ...place, fill: asItIs('colour', 'nominal'), fillOpacity: asItIs('shade') },
      ),
      layer(
        filled.filter(({ font }) => font >= LEAST_FONT),
        { type: 'text', color: INK },
        { ...place, text: { field: 'text' }, size: asItIs('font') },
      ),
    ],
  });
}
