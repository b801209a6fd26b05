import type { Socket } from 'node:net';
import { unescape as unescaped } from 'node:querystring';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  type NatsConnection,
} from '@nats-io/transport-node';
import { InputError, messageOf, RunError } from '../errors.js';
import { codeOf } from '../files/failures.js';
import { readSmallFile } from '../files/small-file.js';

const CONNECT_MILLISECONDS = 4000;
const RECONNECT_MILLISECONDS = 200;
/** A server that hangs is left after three pings, which leaves most of the timeout in which to find another. */
const PINGS_PER_TIMEOUT = 10;
const PING_SECONDS = { least: 1, most: 120 };

/** How to reach the server. None of this may go into a message, a log or a file, except `Server.address`. */
export interface ServerAccess {
  /** One address, or a cluster's with commas between them. */
  readonly nats: string;
  readonly token?: string;
  readonly creds?: string;
  readonly tlsCa?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
}

export interface Server {
  readonly connection: NatsConnection;
  readonly address: string;
}

/** If no server answers at first, this throws at once. After that, the client reconnects until it is closed. */
export async function connectToServer(access: ServerAccess, timeout: number): Promise<Server> {
  const urls = urlsOf(access.nats);
  const servers = urls.map(({ hostname, port }) => `${hostname}:${port || 4222}`);
  const address = servers.join(', ');
  const { least, most } = PING_SECONDS;
  const options: ConnectionOptions = {
    servers,
    // Hosts with the same list then share a server, which saves their mail a hop.
    noRandomize: true,
    name: 'coppice',
    timeout: CONNECT_MILLISECONDS,
    maxReconnectAttempts: -1,
    reconnectTimeWait: RECONNECT_MILLISECONDS,
    pingInterval: 1e3 * Math.min(most, Math.max(least, timeout / PINGS_PER_TIMEOUT)),
    // Otherwise the client gathers a stack trace for every message.
    noAsyncTraces: true,
    ...credentialsOf(urls, access),
  };
  const tls = tlsOf(access);
  const asksForTls = urls.some(({ protocol }) => protocol === 'tls:') || access.tlsCa || access.tlsCert;
  const connecting = asksForTls
    ? connect({ ...options, tls })
    : // A server may insist on TLS, which the client then starts without our check of the certificate.
      connect(options).catch((error) =>
        codeOf(error) === 'ERR_TLS_CERT_ALTNAME_INVALID'
          ? connect({ ...options, tls })
          : Promise.reject(error),
      );
  const connection = await connecting.catch((error) => {
    const cause = messageOf(error);
    const fix = /authoriz|authentic|credentials/i.test(cause)
      ? 'Check --token or --creds'
      : /certificate|tls|ssl/i.test(cause)
        ? 'Check --tls-ca, and that the server has TLS'
        : 'Check --nats, or start one with nats-server -js';
    throw new RunError(`Cannot use the NATS server at ${address}: ${cause.split('\n')[0]}. ${fix}.`);
  });
  if (connection.info?.jetstream) return { connection, address };
  await connection.close();
  throw new RunError(`The NATS server at ${address} has no JetStream. Start it with -js.`);
}

/** A comma before an `@` is part of a password, unless another URL begins there. */
function urlsOf(list: string): URL[] {
  const parts = list
    .split(/,\s*(?=\w+:\/\/)/)
    .flatMap((part) => part.match(/[^,@][^@]*@[^,]*|[^,]+/g) ?? ['']);
  return parts.map((part) => urlOf(part.trim()));
}

function urlOf(text: string): URL {
  const whole = text.includes('://') ? text : `nats://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  // With a slash or the like in a password, the part before it would pass for the host.
  if (
    url?.hostname &&
    /^(nats|tls):$/.test(url.protocol) &&
    `${url.pathname}${url.search}${url.hash}`.length < 2
  )
    return url;
  throw new InputError(
    '--nats is not an address such as nats://example.org:4222 or tls://example.org, or several with commas between them. In a password, write / ? and # as %2F, %3F and %23.',
  );
}

function credentialsOf(urls: readonly URL[], { token, creds }: ServerAccess): ConnectionOptions {
  if (creds) return { authenticator: credsAuthenticator(readSmallFile(creds)) };
  const [url = urls[0], ...others] = urls.filter(({ username, password }) => username || password);
  if (others.some(({ username, password }) => username !== url.username || password !== url.password))
    throw new InputError(
      "The addresses in --nats have different credentials. A cluster's servers take the same.",
    );
  const [user, pass] = [url.username, url.password].map((part) => unescaped(part));
  return pass ? { user, pass } : { token: user || token };
}

function tlsOf({ tlsCa, tlsCert, tlsKey }: ServerAccess): ConnectionOptions['tls'] {
  const [ca, cert, key] = [tlsCa, tlsCert, tlsKey].map((path) => path && readSmallFile(path).toString());
  // The client hands all of these to Node, though its types list fewer.
  const options = { ca, cert, key, checkServerIdentity: checkDialledServer };
  return options;
}

/**
 * The client gives Node no name for a server that it dials by IP address, and Node then checks the certificate against
 * `localhost`. Node calls this on the options of one attempt, whose socket shows which of a cluster's servers it is.
 */
function checkDialledServer(
  this: { servername?: string; socket: Socket },
  _name: string,
  certificate: PeerCertificate,
): Error | undefined {
  return checkServerIdentity(this.servername || String(this.socket.remoteAddress), certificate);
}
