import { statSync } from 'node:fs';
import { join } from 'node:path';
import { byteSize, duration } from '../dist/src/text.js';
import { coppiceCommand, timed } from './command.js';
import { inScratchFolder, interleave, startTable } from './measure.js';

const RUNS = [
  'mnist --nodes 1000 --rounds 300',
  'mnist --nodes 10000 --rounds 300',
  'sinc --rounds 1000000 --tol 0',
  'a9a',
];

/** What a run's folder, with its report, adds to the same run without one. */
export async function reports() {
  const row = startTable('Reports', ['coppice run', 'Without --out', 'Added by --out', 'report.html']);
  for (const run of RUNS) {
    await inScratchFolder(async (folder) => {
      const words = ['run', ...run.split(' ')];
      const { time } = await interleave(
        {
          bare: timed(coppiceCommand(...words)),
          saved: timed(coppiceCommand(...words, '--out', folder, '--force')),
        },
        5,
      );
      const { size } = statSync(join(folder, 'report.html'));
      row(run, duration(time('bare')), duration(time('saved') - time('bare')), byteSize(size));
    });
  }
}
