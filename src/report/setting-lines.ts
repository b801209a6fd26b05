// What a run was asked to do, in words, for the terminal and for the report.

import type { ReportedSettings, Result } from '../results/result.js';
import { columnSolver } from '../solvers/catalogue.js';
import { counted, grouped, rounded } from '../text.js';
import type { Line } from './run-summary.js';

export function settingLines({
  settings,
  data,
  graph,
  workers,
  kernels,
  instructionSet,
  masking,
  privacy,
}: Pick<
  Result,
  'settings' | 'data' | 'graph' | 'workers' | 'kernels' | 'instructionSet' | 'masking' | 'privacy'
>): Line[] {
  const { split, model, solver } = settings.hidden === undefined ? columnTexts(settings) : rowTexts(settings);
  const rowsAreApart = settings.of !== undefined && !settings.experiment && settings.hidden !== undefined;
  const [spread, whose] = rowsAreApart ? [`in all hosts' files`, ' on this host'] : [split, ''];
  const connectivity = `λ₂ ${graph.connectivityEstimated ? '≈ ' : ''}${rounded(graph.connectivity)}`;
  const network = `${counted(graph.nodes, 'node')} (${settings.topology}), ${counted(graph.edges, 'link')}`;
  const losses = settings.linkLoss ? [`${rounded(100 * settings.linkLoss)}% of messages lost`] : [];
  const backend = `${kernels} kernels${instructionSet ? ` (${instructionSet})` : ''}`;
  return [
    [
      'Data',
      `${counted(data.rows, 'row')} (${spread}), ${counted(data.inputs, 'input')}, ${counted(data.testRows, 'test row')}${whose}`,
    ],
    ['Network', `${network}, d_max ${rounded(graph.maxDegree, 6)}, ${connectivity}`],
    ...linkLines(settings),
    ['Model', model],
    [
      'Solver',
      `${[settings.solver, ...solver, ...losses].join(', ')}, on ${counted(workers, 'worker')} with ${backend}`,
    ],
    ...privacyLines({ masking, privacy }),
  ];
}

function privacyLines({ masking, privacy }: Pick<Result, 'masking' | 'privacy'>): Line[] {
  if (!masking) return [];
  const colluding = (count: number): string => counted(count, `colluding ${masking.parties.slice(0, -1)}`);
  const keys = masking.pinned === undefined ? '' : `; keys ${masking.pinned ? 'pinned' : 'not pinned'}`;
  const masks: Line = ['Masks', `withstand ${colluding(masking.withstands)}${keys}`];
  if (!privacy) return [masks];
  const { epsilon, delta, colluders, releases } = privacy;
  const sums = counted(
    releases.reduce((sum, { count }) => sum + count, 0),
    'noisy sum',
  );
  return [
    masks,
    [
      'Privacy',
      `ε = ${rounded(epsilon)}, δ = ${rounded(delta)} in ${sums}, with up to ${colluding(colluders)}`,
    ],
  ];
}

function linkLines({
  latency,
  bandwidth,
  compute,
  stragglers,
  asynchronous,
  awake,
  compress,
}: ReportedSettings): Line[] {
  const facts = [
    latency && `latency ${latency}`,
    bandwidth && `bandwidth ${bandwidth}`,
    compute && `compute ${compute}`,
    stragglers && `stragglers ${stragglers}`,
    asynchronous && 'asynchronous',
    awake && `awake in ${rounded(100 * awake)}% of rounds`,
    compress && `compressed by ${compress}`,
  ].filter(Boolean);
  return facts.length > 0 ? [['Links', facts.join(', ')]] : [];
}

interface SettingTexts {
  readonly split: string;
  readonly model: string;
  readonly solver: readonly string[];
}

function rowTexts({
  partition,
  hidden = 0,
  activation,
  intercept,
  deskew,
  classWeight,
  c,
  gamma,
  param = {},
  step,
  batch,
  localSteps = 1,
  loss,
  online,
  chunk = 0,
  window,
}: ReportedSettings): SettingTexts {
  return {
    split: online
      ? `in chunks of ${grouped(chunk)}${window ? `, the newest ${grouped(window)} kept` : ''}`
      : (partition ?? 'a file for each node'),
    model: [
      hidden > 0
        ? counted(hidden, `${activation} unit`)
        : `linear, ${intercept ? 'with an' : 'no'} intercept`,
      ...(deskew ? ['images deskewed'] : []),
      ...(loss ? [`${loss} loss`] : []),
      ...(classWeight ? [`class weights ${classWeight}`] : []),
      typeof c === 'number' ? `C = ${rounded(c, 7)}` : 'C to be chosen',
    ].join(', '),
    solver: [
      ...(gamma === undefined ? [] : [`γ = ${rounded(gamma)}`]),
      ...(step === undefined ? [] : [`α = ${typeof step === 'number' ? rounded(step) : step}`]),
      ...Object.entries(param).map(([name, value]) => `${name} = ${rounded(value)}`),
      ...(batch ? [`batches of ${grouped(batch)}`] : []),
      ...(localSteps > 1 ? [`${grouped(localSteps)} local steps`] : []),
    ],
  };
}

function columnTexts({
  solver,
  loss,
  penalty,
  lambda = 0,
  mu,
  param = {},
  steps,
  chebyshev,
  batch = 1,
}: ReportedSettings): SettingTexts {
  return {
    split: solver === 'sgd' ? 'centralised' : 'columns split',
    model: `linear, ${loss} loss, ${penalty?.toUpperCase()} penalty, λ = ${rounded(lambda)}`,
    solver: [
      ...(mu === undefined ? [] : [`μ = ${rounded(mu)}`]),
      ...(columnSolver(solver).exchange === 'consensus'
        ? [`B = ${steps}${chebyshev ? ' (Chebyshev)' : ''}`]
        : []),
      ...Object.entries(param).map(([name, value]) => `${name} = ${rounded(value)}`),
      ...(batch > 1 ? [`batches of ${grouped(batch)}`] : []),
    ],
  };
}
