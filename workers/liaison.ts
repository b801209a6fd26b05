import { workerData } from 'node:worker_threads';
import { type Endpoint, expose } from 'comlink';
import { Liaison } from '../src/hosts/liaison.js';

expose(new Liaison(), workerData as Endpoint);
