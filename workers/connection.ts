import { workerData } from 'node:worker_threads';
import { type Endpoint, expose } from 'comlink';
import { HostConnection } from '../src/hosts/host-connection.js';

// The NATS client makes an Error for every reply that it gets, and the stack is most of its cost.
Error.stackTraceLimit = 0;
expose(new HostConnection(), workerData as Endpoint);
