import { setImmediate } from 'node:timers/promises';
import type { Dataset } from '../../data/table.js';
import { laplacianExtremes } from '../../graph/spectrum.js';
import { EXPERIMENTS } from '../../inputs/experiments/experiments.js';
import { Kernels } from '../../kernels/kernels.js';
import { findBackend } from '../../kernels/load.js';
import { resolveSettings } from '../../plan/row-settings.js';
import { lineChart, REFERENCE_LINE } from '../../report/charts/lines.js';
import { networkChart, networkLayoutOf } from '../../report/charts/network.js';
import type { Figure } from '../../report/page.js';
import type { Point } from '../../results/report-data.js';
import { deviationOf, meanOf, spreadOf } from '../../statistics.js';
import { grouped, rounded } from '../../text.js';
import { centralisedScores } from './centralised.js';
import { areTypical, scoresAlike } from './checks.js';
import type { Finding, PaperFigure, ReproduceOptions } from './finding.js';
import { followNodes, type TestOutputs } from './follow-nodes.js';

const { mnist } = EXPERIMENTS;
const HIDDEN_LAYERS = 50;
const ROUNDS_BETWEEN_POINTS = 25;
const PAPER = [
  { letter: 'a', nodes: 25, connectivity: '0.9234', maxDegree: '11', accuracy: '0.8989' },
  { letter: 'b', nodes: 100, connectivity: '0.3023', maxDegree: '22', accuracy: '0.9200' },
];

export const figure6: PaperFigure = {
  source: 'DC-ELM, figure 6',
  heading: 'DC-ELM, figure 6: the two networks',
  method: "Random geometric graphs, drawn to have the paper's mean degrees. The rest depends on the draw.",
  async make({ seed }) {
    const made = PAPER.map(({ letter, nodes, ...paper }) => {
      const { graph, maxDegree } = resolveSettings({ nodes, seed }, mnist).network;
      const finding = (what: string, stated: string, value: number): Finding => ({
        subject: `${nodes} nodes: ${what}`,
        paper: stated,
        measured: rounded(value, 4),
      });
      return {
        findings: [
          finding(
            'mean degree',
            String(mnist.networks[nodes as 25 | 100].degree),
            graph.neighbours.length / nodes,
          ),
          finding('largest degree', paper.maxDegree, maxDegree),
          finding('algebraic connectivity', paper.connectivity, laplacianExtremes(graph).second),
        ],
        figure: {
          name: `dcelm-6${letter}`,
          title: `(${letter}) ${nodes} nodes`,
          spec: networkChart(networkLayoutOf(graph).layout),
        },
      };
    });
    return { findings: made.flatMap(({ findings }) => findings), blocks: made.map(({ figure }) => figure) };
  },
};

export const figure7: PaperFigure = {
  source: 'DC-ELM, figure 7',
  heading: 'DC-ELM, figure 7: MNIST, 3 against 6',
  method:
    "On the networks above, with L = 25 and C = 2⁻². The paper's two centralised accuracies are of the same rows, so they differ only by the draw of the hidden layer. Here both networks have the same one.",
  async make(context) {
    const made = [];
    for (const paper of PAPER) made.push(await mnistCase(paper, context));
    return {
      findings: [
        ...made.flatMap(({ findings }) => findings),
        await overHiddenLayers(made[0].dataset, context),
      ],
      blocks: made.map(({ figure }) => figure),
    };
  },
};

function errorRate({ targets }: TestOutputs['test'], outputs: Float64Array): number {
  return (
    outputs.reduce((wrong, output, row) => wrong + Number(Number(output > 0) !== targets.values[row]), 0) /
    outputs.length
  );
}

async function mnistCase(
  { letter, nodes, accuracy }: (typeof PAPER)[number],
  context: ReproduceOptions,
): Promise<{ findings: Finding[]; figure: Figure; dataset: Dataset }> {
  const last = mnist.dcelmRounds;
  const rounds = Array.from(
    { length: 1 + last / ROUNDS_BETWEEN_POINTS },
    (_, look) => look * ROUNDS_BETWEEN_POINTS,
  );
  const points: Point[] = [];
  let central = 0;
  const { settings, dataset } = await followNodes('mnist', { nodes }, rounds, context, (seen) => {
    const errors = seen.nodes.map((outputs) => errorRate(seen.test, outputs));
    const { min, max } = spreadOf(errors);
    points.push({ x: seen.round, y: meanOf(errors), low: min, high: max });
    central = errorRate(seen.test, seen.centralised);
  });
  const [start, end] = [points[0], points[points.length - 1]].map(({ y = 0 }) => (1 - y).toFixed(4));
  return {
    dataset,
    findings: [
      {
        subject: `${nodes} nodes: centralised accuracy`,
        paper: accuracy,
        measured: (1 - central).toFixed(4),
      },
      {
        subject: `${nodes} nodes: their mean accuracy`,
        paper: 'Comes to that of the centralised ELM',
        measured: `${start} at the start, ${end} after ${grouped(last)} rounds; centralised, ${(1 - central).toFixed(4)}`,
        ...scoresAlike(points[points.length - 1].y as number, central),
      },
    ],
    figure: {
      name: `dcelm-7${letter}`,
      title: `(${letter}) ${nodes} nodes, γ = ${rounded(settings.gamma ?? 0)}`,
      caption: 'The band spans the nodes, from the best to the worst.',
      spec: lineChart({
        x: { title: 'Round', whole: true },
        y: { title: 'Test error rate' },
        series: [
          { name: 'DC-ELM, mean', points },
          { name: 'Centralised', points: [0, last].map((x) => ({ x, y: central })), ...REFERENCE_LINE },
        ],
      }),
    },
  };
}

async function overHiddenLayers(
  dataset: Dataset,
  { seed: firstSeed, signal }: ReproduceOptions,
): Promise<Finding> {
  const kernels = new Kernels(findBackend());
  const { hidden, c } = mnist.settings;
  const accuracies: number[] = [];
  for (let seed = firstSeed; seed < firstSeed + HIDDEN_LAYERS; seed++) {
    await setImmediate(undefined, { signal });
    accuracies.push(centralisedScores(kernels, mnist, dataset, { hidden, seed }, [c])[0].accuracy ?? 0);
  }
  const { min, max } = spreadOf(accuracies);
  return {
    subject: `Centralised, over ${HIDDEN_LAYERS} hidden layers`,
    paper: PAPER.map(({ accuracy }) => accuracy).join(' and '),
    measured: `${meanOf(accuracies).toFixed(3)} ± ${deviationOf(accuracies).toFixed(3)}, from ${min.toFixed(3)} to ${max.toFixed(3)}`,
    ...areTypical(
      PAPER.map(({ accuracy }) => Number(accuracy)),
      meanOf(accuracies),
      deviationOf(accuracies),
    ),
  };
}
