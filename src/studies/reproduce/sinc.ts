import { setImmediate } from 'node:timers/promises';
import { sequence, thinned } from '../../arrays.js';
import type { Examples } from '../../data/table.js';
import { EXPERIMENTS } from '../../inputs/experiments/experiments.js';
import { Kernels } from '../../kernels/kernels.js';
import { findBackend } from '../../kernels/load.js';
import { lineChart, REFERENCE_LINE } from '../../report/charts/lines.js';
import type { Figure } from '../../report/page.js';
import type { Point } from '../../results/report-data.js';
import { deviationOf, meanOf } from '../../statistics.js';
import { grouped, rounded } from '../../text.js';
import { centralisedScores } from './centralised.js';
import { areAlike, closes, diverges, falls, fits } from './checks.js';
import type { Finding, PaperFigure, ReproduceOptions } from './finding.js';
import { followNodes, type TestOutputs } from './follow-nodes.js';

const TRIALS = 50;
const UNITS = [5, 10, 20, 30, 50, 75, 100, 150, 200];
const POWERS_OF_C = [2, 4, 6, 8, 10, 12, 14];
const ROUNDS = 100;
/** The paper stops at ROUNDS. The gap is given after this many too, to show where it is going. */
const LATER_ROUNDS = 100_000;

function powerOfTwo(power: number): string {
  return `2${String(power).replace(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(digit)])}`;
}

export const figure3: PaperFigure = {
  source: 'DC-ELM, figure 3',
  heading: 'DC-ELM, figure 3: centralised ELM on SinC',
  method: `Test MSE over ${TRIALS} trials, each with its own rows and hidden layer. The values of C are the paper's. Its text gives no errors, nor the values of L that it tried.`,
  async make({ seed: firstSeed, signal }) {
    const kernels = new Kernels(findBackend());
    const cs = POWERS_OF_C.map((power) => 2 ** power);
    const trials: number[][][] = [];
    const variances: number[] = [];
    for (let seed = firstSeed; seed < firstSeed + TRIALS; seed++) {
      await setImmediate(undefined, { signal });
      const dataset = await EXPERIMENTS.sinc.load({ seed });
      const scores = UNITS.map((hidden) =>
        centralisedScores(kernels, EXPERIMENTS.sinc, dataset, { hidden, seed }, cs),
      );
      variances.push(deviationOf([...(dataset.test as Examples).targets.values]) ** 2);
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
    const mse = (hidden: number, power: number): number => meanOf(errors(hidden, power));
    const variance = meanOf(variances);
    return {
      findings: [
        {
          subject: 'MSE at L = 100, C = 2²',
          paper: 'Poor',
          measured: at(100, 2),
          ...fits('poor', mse(100, 2), variance),
        },
        {
          subject: 'MSE at L = 100, C = 2⁸',
          paper: 'Good',
          measured: at(100, 8),
          ...fits('good', mse(100, 8), variance),
        },
        {
          subject: 'MSE at L = 50 and 200, C = 2¹⁴',
          paper: 'Not sensitive to L, once it is large enough',
          measured: `${at(50, 14)} and ${at(200, 14)}`,
          ...areAlike(mse(50, 14), mse(200, 14)),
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
  { letter: 'a', power: 2, divisor: 1.9, claim: 'diverges' },
  { letter: 'b', power: 2, divisor: 2.1, claim: 'falls' },
  { letter: 'c', power: 8, divisor: 2.1, claim: 'converges' },
] as const;

export const figure4: PaperFigure = {
  source: 'DC-ELM, figure 4',
  heading: 'DC-ELM, figure 4: four nodes on SinC',
  method: `A ring of four with L = 100, for ${ROUNDS} rounds. The risk is the mean of ½|y − ŷ| over the test rows and, for DC-ELM, over the nodes (equations 31 and 32). The gap is the same mean between the centralised outputs and those of the furthest node.`,
  async make(context) {
    const made = [];
    for (const own of CASES) made.push(await sincCase(own, context));
    return {
      findings: made.flatMap(({ findings }) => findings),
      blocks: made.flatMap(({ figures }) => figures),
    };
  },
};

function riskOf(targets: ArrayLike<number>, outputs: Float64Array): number {
  return (
    outputs.reduce((sum, output, row) => sum + Math.abs(output - targets[row]), 0) / (2 * outputs.length)
  );
}

function gapFinding(letter: string, gaps: ReadonlyMap<number, number>): Finding {
  const [start, end, later] = [0, ROUNDS, LATER_ROUNDS].map((round) => gaps.get(round) as number);
  return {
    subject: `(${letter}) after ${ROUNDS} rounds`,
    paper: 'All nodes converge to the centralised ELM',
    measured: `The gap goes from ${rounded(start, 2)} to ${rounded(end, 2)}, and is ${rounded(later, 2)} after ${grouped(LATER_ROUNDS)} rounds`,
    ...closes(start, end),
  };
}

async function sincCase(
  { letter, power, divisor, claim }: (typeof CASES)[number],
  context: ReproduceOptions,
): Promise<{ findings: Finding[]; figures: Figure[] }> {
  const risks: Point[] = [];
  const gaps = new Map<number, number>();
  let last!: TestOutputs;
  const options = { c: 2 ** power, gamma: 1 / divisor };
  const rounds = [...sequence(ROUNDS + 1), ...(claim === 'converges' ? [LATER_ROUNDS] : [])];
  const { dataset } = await followNodes('sinc', options, rounds, context, (seen) => {
    const { round, test, centralised, nodes } = seen;
    gaps.set(round, Math.max(...nodes.map((outputs) => riskOf(centralised, outputs))));
    if (round > ROUNDS) return;
    risks.push({ x: round, y: meanOf(nodes.map((outputs) => riskOf(test.targets.values, outputs))) });
    // Later rounds write over the nodes' outputs.
    if (round === ROUNDS) last = { ...seen, nodes: nodes.map((outputs) => outputs.slice()) };
  });
  const central = riskOf(last.test.targets.values, last.centralised);
  const sampled = (xs: ArrayLike<number>, ys: ArrayLike<number>, most: number): Point[] =>
    thinned(
      Array.from(xs, (x, row) => ({ x, y: ys[row] })).sort((a, b) => a.x - b.x),
      most,
    );
  const curve = (outputs: Float64Array): Point[] => sampled(last.test.inputs.values, outputs, 250);
  const subject = `(${letter}) C = ${powerOfTwo(power)}, γ = 1/${divisor}`;
  const values = risks.map(({ y = 0 }) => y);
  const [start, end] = [values[0], values[ROUNDS]];
  const risk: Finding = {
    subject,
    measured: `The risk goes from ${rounded(start, 4)} to ${rounded(end, 4)}; centralised, ${rounded(central, 4)}`,
    ...(claim === 'diverges'
      ? { paper: 'Diverges', ...diverges(values) }
      : { paper: 'The risk falls', ...falls([start, end]) }),
  };
  return {
    findings: [risk, ...(claim === 'converges' ? [gapFinding(letter, gaps)] : [])],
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
