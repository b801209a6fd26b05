import * as z from 'zod/mini';
import { duration } from '../text.js';

/** Says why a run ended, and which host caused it. It has no free text, which could show the others a host's rows. */
export const exitReasonSchema = z.object({
  cause: z.enum([
    'done',
    'interrupted',
    'failed',
    'absent',
    'missing',
    'silent',
    'replaced',
    'regrouped',
    'unheard',
    'unreachable',
  ]),
  host: z.int(),
  seconds: z.optional(z.number()),
});

export type ExitReason = z.output<typeof exitReasonSchema>;

export function describeExit({ cause, host, seconds = 0 }: ExitReason): string {
  const time = duration(seconds);
  return {
    done: `Host ${host} has finished.`,
    interrupted: `Host ${host} was interrupted.`,
    failed: `Host ${host} stopped at an error, which its own output shows.`,
    absent: `Host ${host} did not join within ${time}. Start it with the same --name, or raise --wait.`,
    missing: `Host ${host} is not there.`,
    silent: `Host ${host} has shown no sign of life for ${time}.`,
    replaced: `Host ${host} has been started again.`,
    regrouped: `Host ${host} has called for a change of hosts.`,
    unheard: `Host ${host}'s mail has not got through for ${time}. The server may have lost it, or be out of room.`,
    unreachable: `Host ${host} has not reached the run's streams on the server for ${time}.`,
  }[cause];
}
