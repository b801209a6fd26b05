import { unescape as unescaped } from 'node:querystring';
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  type NatsConnection,
} from '@nats-io/transport-node';
import { InputError, messageOf, RunError } from '../errors.js';
import { readSmallFile } from '../files/small-file.js';

const CONNECT_MILLISECONDS = 4000;
const RECONNECT_MILLISECONDS = 200;

/** How to reach the server. None of this may go into a message, a log or a file, except `Server.address`. */
export interface ServerAccess {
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

/** If the first attempt fails, this throws at once. After that, the client reconnects until it is closed. */
export async function connectToServer(access: ServerAccess): Promise<Server> {
  const url = urlOf(access.nats);
  const address = `${url.hostname}:${url.port || 4222}`;
  const options: ConnectionOptions = {
    servers: address,
    name: 'coppice',
    timeout: CONNECT_MILLISECONDS,
    maxReconnectAttempts: -1,
    reconnectTimeWait: RECONNECT_MILLISECONDS,
    // Otherwise the client gathers a stack trace for every message.
    noAsyncTraces: true,
    ...credentialsOf(url, access),
    ...tlsOf(url, access),
  };
  const connection = await connect(options).catch((error) => {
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
    '--nats is not an address such as nats://example.org:4222 or tls://example.org. In a password, write / ? and # as %2F, %3F and %23.',
  );
}

function credentialsOf(url: URL, { token, creds }: ServerAccess): ConnectionOptions {
  const [user, pass] = [url.username, url.password].map((part) => unescaped(part));
  if (creds) return { authenticator: credsAuthenticator(readSmallFile(creds)) };
  return pass ? { user, pass } : { token: user || token };
}

function tlsOf(url: URL, { tlsCa, tlsCert, tlsKey }: ServerAccess): ConnectionOptions {
  if (url.protocol !== 'tls:' && !tlsCa && !tlsCert) return {};
  const [ca, cert, key] = [tlsCa, tlsCert, tlsKey].map((path) => path && readSmallFile(path).toString());
  return { tls: { ca, cert, key } };
}
