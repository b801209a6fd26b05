// The options that only a host has, for the command and the library alike.

import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import type { ServerAccess } from '../hosts/server.js';
import { choice, described, parseOptions, positive, text, whole } from '../options/kinds.js';
import { refusalsOf } from '../plan/features.js';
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

export const HOST_OPTIONS = { ...IDENTITY_OPTIONS, ...MEMBERSHIP_OPTIONS, ...ACCESS_OPTIONS };

export type MembershipOptions = z.output<z.ZodMiniObject<typeof MEMBERSHIP_OPTIONS>>;

/** Who a host is, and how it reaches the others. */
export interface Joining extends MembershipOptions {
  readonly name: string;
  readonly index: number;
  readonly of: number;
  readonly access: ServerAccess;
}

/** The same reason rules out `--fail`. */
export function checkOnLoss({ onLoss }: MembershipOptions, solver?: string): void {
  if (onLoss === 'continue' && solver !== undefined && splitsColumns(solver))
    throw new InputError(
      `${solver} cannot take --on-loss continue, since ${refusalsOf(solver).membership}. Use --checkpoint, and resume when the host is back.`,
    );
}

/** Other options are passed over. The environment stands in for a missing address or token. */
export function joiningOf(options: object): Joining {
  const { name, index, of, ...rest } = parseOptions(z.object(HOST_OPTIONS), options);
  const { nats = process.env.NATS_URL, token = process.env.NATS_TOKEN } = rest;
  if (!nats || name === undefined || index === undefined || of === undefined)
    throw new InputError('A host needs --nats, --name, --index and --of. See coppice host --help.');
  if (index >= of) throw new InputError(`--index ${index} is not below --of ${of}. Hosts count from 0.`);
  return {
    ...{ name, index, of },
    ...parseOptions(z.object(MEMBERSHIP_OPTIONS), rest),
    access: { ...parseOptions(z.object(ACCESS_OPTIONS), rest), nats, token },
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
