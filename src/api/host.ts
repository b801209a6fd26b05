import { CutOff } from '../cluster/host-port.js';
import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import type { HostSettings } from '../hosts/host-settings.js';
import { Hosts } from '../hosts/hosts.js';
import type { ServerAccess } from '../hosts/server.js';
import { coppiceVersion } from '../machine.js';
import type { Hooks } from '../options/hooks.js';
import type { OwnDataOptions } from '../options/options.js';
import { experimentNamed, planExperiment } from '../plan/experiment.js';
import { checkOptions } from '../plan/features.js';
import { dataSettingsOf, requireSame } from '../plan/host-agreement.js';
import { planTraining } from '../plan/train.js';
import type { Run } from './run.js';
import { runPlan } from './train.js';

export interface HostOptions {
  readonly access: ServerAccess;
  readonly identity: Pick<HostSettings, 'name' | 'index' | 'of'> & { readonly wait?: number };
  /** This host's own files, or an experiment whose data every host has. */
  readonly data:
    | { readonly files: readonly string[] }
    | { readonly experiment: string; readonly dataDir?: string };
  readonly given: OwnDataOptions;
}

/** Joins a run, takes this host's part in it, and leaves. */
export async function runAsHost(options: HostOptions, hooks: Hooks): Promise<Run> {
  const { access, identity, data, given } = options;
  await refuseEarly(options, hooks);
  const { timeout = DEFAULT_TIMEOUT_SECONDS } = given;
  const settings = { ...identity, timeout, wait: identity.wait ?? timeout, version: coppiceVersion() };
  const hosts = await Hosts.join(access, settings, hooks);
  hooks.logger?.info(`Joined ${identity.name} as host ${identity.index} of ${identity.of}.`);
  let run: Run | undefined;
  try {
    hosts.checkFirst(dataSettingsOf(given, 'experiment' in data ? data.experiment : undefined), requireSame);
    const plan = await ('files' in data
      ? planTraining(data.files, { ...given, ...hooks, hosts })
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
async function refuseEarly(
  { identity: { index, of }, data, given }: HostOptions,
  { checkpoint }: Hooks,
): Promise<void> {
  if (index >= of) throw new InputError(`--index ${index} is not below --of ${of}. Hosts count from 0.`);
  await checkOptions(given, { checkpoint, hosts: true });
  if ('experiment' in data) experimentNamed(data.experiment);
  else if (data.files.includes(STANDARD_INPUT))
    throw new InputError('A host reads files, not standard input. Save the rows to one.');
}
