import * as z from 'zod/mini';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import type { Hosts } from '../hosts/hosts.js';
import type { Checkpoint } from '../inputs/checkpoint.js';
import { type Hooks, withoutHooks } from '../options/hooks.js';
import { parseOptions } from '../options/kinds.js';
import { isMasked, type OwnDataOptions, ownDataOptions } from '../options/options.js';
import { experimentNamed, planExperiment } from '../plan/experiment.js';
import { checkOptions } from '../plan/features.js';
import { dataSettingsOf } from '../plan/host-agreement.js';
import type { RunPlan } from '../plan/run-plan.js';
import { checkTraining, planTraining } from '../plan/train.js';
import { checkJoining, HOST_OPTIONS, type Joining, joiningOf, splitOptions } from './host-options.js';
import { planResumed, RESUME_OPTIONS } from './resume.js';
import type { Run } from './run.js';
import { takePart } from './take-part.js';

const hostOptions = z.extend(ownDataOptions, HOST_OPTIONS);

export type HostOptions = z.input<typeof hostOptions> & Hooks;

export interface HostRequest {
  readonly joining: Joining;
  /** This host's own rows, or an experiment whose data every host has. */
  readonly data:
    | { readonly sources: readonly Source[] }
    | { readonly experiment: string; readonly dataDir?: string };
  readonly given: OwnDataOptions;
  /** The one that the same request has kept, if it is made again. */
  readonly checkpoint?: Checkpoint;
}

/** Trains as one host of several, on this host's own sources, which are one node each. */
export async function host(data: Source | readonly Source[], options: HostOptions): Promise<Run> {
  const all = parseOptions(hostOptions, withoutHooks(options));
  const [joining, given] = splitOptions(all, HOST_OPTIONS);
  const { logger, onProgress, signal, checkpoint } = options;
  const hooks = { logger, onProgress, signal, checkpoint };
  return runAsHost({ joining: joiningOf(joining), data: { sources: [data].flat() }, given }, hooks);
}

export async function runAsHost(request: HostRequest, hooks: Hooks): Promise<Run> {
  await refuseEarly(request, hooks);
  const { joining, data, given, checkpoint } = request;
  const { workers, kernels, timeout } = given;
  const plan = (hosts: Hosts): Promise<RunPlan> =>
    'sources' in data
      ? planTraining(data.sources, { ...given, ...hooks, hosts })
      : planExperiment(data.experiment, experimentNamed(data.experiment), {
          ...given,
          ...hooks,
          dataDir: data.dataDir,
        });
  const terms = dataSettingsOf(given, 'experiment' in data ? data.experiment : undefined);
  const overrides = parseOptions(z.object(RESUME_OPTIONS), { workers, kernels, timeout });
  const saved = checkpoint && {
    checkpoint,
    plan: (chosen: Checkpoint) => planResumed(chosen, overrides, hooks),
  };
  return takePart({ joining, timeout, isMasked: isMasked(given), files: { terms, plan }, saved }, hooks);
}

/** Refuses bad options before this host joins, so that they do not stop the other hosts. */
async function refuseEarly(
  { joining, data, given }: HostRequest,
  { checkpoint, signal }: Hooks,
): Promise<void> {
  await checkOptions(given, {
    checkpoint,
    hosts: true,
    sources: 'sources' in data ? data.sources : undefined,
  });
  checkJoining(joining, given, checkpoint !== undefined);
  if ('experiment' in data) experimentNamed(data.experiment);
  else if (data.sources.includes(STANDARD_INPUT))
    throw new InputError('A host reads files, not standard input. Save the rows to one.');
  else await checkTraining(data.sources, { ...given, signal });
}
