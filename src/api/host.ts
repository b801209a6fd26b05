import * as z from 'zod/mini';
import { CutOff } from '../cluster/host-port.js';
import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import { Hosts } from '../hosts/hosts.js';
import { coppiceVersion } from '../machine.js';
import { type Hooks, withoutHooks } from '../options/hooks.js';
import { parseOptions } from '../options/kinds.js';
import { type OwnDataOptions, ownDataOptions } from '../options/options.js';
import { experimentNamed, planExperiment } from '../plan/experiment.js';
import { checkOptions } from '../plan/features.js';
import { dataSettingsOf, requireSame } from '../plan/host-agreement.js';
import { checkTraining, planTraining } from '../plan/train.js';
import { HOST_OPTIONS, type Joining, joiningOf } from './host-options.js';
import type { Run } from './run.js';
import { runPlan } from './train.js';

const hostOptions = z.extend(ownDataOptions, HOST_OPTIONS);

export type HostOptions = z.input<typeof hostOptions> & Hooks;

export interface HostRequest {
  readonly joining: Joining;
  /** This host's own rows, or an experiment whose data every host has. */
  readonly data:
    | { readonly sources: readonly Source[] }
    | { readonly experiment: string; readonly dataDir?: string };
  readonly given: OwnDataOptions;
}

/** Trains as one host of several, on this host's own sources, which are one node each. */
export async function host(data: Source | readonly Source[], options: HostOptions): Promise<Run> {
  const all = parseOptions(hostOptions, withoutHooks(options));
  const given = Object.fromEntries(Object.entries(all).filter(([key]) => !(key in HOST_OPTIONS)));
  const { logger, onProgress, signal, checkpoint } = options;
  const hooks = { logger, onProgress, signal, checkpoint };
  return runAsHost({ joining: joiningOf(all), data: { sources: [data].flat() }, given }, hooks);
}

/** Joins a run, takes this host's part in it, and leaves. */
export async function runAsHost(request: HostRequest, hooks: Hooks): Promise<Run> {
  const { data, given } = request;
  const { access, ...identity } = request.joining;
  await refuseEarly(request, hooks);
  const { timeout = DEFAULT_TIMEOUT_SECONDS } = given;
  const settings = { ...identity, timeout, wait: identity.wait ?? timeout, version: coppiceVersion() };
  const hosts = await Hosts.join(access, settings, hooks);
  hooks.logger?.info(`Joined ${identity.name} as host ${identity.index} of ${identity.of}.`);
  let run: Run | undefined;
  try {
    hosts.checkFirst(dataSettingsOf(given, 'experiment' in data ? data.experiment : undefined), requireSame);
    const plan = await ('sources' in data
      ? planTraining(data.sources, { ...given, ...hooks, hosts })
      : planExperiment(data.experiment, experimentNamed(data.experiment), {
          ...given,
          ...hooks,
          dataDir: data.dataDir,
        }));
    run = await runPlan(plan, { ...hooks, hosts });
    if (run.result.status === 'interrupted' && !hooks.signal?.aborted)
      hooks.logger?.warn((await hosts.cutOffError()).message);
    return run;
  } catch (error) {
    if (!(error instanceof CutOff)) throw error;
    hooks.signal?.throwIfAborted();
    throw await hosts.cutOffError();
  } finally {
    await hosts.leave(run ? 'done' : 'failed');
  }
}

/** Refuses bad options before this host joins, so that they do not stop the other hosts. */
async function refuseEarly({ data, given }: HostRequest, { checkpoint, signal }: Hooks): Promise<void> {
  await checkOptions(given, { checkpoint, hosts: true });
  if ('experiment' in data) experimentNamed(data.experiment);
  else if (data.sources.includes(STANDARD_INPUT))
    throw new InputError('A host reads files, not standard input. Save the rows to one.');
  else await checkTraining(data.sources, { ...given, signal });
}
