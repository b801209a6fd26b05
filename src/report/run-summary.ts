// How a run came out, in words, for the terminal and for the report.

import { errorOf, type Scores } from '../model/scores.js';
import type { MembershipEvent } from '../options/epochs.js';
import type { HostChange } from '../results/host-changes.js';
import { phaseShares } from '../results/profile.js';
import type { Coverage, Part, Result, SiteScores, StepSearch } from '../results/result.js';
import {
  byteSize,
  counted,
  duration,
  grouped,
  longDuration,
  namedHosts,
  namedNodes,
  nodeRanges,
  percent,
  quoted,
  rounded,
} from '../text.js';

export type Line = [label: string, text: string];

export function outcomeLines(result: Result): Line[] {
  const { traffic, distance } = result;
  const lines = [
    ...faultLines(result),
    ...scoreLines(result),
    ...breakdownLines(result),
    ...siteLines(result),
    ...onlineLines(result),
    ...(result.privacy && result.test
      ? [['Site only', 'these scores have no noise, and are not private'] as Line]
      : []),
  ];
  if (distance !== undefined) lines.push(['Distance', `${rounded(distance)} from the centralised weights`]);
  return [
    ...lines,
    ...costLines(result),
    ['Disagreement', `${rounded(result.disagreement)} among the nodes`],
    ['Traffic', `${counted(traffic.messages, 'message')}, ${byteSize(traffic.bytes)}`],
    ...simulatedLines(result),
    ...hostLines(result),
    ...timeLines(result),
    ...(result.search ? [['Step search', `${searchText(result.search)}; not counted above`] as Line] : []),
  ];
}

export function searchText({
  trials,
  rounds,
  bytes,
  gradientEvaluations,
  seconds,
}: Omit<StepSearch, 'tried'>): string {
  const spent = [
    counted(rounds, 'round'),
    byteSize(bytes),
    counted(gradientEvaluations, 'gradient'),
    duration(seconds),
  ];
  return `${counted(trials, 'trial')}: ${spent.join(', ')}`;
}

function simulatedLines({ simulated }: Result): Line[] {
  if (!simulated) return [];
  const [rounds, reduce] = [simulated.rounds, simulated.reduce].map(longDuration);
  return [['Simulated', `${rounds} for the rounds, and ${reduce} for summaries and stopping tests`]];
}

const MOST_LINES = 6;

function someLines(label: string, texts: string[]): Line[] {
  return [
    ...texts.slice(0, MOST_LINES),
    ...(texts.length > MOST_LINES ? [`and ${grouped(texts.length - MOST_LINES)} more`] : []),
  ].map((text, i) => [i === 0 ? label : '', text]);
}

function faultLines({ events = [], parts = [] }: Result): Line[] {
  return [...someLines('Faults', events.map(eventText)), ...someLines('Parts', parts.map(partText))];
}

function eventText({ round, failed, joined }: MembershipEvent): string {
  const who = (nodes: readonly number[], verb: string): string[] =>
    nodes.length > 0 ? [`${counted(nodes.length, 'node')} ${verb} (${nodeRanges(nodes, 4)})`] : [];
  if (round === 0) return `at the start, ${who(failed, 'absent')}`;
  return `after round ${grouped(round)}, ${[...who(failed, 'failed'), ...who(joined, 'joined')].join(' and ')}`;
}

function partText({ nodes, rows, status, distance, test }: Part): string {
  const facts = [
    counted(rows, 'row'),
    status,
    distance === undefined ? [] : `distance ${rounded(distance)}`,
    test ? scoreList(test) : [],
  ];
  return `${namedNodes(nodes, 4)}: ${facts.flat().join(', ')}`;
}

function costLines({ cost, gradientNorm, costGap }: Result): Line[] {
  if (cost === undefined) return gradientNorm === undefined ? [] : [['Gradient norm', rounded(gradientNorm)]];
  const beside = [
    ...(costGap === undefined ? [] : [`gap ${rounded(costGap)}`]),
    ...(gradientNorm === undefined ? [] : [`gradient norm ${rounded(gradientNorm)}`]),
  ];
  return [['Cost', rounded(cost, 7) + (beside.length > 0 ? ` (${beside.join(', ')})` : '')]];
}

function hostLines({ host, settings, coverage }: Result): Line[] {
  if (!host) return [];
  const { firstNode, nodes, sent } = host;
  const held = namedNodes(Array.from({ length: nodes }, (_, i) => firstNode + i));
  return [
    [
      'Host',
      `${settings.index} of ${settings.of}, with ${held}; sent ${byteSize(sent.bytes)} in ${counted(sent.messages, 'frame')}`,
    ],
    ...someLines('Lost hosts', (host.changes ?? []).map(hostChangeText)),
    ...(coverage ? [['Covers', coverageText(coverage)] as Line] : []),
  ];
}

function hostChangeText({ round, lost, returned }: HostChange): string {
  const who = (hosts: readonly number[], verb: string): string[] =>
    hosts.length > 0 ? [`${namedHosts(hosts)} ${verb}`] : [];
  return `after round ${grouped(round)}, ${[...who(lost, 'lost'), ...who(returned, 'back')].join(' and ')}`;
}

function coverageText({ hosts, rows, allRows }: Coverage): string {
  return `only ${grouped(rows)} of the ${counted(allRows, 'row')}, on ${namedHosts(hosts)}`;
}

function onlineLines({ online, data }: Result): Line[] {
  if (!online) return [];
  const { loss, error, rmse, referenceLoss, regret } = online;
  const lines: Line[] = [];
  const beside = referenceLoss === undefined ? '' : ` (centralised ${fourPlaces(referenceLoss)})`;
  if (loss !== undefined) lines.push(['Running loss', fourPlaces(loss) + beside]);
  if (error !== undefined) lines.push(['Running error', fourPlaces(error)]);
  if (rmse !== undefined) lines.push(['Running RMSE', rounded(rmse, 4)]);
  if (regret !== undefined)
    lines.push(['Regret', `${rounded(regret, 4)}, or ${rounded(regret / data.rows)} a row`]);
  return lines;
}

export const fourPlaces = (value: number): string => value.toFixed(4);

export const errorText = (value: number): string =>
  value >= 1000 && value < 1e9 ? grouped(Math.round(value)) : rounded(value, 4);

const MEASURES: [
  key: Exclude<keyof Scores, 'perClass' | 'perTarget'>,
  label: string,
  format: (value: number) => string,
][] = [
  ['accuracy', 'Accuracy', fourPlaces],
  ['error', 'Test error', fourPlaces],
  ['auc', 'AUC', fourPlaces],
  ['logLoss', 'Log-loss', fourPlaces],
  ['rmse', 'RMSE', errorText],
  ['r2', 'R²', fourPlaces],
];

export function scoreList(scores: Scores): string {
  return MEASURES.flatMap(([key, label, format]) =>
    scores[key] === undefined ? [] : `${label} ${format(scores[key])}`,
  ).join(', ');
}

function scoreLines({ test, reference }: Result): Line[] {
  return MEASURES.flatMap(([key, label, format]): Line[] => {
    if (test?.[key] === undefined) return [];
    const beside = (name: string, scores?: Scores): string[] =>
      scores?.[key] === undefined ? [] : [`${name} ${format(scores[key])}`];
    const own = format(test[key]);
    const nodes = [...beside('worst node', test.worst), ...beside('mean', test.mean)];
    const others = [
      ...beside('centralised', reference),
      ...(nodes.every((text) => text.endsWith(` ${own}`)) ? [] : nodes),
    ];
    return [[label, others.length > 0 ? `${own} (${others.join(', ')})` : own]];
  });
}

/** The class that is found least often; and each target's scores, where there are several. */
function breakdownLines({ test }: Result): Line[] {
  const targets = Object.entries(test?.perTarget ?? {});
  if (targets.length > 1)
    return someLines(
      'By target',
      targets.map(([name, scores]) => `${quoted(name)}: ${scoreList(scores)}`),
    );
  const [least] = Object.entries(test?.perClass ?? {})
    .filter(([, { rows }]) => rows > 0)
    .sort(([, a], [, b]) => a.recall - b.recall);
  if (!least) return [];
  const [label, { recall, precision, rows }] = least;
  const text = `${fourPlaces(recall)} for ${quoted(label)} (${counted(rows, 'test row')}, precision ${fourPlaces(precision)})`;
  return [['Least recall', text]];
}

/** How many sites the shared model serves better than their own would. */
function siteLines({ test }: Result): Line[] {
  const gains = (test?.perNode ?? []).flatMap((site) => gainOf(site) ?? []);
  if (gains.length === 0) return [];
  const [better, worse] = [1, -1].map((sign) => gains.filter((gain) => Math.sign(gain) === sign).length);
  const text = `the shared model beats a site's own at ${grouped(better)} of ${grouped(gains.length)}`;
  return [['Sites', worse > 0 ? `${text}, and loses at ${grouped(worse)}` : text]];
}

/** By how much a site's error is lower under the shared model. A difference in its sixth digit is none. */
export function gainOf({ shared, alone }: SiteScores): number | undefined {
  if (!alone) return undefined;
  const [together, own] = [shared, alone].map(errorOf) as number[];
  return Math.abs(own - together) < 1e-5 * own ? 0 : own - together;
}

function timeLines({ settings, rounds, roundMicros, profile, seconds }: Result): Line[] {
  const lines: Line[] = [];
  // A tree's hops have no barrier between them, and so no times of their own.
  if (rounds > 0 && settings.solver !== 'tree') {
    const { p50, p95, p99, max } = roundMicros;
    const [median, high, higher, longest] = [p50, p95, p99, max].map((micros) => duration(micros / 1e6));
    lines.push(['Round', `${median} median, ${high} p95, ${higher} p99, ${longest} max`]);
  }
  if (rounds > 0) {
    const { compute, mail, wait, peerWait } = phaseShares(profile);
    const slowest = `; imbalance ${percent(profile.imbalance)}, slowest worker ${profile.slowestWorker}`;
    const peers = peerWait > 0 ? ` (${percent(peerWait)} for other hosts)` : '';
    const phases = `${percent(compute)} compute, ${percent(mail)} mail, ${percent(wait)} waiting${peers}`;
    lines.push(['Workers', phases + (profile.workers.length > 1 ? slowest : '')]);
  }
  const stages = `load ${duration(seconds.load)}, set-up ${duration(seconds.setup)}, rounds ${duration(seconds.rounds)}`;
  return [
    ...lines,
    ['Time', `${duration(seconds.total)}: ${stages}, observing ${duration(seconds.observe)}`],
  ];
}
