// What a comparison plots: a measure of how far a run still has to go, against what it has spent.

import type { Axis } from '../../report/charts/axes.js';
import { byteSize, counted, duration, longDuration } from '../../text.js';

/** A check, with what the run had spent by then. `seconds` includes the set-up. */
export interface Step {
  readonly round: number;
  readonly bytes: number;
  readonly seconds: number;
  readonly simulated?: number;
  readonly distance?: number;
  readonly gradientEvaluations?: number;
  readonly disagreement: number;
  readonly cost?: number;
  readonly costGap?: number;
  readonly gradientNorm?: number;
  readonly testError?: number;
  readonly runningLoss?: number;
}

export interface Resource {
  readonly key: keyof Step;
  /** It completes "By …". */
  readonly name: string;
  readonly axis: Axis;
  readonly caption: string;
  format(amount: number): string;
  /** A winner is named only by what one seed always repeats. */
  readonly isRepeatable: boolean;
}

/** Each gives a figure, a winner and a column of compare-runs.csv. */
export const RESOURCES: readonly Resource[] = [
  {
    key: 'round',
    name: 'rounds',
    axis: { title: 'Rounds' },
    caption: 'In a round, each node sends to its neighbours and takes a step.',
    format: (rounds) => counted(Math.round(rounds), 'round'),
    isRepeatable: true,
  },
  {
    key: 'bytes',
    name: 'bytes',
    axis: { title: 'Bytes sent', format: '~s' },
    caption: "The solver's own messages, over all the links.",
    format: byteSize,
    isRepeatable: true,
  },
  {
    key: 'simulated',
    name: 'simulated time',
    axis: { title: 'Simulated time (s)' },
    caption: "The solver's rounds on the simulated network. Summaries and stopping tests are not counted.",
    format: longDuration,
    isRepeatable: true,
  },
  {
    key: 'gradientEvaluations',
    name: 'gradients',
    axis: { title: 'Gradient evaluations', format: '~s' },
    caption:
      "Gradients of one row's loss, over all the nodes. A solver that counts none is left out, and tree's Hessians are not counted.",
    format: (rows) => counted(Math.round(rows), 'gradient'),
    isRepeatable: true,
  },
  {
    key: 'seconds',
    name: 'time',
    axis: { title: 'Set-up and rounds (s)' },
    caption:
      'Reading and observing are not counted. Runs may share the machine, and in a grid their threads, so this is a rough guide.',
    format: duration,
    isRepeatable: false,
  },
];

export function resourceName(wanted: Resource['key']): string {
  return RESOURCES.find(({ key }) => key === wanted)?.name ?? wanted;
}

export interface Measure {
  readonly key: keyof Step;
  readonly title: string;
  readonly meaning: string;
  /** Whether it falls to 0 at the answer, and so wants a log axis. */
  readonly vanishes: boolean;
}

/** By the names that `--measure` takes. */
export const MEASURES = {
  distance: {
    key: 'distance',
    title: 'Distance',
    meaning: 'how far the worst node is from the centralised weights, relative to their length',
    vanishes: true,
  },
  'cost-gap': {
    key: 'costGap',
    title: 'Cost gap',
    meaning: "the cost of the network's weights over the least cost, less 1",
    vanishes: true,
  },
  'gradient-norm': {
    key: 'gradientNorm',
    title: 'Gradient norm',
    meaning: "the length of the cost's gradient at the network's weights",
    vanishes: true,
  },
  'test-error': {
    key: 'testError',
    title: 'Test error',
    meaning: 'the share of test rows that the model gets wrong, or its RMSE on them',
    vanishes: false,
  },
  'running-loss': {
    key: 'runningLoss',
    title: 'Running loss',
    meaning: 'the mean loss of the rows so far, each predicted before it was learnt',
    vanishes: false,
  },
} as const satisfies Record<string, Measure>;

export type MeasureName = keyof typeof MEASURES;

/** What the runs are judged by. Without a goal, the lowest measure for the same spending wins. */
export interface Criterion {
  readonly measure: MeasureName;
  readonly goal?: number;
}
