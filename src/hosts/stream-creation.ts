import { setTimeout } from 'node:timers/promises';
import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  jetstreamManager,
  type StreamConfig,
} from '@nats-io/jetstream';
import { type NatsConnection, TimeoutError } from '@nats-io/transport-node';
import { RunError } from '../errors.js';

const REQUEST_MILLISECONDS = 1500;
const PAUSE_MILLISECONDS = 100;
/** JetStream's codes for a stream that exists with other settings, a cluster with no leader, and a stream with none. */
const NAME_IN_USE = 10_058;
const NO_LEADER = [10_008, 10_118];

export type StreamSettings = Partial<StreamConfig> & { readonly name: string };

const hasCode = (error: unknown, ...codes: number[]): boolean =>
  error instanceof JetStreamApiError && codes.includes(error.code);

/** A stream of that name which exists already is left as it is. */
export async function addStream({ streams }: JetStreamManager, settings: StreamSettings): Promise<void> {
  await streams.add(settings).catch((error) => hasCode(error, NAME_IN_USE) || Promise.reject(error));
}

/**
 * Returns once the stream exists and has a leader. A cluster drops requests while it elects one, or while another host
 * is making the same stream, so each is soon given up and made again, for up to `timeout` seconds.
 */
export async function createOnCluster(
  connection: NatsConnection,
  settings: StreamSettings,
  timeout: number,
): Promise<void> {
  const deadline = performance.now() + 1e3 * timeout;
  const manager = await jetstreamManager(connection, { timeout: REQUEST_MILLISECONDS, checkAPI: false });
  for (; ; await setTimeout(PAUSE_MILLISECONDS)) {
    try {
      if (await isReady(manager, settings)) return;
    } catch (error) {
      if (!(error instanceof TimeoutError || hasCode(error, ...NO_LEADER))) throw error;
    }
    if (performance.now() > deadline)
      throw new RunError('its cluster has elected no leader, for which most of its servers must be up');
  }
}

async function isReady(manager: JetStreamManager, settings: StreamSettings): Promise<boolean> {
  try {
    return Boolean((await manager.streams.info(settings.name)).cluster?.leader);
  } catch (error) {
    if (!hasCode(error, JetStreamApiCodes.StreamNotFound)) throw error;
  }
  await addStream(manager, settings).catch((error) =>
    // The cluster may have too few servers up for several copies, or the account too little room.
    error instanceof JetStreamApiError && !hasCode(error, ...NO_LEADER)
      ? addStream(manager, { ...settings, num_replicas: 1 })
      : Promise.reject(error),
  );
  return false;
}
