import * as z from 'zod/mini';
import { type HostRequest, runAsHost } from '../api/host.js';
import {
  ACCESS_OPTIONS,
  HOST_OPTIONS,
  IDENTITY_OPTIONS,
  joiningOf,
  MEMBERSHIP_OPTIONS,
  PIN_OPTIONS,
} from '../api/host-options.js';
import { InputError } from '../errors.js';
import { statsOf } from '../files/byte-stream.js';
import { inputsOf, recoverFolder } from '../files/output-folder.js';
import { findCheckpoint, readCheckpoint } from '../formats/checkpoint-file.js';
import type { Checkpoint } from '../inputs/checkpoint.js';
import { listOf, parseOptions, positive, text, whole } from '../options/kinds.js';
import { DATA_OPTIONS, EXPERIMENT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { ALL_EXPERIMENTS } from '../plan/experiment.js';
import type { Command } from './command.js';
import { type Arguments, pick, readConfig } from './flags.js';
import { CONFIG_OPTION, OUTPUT_OPTIONS, presentRun } from './training-command.js';

const DATA = {
  experiment: text(
    'In place of files: a named experiment, whose nodes the hosts share evenly',
    "an experiment's name",
    Object.keys(ALL_EXPERIMENTS),
  ),
  ...EXPERIMENT_OPTIONS,
};
const { Network, Model, Solver, Faults, Links, Privacy, DFOG } = OPTION_GROUPS;
const TRAINING = {
  Network: {
    ...Network,
    nodes: whole(
      "Nodes to split this host's one file into; for an experiment, all the hosts' nodes",
      1,
      1_000_000,
    ),
  },
  Model,
  Solver: {
    ...Solver,
    timeout: positive(
      'Seconds without a sign of life after which a host, the server or a worker is given up; 60 by default',
    ),
  },
  Faults,
  Links,
  Privacy: { ...Privacy, ...PIN_OPTIONS },
  DFOG,
};
const GIVEN = {
  ...DATA_OPTIONS,
  ...TRAINING.Network,
  ...Model,
  ...TRAINING.Solver,
  ...TRAINING.Faults,
  ...Links,
  ...Privacy,
  ...DFOG,
};
const { dryRun: _dryRun, ...OUTPUT } = OUTPUT_OPTIONS;
const OWN = { ...DATA, files: listOf(text('', 'a file'), '') };
const SHAPE = { ...HOST_OPTIONS, ...OWN, ...GIVEN, ...OUTPUT };

export const hostCommand: Command = {
  name: 'host',
  describe: 'Join a run across several machines, through a NATS server',
  positionals: { '[files..]': "This host's own, as for coppice train. Each is a node" },
  flags: {
    Host: { ...IDENTITY_OPTIONS, ...MEMBERSHIP_OPTIONS },
    Server: ACCESS_OPTIONS,
    Data: { ...DATA_OPTIONS, ...DATA },
    ...TRAINING,
    'In and out': { ...CONFIG_OPTION, ...OUTPUT },
  },
  examples: [
    ['--nats hub --name homes --index 0 --of 3 north.csv --target price', 'The first of three sites'],
    ['--nats hub --name big --index 1 --of 2 --experiment mnist', 'Nodes 50 to 99'],
  ],
  async execute(flags) {
    const args = { ...readConfig(flags.config, SHAPE), ...pick(flags, SHAPE) };
    const request = requestOf(args);
    if (args.checkpoint === undefined) return presentRun(args, (hooks) => runAsHost(request, hooks));
    const command = await digestOf(request);
    const checkpoint = args.force ? undefined : await checkpointOf(command, args.out);
    await presentRun({ ...args, ...(checkpoint && { force: true }) }, (hooks) =>
      runAsHost(
        { ...request, checkpoint },
        { ...hooks, checkpoint: hooks.checkpoint && { ...hooks.checkpoint, command } },
      ),
    );
  },
};

function requestOf(args: Arguments): HostRequest {
  const joining = joiningOf(args);
  const { files, experiment, dataDir } = parseOptions(z.object(OWN), pick(args, OWN));
  if (!files === !experiment)
    throw new InputError("Give this host's files, or --experiment; one or the other.");
  return {
    joining,
    data: files ? { sources: files } : { experiment: experiment as string, dataDir },
    given: parseOptions(z.object(GIVEN), pick(args, GIVEN)),
  };
}

/** Of all that decides the run, the sizes and dates of its files included. It has nothing of the server. */
async function digestOf({ joining: { name, index, of }, data, given }: HostRequest): Promise<string> {
  const { workers: _workers, kernels: _kernels, timeout: _timeout, ...deciding } = given;
  const files = inputsOf({ ...given, files: 'sources' in data ? data.sources : [] }).map((path) => {
    const stats = typeof path === 'string' ? statsOf(path) : undefined;
    return [stats?.size, stats?.mtimeMs];
  });
  const { createHash } = await import('node:crypto');
  return createHash('sha256')
    .update(JSON.stringify({ name, index, of, data, deciding, files }))
    .digest('hex');
}

/** The same command goes on from its own checkpoint, so that whatever restarts a host needs no other. */
async function checkpointOf(command: string, out: unknown): Promise<Checkpoint | undefined> {
  if (typeof out !== 'string') return undefined;
  await recoverFolder(out);
  const checkpoint = findCheckpoint(out) && (await readCheckpoint(out));
  return checkpoint?.host?.command === command ? checkpoint : undefined;
}
