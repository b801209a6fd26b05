import { setTimeout } from 'node:timers/promises';
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream';
import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { exitReasonSchema } from './exit-reason.js';
import type { NatsStreams } from './nats-streams.js';

/** An entry that stays the same this long was left by a host that is gone. */
const STALE_MILLISECONDS = 3000;
const POLL_MILLISECONDS = 100;

const id = z.string().check(z.regex(/^[\w-]{1,64}$/));

/** The first four fields must stay as they are in every release, so that hosts can tell when their versions differ. */
const entrySchema = z.object({
  id,
  version: z.string(),
  of: z.int(),
  /** Rises each time that the host writes its entry. */
  beat: z.int(),
  /** Whether it goes on when others are lost; and whether its run has begun, so that it need not wait for them all. */
  continues: z.optional(z.boolean()),
  hasBegun: z.optional(z.boolean()),
  /** Counts the views that it has left. */
  views: z.optional(z.int()),
  /** Once a host has seen all the others, it adds their mail's ids and the number of frames that it has sent to each. */
  ids: z.optional(z.array(id)),
  sent: z.optional(z.array(z.number())),
  left: z.optional(exitReasonSchema),
});

/** What one host publishes about itself in the members' stream. */
export type MemberEntry = z.output<typeof entrySchema>;

/** Stands in a view for a host that is not in it. */
export const ABSENT = 'absent';

/** A host's mail has a new id in each view, so that none is taken for another view's. */
export function mailIdOf({ id, views }: MemberEntry): string {
  return views ? `${id}-${views}` : id;
}

export async function readEntry(
  streams: NatsStreams,
  host: number,
): Promise<{ entry?: MemberEntry; revision: number }> {
  // The ordinary request can crash nats-server 2.9, if it comes while another host is making the stream.
  const stored = await streams.manager.direct.getMessage(streams.members, {
    last_by_subj: streams.entrySubject(host),
  });
  const revision = stored?.seq ?? 0;
  try {
    return { entry: entrySchema.parse(stored?.json()), revision };
  } catch {
    return { revision };
  }
}

/** If a `revision` is given, the write fails unless the stored entry still has that revision. */
export async function writeEntry(
  streams: NatsStreams,
  host: number,
  entry: MemberEntry,
  revision?: number,
): Promise<void> {
  const expect = revision === undefined ? undefined : { lastSubjectSequence: revision };
  await streams.client.publish(streams.entrySubject(host), JSON.stringify(entry), { expect });
}

export function takenError({ name }: NatsStreams, host: number): InputError {
  return new InputError(
    `The run ${name} already has a host ${host}. Give this one another --index, or its run another --name.`,
  );
}

/** Registers this host under its index, unless a living host has that index. Returns the id of the one that had it. */
export async function claimEntry(
  streams: NatsStreams,
  host: number,
  entry: MemberEntry,
): Promise<string | undefined> {
  const taken = takenError(streams, host);
  const { entry: earlier, revision } = await readEntry(streams, host);
  const mayBeHeld = earlier && !earlier.left && earlier.id !== entry.id;
  for (let waited = 0; mayBeHeld && waited < STALE_MILLISECONDS; waited += POLL_MILLISECONDS) {
    await setTimeout(POLL_MILLISECONDS);
    if ((await readEntry(streams, host)).revision !== revision) throw taken;
  }
  await writeEntry(streams, host, entry, revision).catch((error) => {
    throw error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamWrongLastSequence
      ? taken
      : error;
  });
  return earlier?.id;
}
