import * as z from 'zod/mini';
import { listOf, parseOptions, text, toggle } from '../options/kinds.js';
import { DATA_OPTIONS } from '../options/options.js';
import { loadModel } from '../prediction/model.js';
import { readForModel } from '../preprocessing/for-model.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { createLogger } from './logger.js';
import { printPredictions } from './predictions.js';
import { OUTPUT_OPTIONS } from './training-command.js';

const { missing, decimal, header } = DATA_OPTIONS;
const PREDICT_OPTIONS = {
  missing,
  decimal,
  header,
  outputs: toggle("Add the model's output for each class"),
  json: toggle('Print the predictions and scores as JSON'),
  logLevel: OUTPUT_OPTIONS.logLevel,
};
const SHAPE = { ...PREDICT_OPTIONS, model: text('', 'a path'), files: listOf(text('', 'a path'), '') };

export const predictCommand: Command = {
  name: 'predict',
  describe: "Print a model's predictions as CSV",
  positionals: {
    '<model>': 'A run folder, or a model.safetensors',
    '<files..>':
      'Rows to predict; a file for each agent, if training had that. If the target is there, scores go to stderr',
  },
  flags: { 'In and out': PREDICT_OPTIONS },
  examples: [['run new-homes.csv > prices.csv', 'Predict with the model that --out run saved']],
  async execute(flags) {
    const {
      model = '',
      files = [],
      outputs,
      json = false,
      logLevel = 'info',
      ...dialect
    } = parseOptions(z.object(SHAPE), pick(flags, SHAPE));
    const logger = createLogger(logLevel, json);
    const loaded = await loadModel(model);
    const frames = await readForModel(loaded.architecture, files, dialect);
    await printPredictions(
      loaded,
      loaded.answer(frames, (notice) => logger.info(notice)),
      { outputs, json },
    );
  },
};
