import * as z from 'zod/mini';
import type { Frame } from '../data/frame.js';
import { chunksIn } from '../inputs/file-chunks.js';
import { once } from '../logger.js';
import { listOf, parseOptions, text, toggle } from '../options/kinds.js';
import { DATA_OPTIONS } from '../options/options.js';
import { loadModel } from '../prediction/model.js';
import { StreamScores } from '../prediction/stream-scores.js';
import { readForModel, readOptionsFor } from '../preprocessing/for-model.js';
import { scoreList } from '../report/run-summary.js';
import { counted } from '../text.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { createLogger } from './logger.js';
import { csvPrinter, jsonPrinter } from './predictions.js';
import { OUTPUT_OPTIONS } from './training-command.js';

const { missing, decimal, header, sheet } = DATA_OPTIONS;
const PREDICT_OPTIONS = {
  missing,
  decimal,
  header,
  sheet,
  probabilities: toggle("Add each class's probability; the default under the logistic loss"),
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
      probabilities,
      outputs,
      json = false,
      logLevel = 'info',
      ...dialect
    } = parseOptions(z.object(SHAPE), pick(flags, SHAPE));
    const logger = createLogger(logLevel, json);
    const loaded = await loadModel(model);
    const { architecture } = loaded;
    const notice = once((text) => logger.info(text));
    const showsProbabilities = probabilities ?? architecture.output.loss === 'logistic';
    const temperature = showsProbabilities ? loaded.requireTemperature() : undefined;
    const printer = json ? jsonPrinter(loaded, temperature) : csvPrinter(loaded, temperature, outputs);
    const scores = new StreamScores(architecture);
    const answer = async (frames: readonly Frame[]): Promise<void> => {
      const chunk = loaded.outputsOf(frames, frames.length > 1 ? notice : undefined);
      scores.add(chunk.frame, chunk.outputs);
      await printer.print(chunk);
    };
    // Several files are read whole, since their rows have to be matched.
    if (files.length > 1) await answer(await readForModel(architecture, files, dialect));
    else {
      for await (const frame of chunksIn(files[0], readOptionsFor(architecture, dialect))) {
        await answer([frame]);
        if (process.stdout.destroyed) return;
      }
    }
    const scored = scores.finish(notice);
    await printer.finish(scored?.scores);
    if (scored && !json)
      process.stderr.write(`${scoreList(scored.scores)}, on ${counted(scored.rows, 'row')}\n`);
  },
};
