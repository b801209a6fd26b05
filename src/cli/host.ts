import * as z from 'zod/mini';
import { type HostOptions, runAsHost } from '../api/host.js';
import { InputError } from '../errors.js';
import { described, listOf, parseOptions, positive, text, whole } from '../options/kinds.js';
import { DATA_OPTIONS, EXPERIMENT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { ALL_EXPERIMENTS } from '../plan/experiment.js';
import type { Command } from './command.js';
import { type Arguments, pick, readConfig } from './flags.js';
import { CONFIG_OPTION, OUTPUT_OPTIONS, presentRun } from './training-command.js';

const MOST_HOSTS = 64;

const IDENTITY = {
  name: described(z.string().check(z.regex(/^[\w-]{1,64}$/)), {
    help: "The run's name, which is the same on all its hosts",
    expects: 'up to 64 letters, digits, - and _',
  }),
  index: whole("This host's number, from 0. Nodes are numbered in host order", 0, MOST_HOSTS - 1),
  of: whole('How many hosts there are', 1, MOST_HOSTS),
  wait: positive('Seconds to wait for the others to join; by default --timeout'),
};
const ACCESS = {
  nats: text('Address of a nats-server -js, such as nats://example.org:4222; or set NATS_URL', 'an address'),
  token: text('Its token; or set NATS_TOKEN, which other users cannot see', 'a token'),
  creds: text('Its credentials file', 'a file'),
  tlsCa: text("File of the authority that signed the server's certificate", 'a file'),
  tlsCert: text("File of this host's certificate, if the server asks for one", 'a file'),
  tlsKey: text('File of its key', 'a file'),
};
const DATA = {
  experiment: text(
    'In place of files: a named experiment, whose nodes the hosts share evenly',
    "an experiment's name",
    Object.keys(ALL_EXPERIMENTS),
  ),
  ...EXPERIMENT_OPTIONS,
};
const { Network, Model, Solver, Faults, Links, DFOG } = OPTION_GROUPS;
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
  Faults: { linkLoss: Faults.linkLoss },
  Links,
  DFOG,
};
const GIVEN = {
  ...DATA_OPTIONS,
  ...TRAINING.Network,
  ...Model,
  ...TRAINING.Solver,
  ...TRAINING.Faults,
  ...Links,
  ...DFOG,
};
const { checkpoint: _checkpoint, dryRun: _dryRun, ...OUTPUT } = OUTPUT_OPTIONS;
const OWN = { ...IDENTITY, ...ACCESS, ...DATA, files: listOf(text('', 'a file'), '') };
const SHAPE = { ...OWN, ...GIVEN, ...OUTPUT };

export const hostCommand: Command = {
  name: 'host',
  describe: 'Join a run across several machines, through a NATS server',
  positionals: { '[files..]': "This host's own, as for coppice train. Each is a node" },
  flags: {
    Host: IDENTITY,
    Server: ACCESS,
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
    const options = hostOptionsOf(args);
    await presentRun(args, (hooks) => runAsHost(options, hooks));
  },
};

function hostOptionsOf(args: Arguments): HostOptions {
  const own = parseOptions(z.object(OWN), pick(args, OWN));
  const { name, index, of, wait, files, experiment, dataDir, ...server } = own;
  const { nats = process.env.NATS_URL, token = process.env.NATS_TOKEN } = server;
  if (!nats || name === undefined || index === undefined || of === undefined)
    throw new InputError('A host needs --nats, --name, --index and --of. See coppice host --help.');
  if (!files === !experiment)
    throw new InputError("Give this host's files, or --experiment; one or the other.");
  return {
    access: { ...server, nats, token },
    identity: { name, index, of, wait },
    data: files ? { files } : { experiment: experiment as string, dataDir },
    given: parseOptions(z.object(GIVEN), pick(args, GIVEN)),
  };
}
