import { join } from 'node:path';
import { REPORT_FILE } from '../files/output-files.js';
import { OutputFolder } from '../files/output-folder.js';
import { readReportData } from '../formats/report-file.js';
import { pageFiles } from '../report/page.js';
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
    await OutputFolder.hold(folder, { kind: 'report', force: true }, async (output) =>
      output.replace(await pageFiles(runPage(await readReportData(folder)))),
    );
    process.stdout.write(`${join(folder, REPORT_FILE)}\n`);
  },
};
