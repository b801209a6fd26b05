export { InputError, RunError } from './errors.js';
export type { ExperimentName } from './experiments/experiments.js';
export type { Graph } from './graph/graph.js';
export type { Model } from './model/model.js';
export type { Scores } from './model/scores.js';
export { type ExperimentOptions, runExperiment } from './training/experiment.js';
export type { Logger, Progress } from './training/hooks.js';
export type { Observation, Result, Status } from './training/result.js';
export type { Run } from './training/run.js';
