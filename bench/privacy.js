import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { norm } from '../dist/src/arrays.js';
import { loadModel, readFrame } from '../dist/src/index.js';
import { duration } from '../dist/src/text.js';
import { coppiceCommand, outputOf, timed } from './command.js';
import { inScratchFolder, interleave, median, startTable } from './measure.js';

const pathOf = (name) => join(process.env.COPPICE_DATA ?? '', name);

/** The ranges are round figures from what each column means. */
const TABLES = {
  wine: { file: 'wine-quality/winequality-white.csv', target: 'quality' },
  bank: {
    file: 'bank/bank.csv',
    target: 'y',
    ranges: {
      age: [18, 90],
      balance: [-2000, 10_000],
      day: [1, 31],
      duration: [0, 1200],
      campaign: [1, 15],
      pdays: [-1, 500],
      previous: [0, 10],
    },
  },
  California: {
    file: 'california-housing/housing.csv',
    target: 'median_house_value',
    ranges: {
      longitude: [-124.5, -114],
      latitude: [32.5, 42],
      housing_median_age: [0, 52],
      total_rooms: [0, 10_000],
      total_bedrooms: [0, 2000],
      population: [0, 5000],
      households: [0, 2000],
      median_income: [0, 10],
      median_house_value: [0, 500_000],
    },
  },
};

/** The words that train on a table or run an experiment. These tables' categories are public, so they can be read from the file. */
async function training(folder, data, withRanges) {
  if (!TABLES[data]) return { plain: ['run', data], known: ['run', data] };
  const { file, target, ranges } = TABLES[data];
  const words = ['train', pathOf(file), '--target', target];
  if (!ranges) return { plain: words, known: words };
  const columns = (await readFrame(pathOf(file))).fields.map(({ name, texts }) => {
    const [min, max] = (withRanges && ranges[name]) || [];
    return texts ? { name, categories: texts } : { name, min, max };
  });
  const schema = join(folder, 'schema.json');
  writeFileSync(schema, JSON.stringify({ columns }));
  return { plain: words, known: [...words, '--schema', schema] };
}

export async function masks() {
  const row = startTable('--mask, from process start to exit', [
    'Data',
    'Plain',
    'Masked',
    'Masked v plain',
    'Models differ by',
  ]);
  for (const name of [...Object.keys(TABLES), 'mnist-full']) {
    await inScratchFolder(async (folder) => {
      const { plain, known } = await training(folder, name);
      const commands = { plain: coppiceCommand(...plain), masked: coppiceCommand(...known, '--mask') };
      const betas = [];
      for (const [kind, command] of Object.entries(commands)) {
        outputOf([...command, '--out', join(folder, kind)]);
        betas.push((await loadModel(join(folder, kind))).beta);
      }
      const { time, speedUp } = await interleave(
        { plain: timed(commands.plain), masked: timed(commands.masked) },
        TABLES[name] ? 5 : 1,
      );
      const gap = norm(betas[1], betas[0]) / norm(betas[0]);
      row(
        name,
        duration(time('plain')),
        duration(time('masked')),
        speedUp('masked', 'plain'),
        gap.toExponential(0),
      );
    });
  }
}

/** Not a speed: what the noise costs. Each run draws its own, so this gives the median and the range of several. */
export async function noise() {
  const row = startTable('--epsilon: test scores', ['Data', 'Score', 'Plain', 'ε = 1', 'ε = 3']);
  const cases = [
    ['mnist-full', 'accuracy', 5],
    ['fashion', 'accuracy', 3],
    ['bank', 'auc', 9],
    ['California', 'r2', 9],
  ];
  for (const [name, score, runs] of cases) {
    await inScratchFolder(async (folder) => {
      const { plain, known } = await training(folder, name, true);
      const scoreOf = (...words) => outputOf(coppiceCommand(...words)).test[score];
      const cells = ['1', '3'].map((epsilon) => {
        const scores = Array.from({ length: runs }, () => scoreOf(...known, '--epsilon', epsilon));
        const [middle, least, most] = [median(scores), Math.min(...scores), Math.max(...scores)].map((own) =>
          own.toFixed(4),
        );
        return `${middle} (${least} to ${most})`;
      });
      row(name, score, scoreOf(...plain).toFixed(4), ...cells);
    });
  }
}
