// From the flags about links to what the workers are told.

import type { Coding } from '../cluster/codecs.js';
import { LinkTimes, longestDelay, type Timing } from '../cluster/link-times.js';
import type { LinkSettings } from '../cluster/links.js';
import { InputError } from '../errors.js';
import type { Topology } from '../graph/topologies.js';
import type { Logger } from '../logger.js';
import { parseCoding, parseRange, parseStragglers, UNCOMPRESSED } from '../options/link-syntax.js';
import type { ColumnSettings, LinkOptions, Settings } from '../options/options.js';
import { warnOfUnused } from '../options/options.js';
import { traitsOf } from '../solvers/catalogue.js';
import { parseBandwidth, parseDuration } from '../units.js';
import type { Network } from './network.js';

/** Ticks and stragglers mean nothing unless a step takes some time. */
export const DEFAULT_COMPUTE = '1ms';

/** The options about links as a run records them: with defaults, and without those that mean nothing to the solver. */
export function chooseLinkOptions(solver: string, given: LinkOptions, logger?: Logger): LinkOptions {
  const { ignores = [] } = traitsOf(solver);
  const { latency, bandwidth, stragglers, awake } = given;
  const asynchronous = given.asynchronous || undefined;
  const compress = given.compress === UNCOMPRESSED ? undefined : given.compress;
  const compute = given.compute ?? (asynchronous || stragglers ? DEFAULT_COMPUTE : undefined);
  if (asynchronous && parseDuration(compute as string) === 0)
    throw new InputError(
      'Under --asynchronous a round is one tick of --compute, which cannot be 0. Give a time such as 1ms.',
    );
  const chosen = { latency, bandwidth, compute, stragglers, asynchronous, awake, compress };
  warnOfUnused(chosen, ignores, logger);
  for (const key of ignores) chosen[key] = undefined;
  return chosen;
}

/** `part` has the nodes that the job is for, if they are not all. */
export function linkSettingsOf(
  settings: Settings | ColumnSettings,
  whole: Network,
  part?: Int32Array,
): LinkSettings {
  const { seed, linkLoss, redraw, topology, degree, awake, asynchronous, compress } = settings;
  return {
    seed,
    awake,
    loss: linkLoss,
    redraw: redraw ? { topology: topology as Topology, degree, maxDegree: whole.maxDegree } : undefined,
    isAsynchronous: asynchronous,
    timing: timingOf(settings, whole, part),
    compression: compress ? { seed, coding: parseCoding(compress) as Coding } : undefined,
  };
}

/** The share of rounds in which a link is lost, or has an end that is asleep. */
export function downtimeOf({ linkLoss = 0, awake = 1 }: Pick<Settings, 'linkLoss' | 'awake'>): number {
  return awake === 1 ? linkLoss : 1 - (1 - linkLoss) * awake ** 2;
}

/** Under `--asynchronous`: about how many ticks do the work of one round in which all wait. `bytes` is a message's size. */
export function ticksPerExchange(
  settings: Pick<Settings, 'seed'> & LinkOptions,
  network: Network,
  bytes: number,
): number {
  const timing = settings.asynchronous && timingOf(settings, network);
  if (!timing) return 1;
  return (
    longestDelay(new LinkTimes(timing), network.graph, bytes) +
    (timing.stragglers?.slowdown ?? 1) / (settings.awake ?? 1)
  );
}

function timingOf(
  settings: Pick<Settings, 'seed'> & LinkOptions,
  { graph }: Network,
  part?: Int32Array,
): Timing | undefined {
  const { seed, latency, bandwidth, compute, stragglers } = settings;
  if (!(latency || bandwidth || compute || graph.latency || graph.bandwidth)) return undefined;
  return {
    seed,
    latency: latency ? parseRange(latency, parseDuration) : undefined,
    bandwidth: bandwidth ? parseRange(bandwidth, parseBandwidth) : undefined,
    compute: parseDuration(compute ?? '0'),
    stragglers: stragglers ? parseStragglers(stragglers) : undefined,
    allNodes: graph.nodes,
    part: part?.length === graph.nodes ? undefined : part,
  };
}
