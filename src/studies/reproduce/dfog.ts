import type { Run } from '../../api/run.js';
import { runExperiment } from '../../api/train.js';
import { lineChart, REFERENCE_LINE, type Series } from '../../report/charts/lines.js';
import type { Spec } from '../../report/charts/style.js';
import { grouped, rounded } from '../../text.js';
import { falls, isSublinear, scoresAlike, weightsAlike } from './checks.js';
import type { Finding, PaperFigure } from './finding.js';

const STEPS = [1, 2, 5, 10, 20, 50];
const DEFAULT_STEPS = 10;
/** A mean of fewer rows than this is mostly noise. */
const LEAST_ROWS = 100;
const RUNNING = 'The mean logistic loss of the rows so far, each predicted before it was learnt.';

function lossChart(runs: readonly Run[], nameOf: (run: Run) => string): Spec | undefined {
  const line = ({ history }: Run, key: 'loss' | 'referenceLoss'): Series['points'] =>
    history.flatMap((seen) => ((seen.rows ?? 0) < LEAST_ROWS ? [] : { x: seen.rows ?? 0, y: seen[key] }));
  return lineChart({
    x: { title: 'Rows learnt, one gradient each', log: true },
    y: { title: 'Running loss' },
    series: [
      ...runs.map((run) => ({ name: nameOf(run), points: line(run, 'loss') })),
      { name: 'SGD', points: line(runs[0], 'referenceLoss'), ...REFERENCE_LINE },
    ],
  });
}

function regretFinding({ history }: Run): Finding {
  const checks = history.map(({ rows = 0, regret = Number.NaN }) => ({ rows, perRow: regret / rows }));
  const late = checks[checks.length - 1];
  const early = checks.find(({ rows }) => rows >= late.rows / 10) ?? late;
  return {
    subject: 'Regret per row',
    paper: 'Regret is sublinear (theorem 1)',
    measured: [early, late]
      .map(({ rows, perRow }) => `${rounded(perRow, 2)} after ${grouped(rows)} rows`)
      .join(', and '),
    ...isSublinear(early.perRow, late.perRow),
  };
}

/** The paper's loss curve for one data set, its row of table 2, and figure 5. */
export function dfogOn(name: 'a9a' | 'bank', figure: number): PaperFigure {
  return {
    source: `DFOG on ${name}`,
    heading: `DFOG, figures ${figure} and 5, and table 2: ${name}`,
    method:
      "Six agents on a random geometric graph, with Coppice's μ = 0.5, λ = 1e-4 and B = 10. The paper's own settings and errors are in its tables 1 and 2, whose numbers are not quoted here.",
    async make(context) {
      const runs: Run[] = [];
      for (const steps of STEPS) {
        runs.push(await runExperiment(name, { ...context, steps, regret: steps === DEFAULT_STEPS }));
        context.signal?.throwIfAborted();
      }
      const main = runs[STEPS.indexOf(DEFAULT_STEPS)];
      const errorsOf = ({ result }: Run): string[] =>
        [result.test, result.reference].map((scores) => (scores?.error ?? 0).toFixed(4));
      const distanceOf = ({ result }: Run): string => rounded(result.distance ?? 0, 2);
      const [own, central] = errorsOf(main);
      const distances = runs.map(({ result }) => result.distance ?? Number.NaN);
      const weightsFinding = (run: Run): Finding => ({
        subject: `Distance from SGD's weights, at B = ${run.result.settings.steps}`,
        paper: "DFOG converges to SGD's solution",
        measured: distanceOf(run),
        ...weightsAlike(distances[runs.indexOf(run)]),
      });
      return {
        findings: [
          {
            subject: `Test error, at B = ${DEFAULT_STEPS}`,
            paper: "DFOG converges to SGD's solution",
            measured: `${own}, and ${central} for SGD`,
            ...scoresAlike(main.result.test?.error ?? Number.NaN, main.result.reference?.error ?? Number.NaN),
          },
          weightsFinding(main),
          {
            subject: `That distance, from B = ${STEPS[0]} to ${STEPS.at(-1)}`,
            paper: 'The larger B, the nearer to SGD',
            measured: runs.map(distanceOf).join(', '),
            ...falls(distances),
          },
          weightsFinding(runs[runs.length - 1]),
          regretFinding(main),
        ],
        blocks: [
          {
            name: `dfog-${figure}-${name}`,
            title: `Figure ${figure}: DFOG against SGD`,
            caption: RUNNING,
            spec: lossChart([main], () => 'DFOG'),
          },
          {
            name: `dfog-5-${name}`,
            title: 'Figure 5: the effect of B',
            caption: RUNNING,
            spec: lossChart(runs, ({ result }) => `B = ${result.settings.steps}`),
          },
          {
            header: ['Table 2, by B', ...STEPS.map(String), 'SGD'],
            rows: [
              ['Test error', ...runs.map((run) => errorsOf(run)[0]), central],
              ['‖w − w′‖ / ‖w′‖, for SGD’s w′', ...runs.map(distanceOf), '0'],
            ],
          },
        ],
      };
    },
  };
}
