import type { Scores } from '../model/scores.js';
import { byteSize, counted, duration, grouped, rounded } from '../text.js';
import type { Result } from '../training/result.js';

type Line = [label: string, text: string];

/** A run in a dozen lines. */
export function summary(result: Result, out?: string): string {
  const { settings, data, graph, traffic, seconds, roundMicros } = result;
  const gamma = settings.gamma === undefined ? '' : `, γ = ${rounded(settings.gamma)}`;
  const setting: Line[] = [
    [
      'Data',
      `${counted(data.rows, 'row')} (${settings.partition}), ${counted(data.inputs, 'input')}, ${counted(data.testRows, 'test row')}`,
    ],
    [
      'Network',
      `${counted(graph.nodes, 'node')} (${settings.topology}), ${counted(graph.edges, 'link')}, ` +
        `d_max ${rounded(graph.maxDegree, 6)}, λ₂ ${graph.connectivityEstimated ? '≈ ' : ''}${rounded(graph.connectivity)}`,
    ],
    ['Model', `${counted(settings.hidden, `${settings.activation} unit`)}, C = ${rounded(settings.c, 6)}`],
    [
      'Solver',
      `${settings.solver}${gamma}, on ${counted(result.workers, 'worker')} with ${result.kernels} kernels${result.instructionSet ? ` (${result.instructionSet})` : ''}`,
    ],
  ];

  const outcome = scoreLines(result);
  if (result.distance !== undefined)
    outcome.push(['Distance', `${rounded(result.distance)} from the centralised weights`]);
  outcome.push(
    ['Disagreement', `${rounded(result.disagreement)} among the nodes`],
    ['Traffic', `${counted(traffic.messages, 'message')}, ${byteSize(traffic.bytes)}`],
  );
  if (result.rounds > 0) {
    const { p50, p95, p99, max } = roundMicros;
    const [median, high, higher, longest] = [p50, p95, p99, max].map((micros) => duration(micros / 1e6));
    outcome.push(['Round', `${median} median, ${high} p95, ${higher} p99, ${longest} max`]);
  }
  outcome.push([
    'Time',
    `${duration(seconds.total)}: load ${duration(seconds.load)}, set-up ${duration(seconds.setup)}, ` +
      `rounds ${duration(seconds.rounds)}, observing ${duration(seconds.observe)}`,
  ]);
  if (out) outcome.push(['Saved', out]);
  return `${table(setting)}\n${result.message}\n\n${table(outcome)}`;
}

function scoreLines({ test, reference }: Result): Line[] {
  if (!test) return [];
  const measures: [keyof Scores, string, (value: number) => string][] = [
    ['accuracy', 'Accuracy', (value) => value.toFixed(4)],
    [
      'rmse',
      'RMSE',
      (value) => (value >= 1000 && value < 1e9 ? grouped(Math.round(value)) : rounded(value, 4)),
    ],
  ];
  return measures.flatMap(([key, label, format]): Line[] => {
    const beside = (name: string, scores?: Scores): string[] =>
      scores?.[key] === undefined ? [] : [`${name} ${format(scores[key])}`];
    const others = [
      ...beside('centralised', reference),
      ...beside('worst node', test.worst),
      ...beside('mean', test.mean),
    ];
    if (test[key] === undefined) return [];
    return [[label, format(test[key]) + (others.length > 0 ? ` (${others.join(', ')})` : '')]];
  });
}

export function table(lines: readonly Line[]): string {
  return lines.map(([label, text]) => `${label.padEnd(14)}${text}\n`).join('');
}
