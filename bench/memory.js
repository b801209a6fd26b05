import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModel } from '../dist/src/index.js';
import { Random } from '../dist/src/random.js';
import { byteSize, duration, grouped } from '../dist/src/text.js';
import { coppiceCommand, measured } from './command.js';
import { inScratchFolder, requireAgreement, startTable } from './measure.js';

const COLUMNS = 20;
const CAP = 400e6;
/** The file repeats this many rows, since writing ten million different ones would take longer than learning them. */
const BLOCK_ROWS = 100_000;

function block() {
  const random = new Random(1, 'memory');
  const lines = Array.from({ length: BLOCK_ROWS }, () => {
    const x = Array.from({ length: COLUMNS }, (_, column) => random.uniform(-1, column + 1));
    const y = Math.sin(x[0] + x[1]) + x[2] * x[3] + random.uniform(-0.1, 0.1);
    return `${[...x, y].map((value) => value.toFixed(5))}\n`;
  });
  return Buffer.from(lines.join(''));
}

/** The command's output is thrown away, since predictions would fill the memory of this process. */
const costsOf = (args) =>
  measured(['sh', '-c', '"$@" > /dev/null && echo null', 'sh', ...coppiceCommand(...args)]);

const chosenC = (run) => JSON.parse(readFileSync(join(run, 'result.json'), 'utf8')).settings.c;

export async function memory() {
  const columns = ['Command', 'Rows', 'Time', 'Peak memory', 'Growth in time', 'Growth in memory'];
  const row = startTable('A CSV of 20 columns, L = 200, with --c auto and a fifth held out', columns);
  await inScratchFolder(async (folder) => {
    const [file, held, passed] = ['rows.csv', 'held', 'passed'].map((name) => join(folder, name));
    const train = ['train', file, '--target', 'y', '--hidden', '200', '--force', '--out'];
    const commands = {
      train: [...train, held],
      'train --memory 400MB': [...train, passed, '--memory', String(CAP)],
      predict: ['predict', passed, file],
    };
    const [bytes, first] = [block(), {}];
    writeFileSync(file, `${Array.from({ length: COLUMNS }, (_, column) => `x${column}`)},y\n`);
    let written = 0;
    for (const rows of [1e6, 1e7]) {
      for (; written < rows; written += BLOCK_ROWS) appendFileSync(file, bytes);
      for (const [name, args] of Object.entries(commands)) {
        // Holding ten million rows would take gigabytes, and too long.
        if (name === 'train' && first[name]) continue;
        const own = costsOf(args);
        const growth = ['seconds', 'bytes'].map((key) =>
          first[name] ? `${(own[key] / first[name][key]).toFixed(1)}×` : '',
        );
        first[name] ??= own;
        row(`\`${name}\``, grouped(rows), duration(own.seconds), byteSize(own.bytes), ...growth);
        if (name !== 'train' && own.bytes > CAP) throw new Error(`${name} took more than ${byteSize(CAP)}.`);
      }
      if (rows > 1e6) break;
      if (chosenC(passed) !== chosenC(held)) throw new Error('The run in passes chose another C.');
      requireAgreement(
        'The run in passes',
        (await loadModel(passed)).beta,
        (await loadModel(held)).beta,
        1e-5,
      );
    }
  });
}
