// The library's ways to train, on the calling thread unless the options name a number of workers.
import * as coppice from '../../src/index.js';
import { threadsIfAsked } from './inline-workers.js';

export const train = (data, options) => coppice.train(data, threadsIfAsked(options));
export const runExperiment = (name, options) => coppice.runExperiment(name, threadsIfAsked(options));
export const openNetwork = (data, options) => coppice.openNetwork(data, threadsIfAsked(options));
