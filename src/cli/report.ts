import { join } from 'node:path';
import { REPORT_FILE, writeReport } from '../report/page.js';
import { readPortrait } from '../report/run/portrait.js';
import { runPage } from '../report/run/run-page.js';
import type { Command } from './command.js';

export const reportCommand: Command = {
  name: 'report',
  describe: "Make a run's report.html and its SVG figures again",
  positionals: { '<run>': 'The --out folder of a run' },
  flags: {},
  examples: [['run', 'Write run/report.html']],
  async execute(flags) {
    const folder = flags.run as string;
    await writeReport(folder, runPage(await readPortrait(folder)));
    process.stdout.write(`${join(folder, REPORT_FILE)}\n`);
  },
};
