import { workerData } from 'node:worker_threads';
import { type Endpoint, expose } from 'comlink';
import { Liaison } from '../src/hosts/liaison.js';

// The NATS client makes an Error for every reply that it gets, and the stack is most of its cost.
Error.stackTraceLimit = 0;
expose(new Liaison(), workerData as Endpoint);
