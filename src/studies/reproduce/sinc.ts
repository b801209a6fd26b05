import { setImmediate } from 'node:timers/promises';
import { sequence, thinned } from '../../arrays.js';
import { EXPERIMENTS } from '../../inputs/experiments/experiments.js';
import { Kernels } from '../../kernels/kernels.js';
import { findBackend } from '../../kernels/load.js';
import { lineChart, REFERENCE_LINE } from '../../report/charts/lines.js';
import type { Figure } from '../../report/page.js';
import type { Point } from '../../results/report-data.js';
import { deviationOf, meanOf } from '../../statistics.js';
import { rounded } from '../../text.js';
import { centralisedScores } from './centralised.js';
import type { Finding, PaperFigure, ReproduceOptions } from './finding.js';
import { followNodes, type TestOutputs } from './follow-nodes.js';

const TRIALS = 50;
const UNITS = [5, 10, 20, 30, 50, 75, 100, 150, 200];
const POWERS_OF_C = [2, 4, 6, 8, 10, 12, 14];
const ROUNDS = 100;

function powerOfTwo(power: number): string {
  return `2${String(power).replace(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(digit)])}`;
}

export const figure3: PaperFigure = {
  heading: 'DC-ELM, figure 3: centralised ELM on SinC',
  method: `Test MSE over ${TRIALS} trials, each with its own rows and hidden layer. The values of C are the paper's. Its text gives no errors, nor the values of L that it tried.`,
  async make({ seed: firstSeed, signal }) {
    const kernels = new Kernels(findBackend());
    const cs = POWERS_OF_C.map((power) => 2 ** power);
    const trials: number[][][] = [];
    for (let seed = firstSeed; seed < firstSeed + TRIALS; seed++) {
      await setImmediate(undefined, { signal });
      const dataset = await EXPERIMENTS.sinc.load({ seed });
      const scores = UNITS.map((hidden) =>
        centralisedScores(kernels, EXPERIMENTS.sinc, dataset, { hidden, seed }, cs),
      );
      trials.push(scores.map((byC) => byC.map(({ rmse = 0 }) => rmse ** 2)));
    }
    const errors = (hidden: number, power: number): number[] =>
      trials.map((trial) => trial[UNITS.indexOf(hidden)][POWERS_OF_C.indexOf(power)]);
    const figure = (letter: string, title: string, summarise: (values: number[]) => number): Figure => ({
      name: `dcelm-3${letter}`,
      title: `(${letter}) ${title}`,
      spec: lineChart({
        x: { title: 'Hidden units, L', fromZero: true, whole: true },
        y: { title, log: true },
        series: POWERS_OF_C.map((power) => ({
          name: `C = ${powerOfTwo(power)}`,
          points: UNITS.map((x) => ({ x, y: summarise(errors(x, power)) })),
          dots: 'all',
        })),
      }),
    });
    const at = (hidden: number, power: number): string =>
      `${rounded(meanOf(errors(hidden, power)), 2)} ± ${rounded(deviationOf(errors(hidden, power)), 2)}`;
    return {
      findings: [
        { subject: 'MSE at L = 100, C = 2²', paper: 'Poor', measured: at(100, 2) },
        { subject: 'MSE at L = 100, C = 2⁸', paper: 'Good', measured: at(100, 8) },
        {
          subject: 'MSE at L = 50 and 200, C = 2¹⁴',
          paper: 'Not sensitive to L, once it is large enough',
          measured: `${at(50, 14)} and ${at(200, 14)}`,
        },
      ],
      blocks: [
        figure('a', 'Mean test MSE', meanOf),
        figure('b', 'Standard deviation of the MSE', deviationOf),
      ],
    };
  },
};

const CASES = [
  { letter: 'a', power: 2, divisor: 1.9, paper: 'Diverges' },
  { letter: 'b', power: 2, divisor: 2.1, paper: 'The risk falls' },
  { letter: 'c', power: 8, divisor: 2.1, paper: 'All nodes converge to the centralised ELM' },
];

export const figure4: PaperFigure = {
  heading: 'DC-ELM, figure 4: four nodes on SinC',
  method: `A ring of four with L = 100, for ${ROUNDS} rounds. The risk is the mean of ½|y − ŷ| over the test rows and, for DC-ELM, over the nodes (equations 31 and 32).`,
  async make(context) {
    const made = [];
    for (const own of CASES) made.push(await sincCase(own, context));
    return { findings: made.map(({ finding }) => finding), blocks: made.flatMap(({ figures }) => figures) };
  },
};

function riskOf({ targets }: TestOutputs['test'], outputs: Float64Array): number {
  return (
    outputs.reduce((sum, output, row) => sum + Math.abs(output - targets.values[row]), 0) /
    (2 * outputs.length)
  );
}

async function sincCase(
  { letter, power, divisor, paper }: (typeof CASES)[number],
  context: ReproduceOptions,
): Promise<{ finding: Finding; figures: Figure[] }> {
  const risks: Point[] = [];
  let last!: TestOutputs;
  const options = { c: 2 ** power, gamma: 1 / divisor };
  const { dataset } = await followNodes('sinc', options, [...sequence(ROUNDS + 1)], context, (seen) => {
    risks.push({ x: seen.round, y: meanOf(seen.nodes.map((outputs) => riskOf(seen.test, outputs))) });
    last = seen;
  });
  const central = riskOf(last.test, last.centralised);
  const sampled = (xs: ArrayLike<number>, ys: ArrayLike<number>, most: number): Point[] =>
    thinned(
      Array.from(xs, (x, row) => ({ x, y: ys[row] })).sort((a, b) => a.x - b.x),
      most,
    );
  const curve = (outputs: Float64Array): Point[] => sampled(last.test.inputs.values, outputs, 250);
  const subject = `(${letter}) C = ${powerOfTwo(power)}, γ = 1/${divisor}`;
  const [start, end] = [risks[0].y ?? 0, risks[ROUNDS].y ?? 0];
  return {
    finding: {
      subject,
      paper,
      measured: `The risk goes from ${rounded(start, 4)} to ${rounded(end, 4)}; centralised, ${rounded(central, 4)}`,
    },
    figures: [
      {
        name: `dcelm-4${letter}-outputs`,
        title: `${subject}: outputs`,
        caption: `After ${ROUNDS} rounds. The dots are a tenth of the training rows.`,
        spec: lineChart({
          x: { title: 'x' },
          y: { title: 'y' },
          scatter: sampled(dataset.train.inputs.values, dataset.train.targets.values, 500),
          series: [
            ...last.nodes.map((outputs, node) => ({ name: `Node ${node}`, points: curve(outputs) })),
            { name: 'Centralised', points: curve(last.centralised), ...REFERENCE_LINE },
          ],
        }),
      },
      {
        name: `dcelm-4${letter}-risk`,
        title: `${subject}: risk`,
        spec: lineChart({
          x: { title: 'Round', whole: true },
          y: { title: 'Empirical risk', log: end > 10 * start },
          series: [
            { name: 'DC-ELM', points: risks },
            { name: 'Centralised', points: [0, ROUNDS].map((x) => ({ x, y: central })), ...REFERENCE_LINE },
          ],
        }),
      },
    ],
  };
}
