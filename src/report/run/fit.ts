import { sequence, thinned } from '../../arrays.js';
import type { Layers } from '../../model/architecture.js';
import { chosenClass, type Scores, type TestAnswers } from '../../model/scores.js';
import type { ConfusionMatrix, Fit, Point, TestSample } from '../../results/report-data.js';
import { counted, grouped } from '../../text.js';
import { rangeOf } from '../charts/axes.js';
import { confusionChart } from '../charts/confusion.js';
import { lineChart, REFERENCE_LINE } from '../charts/lines.js';
import { COLOURS } from '../charts/style.js';
import type { Figure, PageBlock } from '../page.js';
import { fourPlaces } from '../run-summary.js';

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
  const names = [...kept.map((label) => classes[label]), ...(hasOthers ? ['(all others)'] : [])];
  const counts = names.map(() => names.map(() => 0));
  forEachAnswer(
    (actual, predicted) => counts[places.get(actual) ?? kept.length][places.get(predicted) ?? kept.length]++,
  );
  return { classes: names, counts };
}

export function fitFigures(fit: Fit, testRows: number): Figure[] {
  if ('counts' in fit) {
    const caption = `The saved model on ${counted(testRows, 'test row')}.`;
    return [
      {
        name: 'confusion',
        title: 'Confusion matrix',
        caption,
        spec: confusionChart(fit.classes, fit.counts),
      },
    ];
  }
  return fit.map((sample, m) => {
    const { length } = sample.actual;
    const rows = `${length < testRows ? `${grouped(length)} of the ` : ''}${counted(testRows, 'test row')}`;
    const figure = sample.input ? curveFigure(sample, sample.input) : scatterFigure(sample);
    return { ...figure, name: m === 0 ? 'fit' : `fit-${m + 1}`, caption: `The dots are ${rows}.` };
  });
}

/** Precision and recall by class, for as many as the confusion matrix shows. */
export function classBlocks({ perClass }: Scores = {}): PageBlock[] {
  if (!perClass) return [];
  const all = Object.entries(perClass);
  const shown =
    all.length > MOST_CLASSES ? all.sort(([, a], [, b]) => b.rows - a.rows).slice(0, MOST_CLASSES) : all;
  const rows = shown.map(([label, own]) => [
    label,
    fourPlaces(own.precision),
    fourPlaces(own.recall),
    grouped(own.rows),
  ]);
  const left = all.length - shown.length;
  return [
    { header: ['Class', 'Precision', 'Recall', 'Test rows'], rows },
    ...(left > 0 ? [`result.json has ${counted(left, 'rarer class', 'rarer classes')} too.`] : []),
  ];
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
      x: { title: input.name },
      y: { title: target },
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
      x: { title: `Actual ${target}` },
      y: { title: `Predicted ${target}` },
      scatter: pointsOf(actual, predicted),
      scatterColour: COLOURS[0],
      series: [{ name: 'Predicted = actual', points: pointsOf(ends, ends), ...REFERENCE_LINE }],
      legend: true,
    }),
  };
}
