import { once } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import { type Endpoint, expose } from 'comlink';
import type { HostPort } from '../src/cluster/host-port.js';
import { WorkerService } from '../src/cluster/worker-service.js';
import { beat, showHeartbeatIn } from '../src/heartbeat.js';

/** The task lasts as long as the run, so that the pool reports a thread that dies at any point in it. */
export default async function serve(task: {
  port: MessagePort;
  heartbeat: Int32Array;
  hostPort?: HostPort;
}): Promise<void> {
  const { port, heartbeat, hostPort } = task;
  showHeartbeatIn(heartbeat);
  port.on('message', beat);
  expose(new WorkerService(hostPort), port as unknown as Endpoint);
  await once(port, 'close');
}
