// The options that only a host has, for the command and the library alike.

import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import type { ServerAccess } from '../hosts/server.js';
import { choice, described, parseOptions, positive, text, whole } from '../options/kinds.js';
import { type CommonOptions, isMasked } from '../options/options.js';
import { refusalsOf } from '../plan/features.js';
import { DEFAULT_COLLUDERS, requireParties } from '../privacy/mask-plan.js';
import { splitsColumns } from '../solvers/catalogue.js';

const MOST_HOSTS = 64;

export const IDENTITY_OPTIONS = {
  name: described(z.string().check(z.regex(/^[\w-]{1,64}$/)), {
    help: "The run's name, which is the same on all its hosts",
    expects: 'up to 64 letters, digits, - and _',
  }),
  index: whole("This host's number, from 0. Nodes are numbered in host order", 0, MOST_HOSTS - 1),
  of: whole('How many hosts there are', 1, MOST_HOSTS),
};

export const MEMBERSHIP_OPTIONS = {
  wait: positive('Seconds to wait for the others to join; by default --timeout'),
  onLoss: choice('What to do when another host is lost; stop by default', ['stop', 'continue']),
};

export const ACCESS_OPTIONS = {
  nats: text('Address of a nats-server -js, such as nats://example.org:4222; or set NATS_URL', 'an address'),
  token: text('Its token; or set NATS_TOKEN, which other users cannot see', 'a token'),
  creds: text('Its credentials file', 'a file'),
  tlsCa: text("File of the authority that signed the server's certificate", 'a file'),
  tlsCert: text("File of this host's certificate, if the server asks for one", 'a file'),
  tlsKey: text('File of its key', 'a file'),
};

export const PIN_OPTIONS = {
  identity: text("File of this host's lasting key, from coppice keygen", 'a file'),
  pins: text("File of every host's pin, a line each, in host order", 'a file'),
};

export const HOST_OPTIONS = { ...IDENTITY_OPTIONS, ...MEMBERSHIP_OPTIONS, ...ACCESS_OPTIONS, ...PIN_OPTIONS };

export type MembershipOptions = z.output<z.ZodMiniObject<typeof MEMBERSHIP_OPTIONS>>;

/** Who a host is, and how it reaches the others. */
export interface Joining extends MembershipOptions {
  readonly name: string;
  readonly index: number;
  readonly of: number;
  readonly access: ServerAccess;
  /** The files by which the keys of a masked run are checked. */
  readonly pinning?: { readonly identity: string; readonly pins: string };
}

/** Refuses a way of joining that does not fit the run. */
export function checkJoining(
  { of, onLoss, pinning }: Joining,
  run: Pick<CommonOptions, 'solver' | 'mask' | 'epsilon' | 'colluders'>,
  keepsCheckpoint: boolean,
): void {
  const { solver, epsilon, colluders = DEFAULT_COLLUDERS } = run;
  if (isMasked(run) && of > 1) requireParties(of, 'hosts', colluders);
  if (pinning && !isMasked(run))
    throw new InputError('--identity and --pins guard the keys of masks. Add --mask or --epsilon.');
  if (onLoss !== 'continue') return;
  // The same reason rules out --fail.
  if (solver !== undefined && splitsColumns(solver))
    throw new InputError(
      `${solver} cannot take --on-loss continue, since ${refusalsOf(solver).membership}. Use --checkpoint, and resume when the host is back.`,
    );
  if (epsilon !== undefined)
    throw new InputError(
      '--epsilon cannot take --on-loss continue, since the sums would start again with fresh noise. Leave one out.',
    );
  if (isMasked(run) && keepsCheckpoint)
    throw new InputError(
      '--mask cannot take both --on-loss continue and a checkpoint, since a resumed host cannot tell which totals are known. Leave one out.',
    );
}

/** Other options are passed over. The environment stands in for a missing address or token. */
export function joiningOf(options: object): Joining {
  const { name, index, of, ...rest } = parseOptions(z.object(HOST_OPTIONS), options);
  const { nats = process.env.NATS_URL, token = process.env.NATS_TOKEN } = rest;
  if (!nats || name === undefined || index === undefined || of === undefined)
    throw new InputError('A host needs --nats, --name, --index and --of. See coppice host --help.');
  const { identity, pins } = rest;
  if (!identity !== !pins) throw new InputError('--identity and --pins go together. Give both, or neither.');
  if (index >= of) throw new InputError(`--index ${index} is not below --of ${of}. Hosts count from 0.`);
  return {
    ...{ name, index, of },
    ...parseOptions(z.object(MEMBERSHIP_OPTIONS), rest),
    access: { ...parseOptions(z.object(ACCESS_OPTIONS), rest), nats, token },
    pinning: identity && pins ? { identity, pins } : undefined,
  };
}

/** The options that `shape` declares, and the rest. */
export function splitOptions<All extends object, Shape extends object>(
  all: All,
  shape: Shape,
): [Pick<All, keyof Shape & keyof All>, Omit<All, keyof Shape>] {
  const those = (isDeclared: boolean): All =>
    Object.fromEntries(Object.entries(all).filter(([key]) => key in shape === isDeclared)) as All;
  return [those(true), those(false)];
}
