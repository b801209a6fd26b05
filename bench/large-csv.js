import { join } from 'node:path';
import { writeAtomically } from '../dist/src/files/atomic-write.js';
import { Random } from '../dist/src/random.js';
import { byteSize, duration, grouped } from '../dist/src/text.js';
import { coppiceCommand, measured } from './command.js';
import { inScratchFolder, interleave, startTable } from './measure.js';
import { PYTHON, peerPath } from './numpy.js';

const COLUMNS = 20;
/** A longer file repeats these rows, since making them takes longer than learning them. */
const DISTINCT_ROWS = 100_000;
const TEXT_COLUMNS = 4;
const WORDS = ['north', 'south', 'east', 'west', 'centre'];
const GAP_SHARE = 0.05;

function* lines(rows, isMixed) {
  const random = new Random(1, 'large csv');
  const cellOf = (value, column) => {
    if (isMixed && random.uniform() < GAP_SHARE) return '';
    return isMixed && column >= COLUMNS - TEXT_COLUMNS
      ? WORDS[random.integer(WORDS.length)]
      : value.toFixed(5);
  };
  const block = Array.from({ length: DISTINCT_ROWS }, () => {
    const x = Array.from({ length: COLUMNS }, (_, column) => random.uniform(-1, column + 1));
    const y = Math.sin(x[0] + x[1]) + x[2] * x[3] + random.uniform(-0.1, 0.1);
    return `${x.map(cellOf)},${y.toFixed(5)}\n`;
  }).join('');
  yield `${Array.from({ length: COLUMNS }, (_, column) => `x${column}`)},y\n`;
  for (let row = 0; row < rows; row += DISTINCT_ROWS) yield block;
}

/** Gives `work` a file, a folder, and the command that trains on the one and saves in the other. */
function withFile(rows, isMixed, work) {
  return inScratchFolder(async (scratch) => {
    const [file, folder] = [join(scratch, 'rows.csv'), join(scratch, 'run')];
    await writeAtomically(file, lines(rows, isMixed));
    const options = '--target y --hidden 200 --test-fraction 0 --force --out'.split(' ');
    await work(file, folder, coppiceCommand('train', file, ...options, folder));
  });
}

export async function largeCsv() {
  const columns = [
    'Rows',
    'Cells',
    'Peer',
    'Time',
    "Peer's",
    'v peer',
    'Peak memory',
    "Peer's",
    'With --c auto',
  ];
  const row = startTable('From a CSV of 20 columns to a saved model, L = 200, C = 1', columns);
  for (const [rows, isMixed, turns] of [
    [100_000, false, 7],
    [1_000_000, false, 3],
    [1_000_000, true, 3],
  ]) {
    await withFile(rows, isMixed, async (file, folder, auto) => {
      const last = {};
      const contender = (name, command) => () => {
        last[name] = measured(command);
        return last[name].seconds;
      };
      // The peer takes its hidden layer from the run just before it.
      const { time, speedUp } = await interleave(
        {
          coppice: contender('coppice', [...auto, '--c', '1']),
          peer: contender('peer', [
            PYTHON,
            peerPath(isMixed ? 'mixed_csv.py' : 'large_csv.py'),
            file,
            folder,
          ]),
        },
        turns,
      );
      const { gap } = last.peer.output;
      if (!(gap < 1e-6)) throw new Error(`The peer disagrees with Coppice, by ${gap}.`);
      row(
        grouped(rows),
        ...(isMixed
          ? [`${TEXT_COLUMNS} text columns, ${100 * GAP_SHARE}% gaps`, 'pandas, NumPy']
          : ['numbers', 'NumPy']),
        duration(time('coppice')),
        duration(time('peer')),
        speedUp('coppice', 'peer'),
        byteSize(last.coppice.bytes),
        byteSize(last.peer.bytes),
        duration(measured(auto).seconds),
      );
    });
  }
}

/** If time and memory grow in step with the rows, each further row costs the same at every size. */
export async function csvGrowth() {
  const columns = ['Rows', 'Time', 'Peak memory', 'µs for each further row', 'Bytes for each further row'];
  const row = startTable('The same run on more and more rows of numbers', columns);
  let before;
  for (const rows of [100_000, 1_000_000, 10_000_000]) {
    await withFile(rows, false, (_file, _folder, auto) => {
      const now = { rows, ...measured([...auto, '--c', '1']) };
      const further = (name) => (now[name] - before[name]) / (rows - before.rows);
      const slopes = before ? [(1e6 * further('seconds')).toFixed(2), further('bytes').toFixed(0)] : ['', ''];
      row(grouped(rows), duration(now.seconds), byteSize(now.bytes), ...slopes);
      before = now;
    });
  }
}
