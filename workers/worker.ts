import { once } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import { type Endpoint, expose } from 'comlink';
import { type AgentJob, AgentStation } from '../src/cluster/agent-station.js';
import type { Commons } from '../src/cluster/commons.js';
import { Desk } from '../src/cluster/desk.js';
import type { Job } from '../src/cluster/job.js';
import type { LineEnd } from '../src/cluster/line.js';
import { Station } from '../src/cluster/station.js';
import { beat, showPulseIn } from '../src/pulse.js';

let station: Station | AgentStation;
let desk: Desk | undefined;
let line: LineEnd | undefined;

const service = {
  open(job: Job, commons: Commons, worker: number): void {
    desk ??= new Desk(commons.backend);
    station = new Station(job, commons, worker, desk, line);
  },
  openAgents(job: AgentJob, commons: Commons, worker: number): void {
    station = new AgentStation(job, commons, worker, line);
  },
  get station(): Station | AgentStation {
    return station;
  },
};

export type WorkerService = typeof service;

/** The task lasts as long as the run, so that the pool reports a thread that dies at any point in it. */
export default async function serve(task: {
  port: MessagePort;
  pulse: Int32Array;
  line?: LineEnd;
}): Promise<void> {
  const { port, pulse } = task;
  line = task.line;
  showPulseIn(pulse);
  port.on('message', beat);
  expose(service, port as unknown as Endpoint);
  await once(port, 'close');
}
