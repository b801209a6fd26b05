import { join } from 'node:path';
import { writeAtomically } from '../dist/src/files/atomic-write.js';
import { Random } from '../dist/src/random.js';
import { byteSize, duration, grouped } from '../dist/src/text.js';
import { coppiceCommand, outputOf, peakBytes, timed } from './command.js';
import { inScratchFolder, interleave, startTable } from './measure.js';
import { PYTHON, peerPath } from './numpy.js';

const COLUMNS = 20;

function* lines(rows) {
  const random = new Random(1, 'large csv');
  yield `${Array.from({ length: COLUMNS }, (_, column) => `x${column}`)},y\n`;
  for (let row = 0; row < rows; row++) {
    const x = Array.from({ length: COLUMNS }, (_, column) => random.uniform(-1, column + 1));
    const y = Math.sin(x[0] + x[1]) + x[2] * x[3] + random.uniform(-0.1, 0.1);
    yield `${[...x, y].map((value) => value.toFixed(5))}\n`;
  }
}

export async function largeCsv() {
  const columns = ['Rows', 'Time', 'NumPy', 'v NumPy', 'Peak memory', "NumPy's", 'With the default --c auto'];
  const row = startTable('From a CSV of 20 columns to a saved model, L = 200, C = 1', columns);
  for (const rows of [100_000, 1_000_000]) {
    await inScratchFolder(async (folder) => {
      const file = join(folder, 'rows.csv');
      await writeAtomically(file, lines(rows));
      const options = [
        '--target',
        'y',
        '--hidden',
        '200',
        '--test-fraction',
        '0',
        '--out',
        folder,
        '--force',
      ];
      const auto = coppiceCommand('train', file, ...options);
      const coppice = [...auto, '--c', '1'];
      outputOf(coppice);
      const numpy = [PYTHON, peerPath('large_csv.py'), file, folder];
      const { gap } = outputOf(numpy);
      if (!(gap < 1e-6)) throw new Error(`NumPy disagrees with Coppice, by ${gap}.`);
      const { time, speedUp } = await interleave(
        { coppice: timed(coppice), numpy: timed(numpy), auto: timed(auto) },
        3,
      );
      const [own, peer, chosen] = ['coppice', 'numpy', 'auto'].map((name) => duration(time(name)));
      row(
        grouped(rows),
        own,
        peer,
        speedUp('coppice', 'numpy'),
        byteSize(peakBytes(auto)),
        byteSize(peakBytes(numpy)),
        chosen,
      );
    });
  }
}
