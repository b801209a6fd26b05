// What the hosts of a run must agree on.

import { existsSync } from 'node:fs';
import { nameKey } from '../data/frame.js';
import { InputError } from '../errors.js';
import { readSmallFile } from '../files/small-file.js';
import { formatEdgeList } from '../graph/edge-list.js';
import type { Graph } from '../graph/types.js';
import type { Hosts } from '../hosts/hosts.js';
import type { BackendSource } from '../kernels/load.js';
import { probeKernels } from '../kernels/probe.js';
import type { Logger } from '../logger.js';
import { flagOf, optionText } from '../options/kinds.js';
import { OPTION_GROUPS, type OwnDataOptions } from '../options/options.js';
import type { ReportedSettings } from '../results/result.js';
import { isBuiltIn, splitsColumns } from '../solvers/catalogue.js';
import { quoted } from '../text.js';
import { testFractionOf } from './origin.js';
import { privacySettings } from './privacy.js';

type SharedSettings = Record<string, unknown>;

const { Network, Model, Solver, Faults, Links, Privacy, DFOG } = OPTION_GROUPS;
const PER_HOST = ['workers', 'kernels', 'memory', 'timeout', 'schema'];
/** These may differ too, if each host brings its own files. */
const PER_HOST_WITH_FILES = ['partition', 'split'];

/** Picks the settings that decide what the hosts tell each other of their files, which must be checked first. */
export function dataSettingsOf(given: OwnDataOptions, experiment?: string): SharedSettings {
  const { solver, target, task, key, text, ignore, keep, test, intercept } = given;
  const names = (list?: readonly string[]): string | undefined => list?.map(nameKey).join();
  const rowSettings = {
    text: names(text?.toSorted()),
    ignore: names(ignore?.toSorted()),
    keep: names(keep?.toSorted()),
    classWeight: given.classWeight,
    // Each of these has the inputs scaled in another way.
    ...(!experiment && {
      hidden: given.hidden === 0 ? 0 : 'above 0',
      deskew: Boolean(given.deskew),
      activation: given.activation === 'conv' ? 'conv' : 'another than conv',
    }),
  };
  // All the agents must hold out the same rows.
  const columnSettings = { test: test && 'given', testFraction: testFractionOf(given), intercept };
  return {
    experiment,
    solver: splitsColumns(solver) ? solver : 'one that splits rows',
    target: names(target),
    task: task ?? 'auto',
    key: key && nameKey(key),
    ...privacySettings(given),
    schema: given.schema && 'given',
    ...(splitsColumns(solver) ? columnSettings : rowSettings),
  };
}

/** Refuses the first setting that differs between hosts, in the same words on every host. */
export function requireSame(
  all: readonly SharedSettings[],
  hosts: readonly number[] = [...all.keys()],
): void {
  const shown = (value: unknown): string =>
    value === undefined ? 'not given' : typeof value === 'string' ? quoted(value) : String(value);
  for (const key of new Set(all.flatMap(Object.keys))) {
    const odd = all.findIndex((shared) => shared[key] !== all[0][key]);
    if (odd < 0) continue;
    throw new InputError(
      `--${flagOf(key)} is ${shown(all[0][key])} on host ${hosts[0]}, and ${shown(all[odd][key])} on host ${hosts[odd]}. Make them agree.`,
    );
  }
}

/** Files are compared by what they hold, since each host has its own paths. */
export async function agreeOnSettings(
  hosts: Hosts,
  settings: ReportedSettings,
  graph: Graph,
  backend: BackendSource,
  logger?: Logger,
): Promise<void> {
  const { createHash } = await import('node:crypto');
  const digestOf = (content: string | Float64Array | Buffer): string =>
    createHash('sha256').update(content).digest('hex').slice(0, 12);
  const nameOrDigest = (name?: string): string | undefined =>
    name && !isBuiltIn(name) && !splitsColumns(name) && existsSync(name)
      ? `a file with SHA-256 ${digestOf(readSmallFile(name))}`
      : name;
  const isOwn = (key: string): boolean =>
    PER_HOST.includes(key) || (!settings.experiment && PER_HOST_WITH_FILES.includes(key));
  const keys = Object.keys({
    ...Network,
    ...Model,
    ...Solver,
    ...Faults,
    ...Links,
    ...Privacy,
    ...DFOG,
  }).filter((key) => !isOwn(key));
  // Those that others' defaults follow come first.
  const shared: SharedSettings = {
    solver: undefined,
    seed: undefined,
    ...Object.fromEntries(
      keys.map((key) => [key, typeof settings[key] === 'object' ? optionText(settings[key]) : settings[key]]),
    ),
  };
  shared.solver = nameOrDigest(settings.solver);
  shared.loss = nameOrDigest(settings.loss);
  if (existsSync(settings.topology))
    shared.topology = `a graph with SHA-256 ${digestOf(formatEdgeList(graph))}`;

  const kernels = { name: backend.instructionSet ?? backend.name, probe: digestOf(probeKernels(backend)) };
  const all = await hosts.gather({ terms: shared, index: hosts.index, kernels }, 'settings');
  requireSame(
    all.map((host) => host.terms),
    hosts.members,
  );
  const odd = all.find((host) => host.kernels.probe !== all[0].kernels.probe);
  if (!odd) return;
  const [first, other] = [all[0], odd].map((host) => `host ${host.index} (${host.kernels.name})`);
  logger?.warn(
    `A trial computation rounds differently on ${first} and ${other}, so the model's last bits may differ from one machine's. For the same bits, use --kernels wasm and one version of Node on all.`,
  );
}
