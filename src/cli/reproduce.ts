import { join } from 'node:path';
import * as z from 'zod/mini';
import { jsonText } from '../files/json.js';
import { REPORT_FILE } from '../files/output-files.js';
import { OutputFolder } from '../files/output-folder.js';
import { parseOptions, text } from '../options/kinds.js';
import { EXPERIMENT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { DEFAULT_SEED } from '../random.js';
import { saveWithPage } from '../report/page.js';
import { findingsTable, reproductionVerdict } from '../studies/reproduce/claims.js';
import type { Outcome } from '../studies/reproduce/finding.js';
import { reproduce } from '../studies/reproduce/reproduction.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { interruption } from './interruption.js';
import { createLogger } from './logger.js';
import { alignedTable } from './summary.js';
import { OUTPUT_OPTIONS } from './training-command.js';

const RECORD_FILE = 'reproduce.json';
const DEFAULT_FOLDER = 'reproduction';
const SHAPE = {
  out: text(`Folder for report.html and ${RECORD_FILE}; ${DEFAULT_FOLDER} by default`, 'a folder'),
  force: OUTPUT_OPTIONS.force,
  seed: OPTION_GROUPS.Model.seed,
  ...EXPERIMENT_OPTIONS,
  json: OUTPUT_OPTIONS.json,
  logLevel: OUTPUT_OPTIONS.logLevel,
};

export const reproduceCommand: Command = {
  name: 'reproduce',
  describe: "Remake both papers' figures, in one report",
  positionals: {},
  flags: { 'In and out': SHAPE },
  examples: [
    ['', `Write ${DEFAULT_FOLDER}/report.html`],
    ['--seed 2 --out second', 'The same with other random draws'],
  ],
  async execute(flags) {
    const options = parseOptions(z.object(SHAPE), pick(flags, SHAPE));
    const {
      out = DEFAULT_FOLDER,
      seed = DEFAULT_SEED,
      dataDir = process.env.COPPICE_DATA,
      json = false,
    } = options;
    const context = {
      seed,
      dataDir,
      logger: createLogger(options.logLevel ?? 'info', json),
      signal: interruption(),
    };
    await OutputFolder.hold(out, { kind: 'reproduce', force: options.force }, async (folder) => {
      const show = (outcome: Outcome): unknown => json || process.stdout.write(textOf(outcome));
      const { record, page } = await reproduce(context, show);
      await saveWithPage(folder, () => page, { [RECORD_FILE]: jsonText(record) });
      const { word } = reproductionVerdict(record.sections);
      process.stdout.write(
        json ? jsonText(record) : `${word} The checks and the figures are in ${join(out, REPORT_FILE)}\n`,
      );
    });
  },
};

function textOf(outcome: Outcome): string {
  return `${outcome.heading}\n${outcome.missing ? `Not run. ${outcome.missing}\n` : alignedTable(findingsTable(outcome))}\n`;
}
