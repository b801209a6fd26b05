import { JetStreamApiError } from '@nats-io/jetstream';
import { PermissionViolationError } from '@nats-io/transport-node';
import { InputError, messageOf, RunError } from '../errors.js';
import { byteSize } from '../text.js';
import { MEMBERS_BYTES } from './nats-streams.js';

/** JetStream's codes for an account with too little storage, too many streams, or too low a limit for one stream. */
const OVER_LIMIT = [10_002, 10_027, 10_047, 10_120, 10_122];

/** Explains an error of the server's, if it is about what this user may publish or subscribe to. */
export function permissionError(error: unknown, address: string, run: string): InputError | undefined {
  if (!(error instanceof Error)) return undefined;
  if (!(error instanceof PermissionViolationError)) return permissionError(error.cause, address, run);
  const act = error.operation === 'publish' ? 'publish' : 'subscribe';
  return new InputError(
    `The NATS server at ${address} does not let this user ${act} to ${error.subject}. A host must publish to coppice.${run}.> and $JS.API.>, and subscribe to coppice.${run}.> and _INBOX.>. Allow those, or use other --creds or another --name.`,
  );
}

/** Explains why a host could not join. */
export function joinError(error: unknown, address: string, run: string): InputError | RunError {
  if (error instanceof InputError) return error;
  const refusal = `The NATS server at ${address} will not keep this run's streams: ${messageOf(error)}.`;
  if (error instanceof JetStreamApiError && OVER_LIMIT.includes(error.code)) {
    return new InputError(
      `${refusal} A run needs one stream, with ${byteSize(MEMBERS_BYTES)} on disk. Raise the account's limits, or use other --creds.`,
    );
  }
  if (error instanceof Error && error.name === 'JetStreamNotEnabled')
    return new InputError(`${refusal} Enable JetStream for this account, or use other --creds.`);
  return permissionError(error, address, run) ?? new RunError(refusal);
}
