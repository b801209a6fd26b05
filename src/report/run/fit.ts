import { sequence, thinned } from '../../arrays.js';
import type { Layers } from '../../model/architecture.js';
import { chosenClass, type TestAnswers } from '../../model/scores.js';
import type { ConfusionMatrix, Fit, Point, TestSample } from '../../results/report-data.js';
import { counted, grouped, quoted } from '../../text.js';
import { rangeOf } from '../charts/axes.js';
import { confusionChart, OTHER_CLASSES } from '../charts/confusion.js';
import { lineChart, REFERENCE_LINE } from '../charts/lines.js';
import { shortNames } from '../charts/short-names.js';
import { COLOURS } from '../charts/style.js';
import type { Figure } from '../page.js';

const MOST_DOTS = 1000;
const MOST_TARGETS = 4;
const MOST_CLASSES = 20;

export function fitOf({ input, output }: Layers, answers: TestAnswers): Fit {
  const { targets, outputs, inputs, rows = sequence(targets.rows) } = answers;
  const width = output.scale.length;
  if (output.classes) {
    return confusionOf(output.classes, (visit) => {
      for (let i = 0; i < rows.length; i++)
        if (!Number.isNaN(outputs[rows[i] * width]))
          visit(targets.values[i], chosenClass(outputs, rows[i] * width, width));
    });
  }
  const sample = thinned(sequence(rows.length), MOST_DOTS);
  const [column] = input.columns;
  const isCurve = inputs?.columns === 1 && column?.kind === 'number';
  return output.targets.slice(0, MOST_TARGETS).map((target, m) => ({
    target,
    actual: sample.map((i) => targets.values[i * width + m]),
    predicted: sample.map((i) => outputs[rows[i] * width + m]),
    input: isCurve ? { name: column.name, values: sample.map((i) => inputs.values[i]) } : undefined,
  }));
}

/** Rare classes, and any that training never saw, are put together. */
function confusionOf(
  classes: readonly string[],
  forEachAnswer: (visit: (actual: number, predicted: number) => void) => void,
): ConfusionMatrix {
  const sizes = new Int32Array(classes.length);
  forEachAnswer((actual) => sizes[actual]++);
  const kept = [
    ...sequence(classes.length)
      .sort((a, b) => sizes[b] - sizes[a])
      .subarray(0, MOST_CLASSES)
      .sort(),
  ];
  const places = new Map(kept.map((label, place) => [label, place]));
  let hasOthers = false;
  forEachAnswer((actual, predicted) => {
    hasOthers ||= !places.has(actual) || !places.has(predicted);
  });
  const names = [...kept.map((label) => classes[label]), ...(hasOthers ? [OTHER_CLASSES] : [])];
  const counts = names.map(() => names.map(() => 0));
  forEachAnswer(
    (actual, predicted) => counts[places.get(actual) ?? kept.length][places.get(predicted) ?? kept.length]++,
  );
  return { classes: names, counts };
}

export function fitFigures(fit: Fit, testRows: number): Figure[] {
  if ('counts' in fit) {
    const caption = `Right answers are blue, and mistakes are orange, on a scale of their own. ${worstMistake(fit)}`;
    return [{ name: 'confusion', title: 'Confusion matrix', caption, spec: confusionChart(fit) }];
  }
  return fit.map((sample, m) => {
    const { length } = sample.actual;
    const rows = `${length < testRows ? `${grouped(length)} of the ` : ''}${counted(testRows, 'test row')}`;
    const figure = sample.input ? curveFigure(sample, sample.input) : scatterFigure(sample);
    const title = fit.length > 1 ? `${figure.title}: ${sample.target}` : figure.title;
    return { ...figure, title, name: m === 0 ? 'fit' : `fit-${m + 1}`, caption: `The dots are ${rows}.` };
  });
}

function worstMistake({ classes, counts }: ConfusionMatrix): string {
  const [worst] = counts
    .flatMap((row, actual) => row.map((count, predicted) => ({ actual, predicted, count })))
    .filter(({ actual, predicted, count }) => actual !== predicted && count > 0)
    .sort((a, b) => b.count - a.count);
  if (!worst) return '';
  const { actual, predicted, count } = worst;
  const names = shortNames(classes);
  return `The commonest is to take ${quoted(names[actual])} for ${quoted(names[predicted])}, in ${counted(count, 'row')}.`;
}

function pointsOf(xs: readonly number[], ys: readonly number[]): Point[] {
  return xs.map((x, i) => ({ x, y: ys[i] })).filter(({ x }) => Number.isFinite(x));
}

function curveFigure(
  { target, actual, predicted }: TestSample,
  input: NonNullable<TestSample['input']>,
): Omit<Figure, 'name'> {
  const points = pointsOf(input.values, predicted).sort((a, b) => a.x - b.x);
  return {
    title: 'The fitted curve',
    spec: lineChart({
      x: { title: input.name, isColumn: true },
      y: { title: target, isColumn: true },
      scatter: pointsOf(input.values, actual),
      series: [{ name: 'Saved model', points }],
      legend: true,
    }),
  };
}

function scatterFigure({ target, actual, predicted }: TestSample): Omit<Figure, 'name'> {
  const ends = rangeOf(actual);
  return {
    title: 'Predicted against actual',
    spec: lineChart({
      x: { title: `Actual ${target}`, isColumn: true },
      y: { title: `Predicted ${target}`, isColumn: true },
      scatter: pointsOf(actual, predicted),
      scatterColour: COLOURS[0],
      series: [{ name: 'Predicted = actual', points: pointsOf(ends, ends), ...REFERENCE_LINE }],
      legend: true,
    }),
  };
}
