import * as z from 'zod/mini';
import type { Frame, ReadOptions } from '../data/frame.js';
import { chunksIn } from '../inputs/file-chunks.js';
import { once } from '../logger.js';
import { listOf, parseOptions, text, toggle } from '../options/kinds.js';
import { DATA_OPTIONS } from '../options/options.js';
import { loadModel } from '../prediction/model.js';
import { StreamScores } from '../prediction/stream-scores.js';
import { readForModel, readOptionsFor, type Schema } from '../preprocessing/for-model.js';
import { scoreList } from '../report/run-summary.js';
import { counted } from '../text.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { interruption } from './interruption.js';
import { takeKeptColumns, verbatimNames } from './kept-columns.js';
import { createLogger } from './logger.js';
import { OutputFile } from './output-file.js';
import { csvPrinter, jsonPrinter } from './predictions.js';
import { OUTPUT_OPTIONS } from './training-command.js';

const { missing, decimal, header, sheet } = DATA_OPTIONS;
const PREDICT_OPTIONS = {
  keep: listOf(
    text('', "a column's name or number"),
    'Columns to copy beside each prediction, such as an id',
  ),
  out: text('File to write instead of stdout; it is replaced only once it is whole', 'a file'),
  probabilities: toggle("Add each class's probability; the default under the logistic loss"),
  outputs: toggle("Add the model's output for each class"),
  json: toggle('Print the predictions and scores as JSON'),
  missing,
  decimal,
  header,
  sheet,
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
  examples: [
    ['run new-homes.csv > prices.csv', 'Predict with the model that --out run saved'],
    ['run new-homes.csv --keep id --out prices.csv', "Put each home's id beside its price"],
  ],
  async execute(flags) {
    const {
      model = '',
      files = [],
      out,
      logLevel = 'info',
      ...options
    } = parseOptions(z.object(SHAPE), pick(flags, SHAPE));
    const { keep = [], probabilities, outputs, json = false, ...dialect } = options;
    const file = out === undefined ? undefined : new OutputFile(out, '--out', [model, ...files]);
    const logger = createLogger(logLevel, json);
    const loaded = await loadModel(model);
    const { architecture } = loaded;
    const notice = once((text) => logger.info(text));
    const showsProbabilities = probabilities ?? architecture.output.loss === 'logistic';
    const temperature = showsProbabilities ? loaded.requireTemperature() : undefined;
    const printer = json ? jsonPrinter(loaded, temperature) : csvPrinter(loaded, temperature, outputs);
    const scores = new StreamScores(architecture);
    // A file's draft has to be removed at Ctrl-C.
    const reading = { ...dialect, verbatim: verbatimNames(keep), signal: file && interruption() };

    let scored: ReturnType<StreamScores['finish']>;
    async function* printed(): AsyncGenerator<string> {
      for await (const frames of chunksOf(architecture, files, reading)) {
        const kept = takeKeptColumns(frames, keep, architecture.input.key);
        const chunk = loaded.outputsOf(frames, frames.length > 1 ? notice : undefined);
        scores.add(chunk.frame, chunk.outputs);
        yield printer.print(chunk, kept);
      }
      scored = scores.finish(notice);
      yield* printer.finish(scored?.scores);
    }
    await (file ? file.write(printed()) : writeToStdout(printed()));
    if (scored && !json)
      process.stderr.write(`${scoreList(scored.scores)}, on ${counted(scored.rows, 'row')}\n`);
  },
};

/** Each chunk has a frame for each file. Several files are read whole, since their rows have to be matched. */
async function* chunksOf(
  schema: Schema,
  files: readonly string[],
  given: ReadOptions,
): AsyncGenerator<Frame[]> {
  if (files.length > 1) yield await readForModel(schema, files, given);
  else for await (const frame of chunksIn(files[0], readOptionsFor(schema, given))) yield [frame];
}

/** Waits for the reader, so that the text does not pile up in memory, and stops when the reader has gone. */
async function writeToStdout(texts: AsyncIterable<string>): Promise<void> {
  for await (const text of texts) {
    if (await new Promise((written) => process.stdout.write(text, written))) return;
  }
}
