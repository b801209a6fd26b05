// One host's part in a run, whether it starts from its files or from its checkpoint.

import { sequence } from '../arrays.js';
import { CutOff } from '../cluster/host-port.js';
import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import type { Greeting, SavedPoint } from '../hosts/greeting.js';
import { Hosts } from '../hosts/hosts.js';
import type { Checkpoint, SavedSnapshot } from '../inputs/checkpoint.js';
import { coppiceVersion } from '../machine.js';
import type { Hooks } from '../options/hooks.js';
import { requireSame } from '../plan/host-agreement.js';
import type { RunPlan } from '../plan/run-plan.js';
import { membersAfter } from '../results/host-changes.js';
import { counted } from '../text.js';
import type { Joining } from './host-options.js';
import type { Run } from './run.js';
import { runPlan } from './train.js';

/** A host has one of `files` and `saved`, or both. With both, the hosts decide together which it starts from. */
export interface Part {
  readonly joining: Joining;
  readonly timeout?: number;
  readonly isMasked: boolean;
  readonly files?: {
    /** The settings that must agree before any file is read. */
    readonly terms: Record<string, unknown>;
    plan(hosts: Hosts): Promise<RunPlan>;
  };
  readonly saved?: {
    readonly checkpoint: Checkpoint;
    plan(checkpoint: Checkpoint): Promise<RunPlan>;
  };
}

/** Joins a run, takes this host's part in it, and leaves. */
export async function takePart(part: Part, hooks: Hooks): Promise<Run> {
  const { joining, timeout = DEFAULT_TIMEOUT_SECONDS, isMasked, saved } = part;
  const { access, wait = timeout, onLoss, pinning, ...place } = joining;
  const continues = onLoss === 'continue';
  const hasBegun = saved?.checkpoint.snapshot !== undefined;
  const settings = { ...place, timeout, wait, continues, isMasked, hasBegun, version: coppiceVersion() };
  const identity = pinning && new (await import('../hosts/identity.js')).Identity(pinning, place);
  const hosts = await Hosts.join(access, settings, { ...hooks, identity });
  hooks.logger?.info(`Joined ${place.name} as host ${place.index} of ${place.of}.`);
  if (isMasked && !identity && place.of > 1)
    hooks.logger?.warn(
      'The keys are not pinned, so a server that changes messages could undo the masks. Give --identity and --pins.',
    );
  let run: Run | undefined;
  try {
    while (!run) {
      run = await attempt(part, hosts, hooks).catch(async (error) => {
        // The hosts may change again while this one prepares, as when two come back together.
        if (error instanceof CutOff && (await hosts.regroup())) return undefined;
        throw error;
      });
    }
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

async function attempt({ files, saved }: Part, hosts: Hosts, hooks: Hooks): Promise<Run> {
  const every = hooks.checkpoint?.rounds ?? saved?.checkpoint.every;
  const checkpoint = hooks.checkpoint && (every ?? 'by the clock');
  const meeting = hosts.greet(greetingOf(saved?.checkpoint, files !== undefined), {
    own: { always: { checkpoint }, ofFiles: files?.terms },
    requireSame,
  });
  // A host with no checkpoint can read its files while the others join.
  if (!saved || (await meeting).from === 'files')
    return runPlan(await (files as NonNullable<Part['files']>).plan(hosts), { ...hooks, hosts });

  const { from, snapshotId } = await meeting;
  const { previous, ...latest } = saved.checkpoint;
  const isBehind = from === 'snapshot' && snapshotId !== latest.snapshotId;
  const chosen = isBehind ? { ...latest, snapshotId, snapshot: previous?.snapshot } : latest;
  hooks.logger?.info(
    `Going on from the checkpoint in ${chosen.folder}, after ${counted(chosen.snapshot?.round ?? 0, 'round')}.`,
  );
  return runPlan(await saved.plan(chosen), { ...hooks, hosts });
}

function greetingOf(checkpoint: Checkpoint | undefined, hasFiles: boolean): Greeting {
  if (!checkpoint?.host) return { stage: 'new', run: crypto.randomUUID() };
  const { run, of } = checkpoint.host;
  const pointOf = ({ snapshotId, snapshot }: SavedSnapshot): SavedPoint => ({
    id: snapshotId,
    round: snapshot?.round ?? 0,
    members:
      snapshot && 'hostChanges' in snapshot
        ? membersAfter(snapshot.hostChanges ?? [], of)
        : [...sequence(of)],
  });
  return {
    stage: 'saved',
    run,
    hasFiles,
    saved: [checkpoint, checkpoint.previous ?? []].flat().map(pointOf),
  };
}
