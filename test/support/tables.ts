import { cellText } from '../../src/data/frame.js';
import { Random } from '../../src/random.js';
import { scratchFile } from './files.js';

/** Records whose price follows from their area and town. */
export function homes(count, seed = 1) {
  const random = new Random(seed, 'homes');
  return Array.from({ length: count }, () => {
    const [area, town] = [Math.round(random.uniform(300, 2000)) / 10, random.integer(3)];
    return {
      area,
      rooms: 1 + random.integer(5),
      town: ['Ely', 'Hull', 'Málaga'][town],
      price: 10 * area + 500 * town,
    };
  });
}

export const csvOf = (records, names = Object.keys(records[0])) =>
  [names, ...records.map((record) => names.map((name) => record[name]))]
    .map((cells) => `${cells.join(',')}\n`)
    .join('');

export const csvFile = (records, names, name = 'rows.csv') => scratchFile(name, csvOf(records, names));

/** A frame as plain rows, with null for a gap. */
export const cellsOf = (frame) =>
  Array.from({ length: frame.rows }, (_, row) =>
    frame.fields.map(({ kind }, column) => {
      const text = cellText(frame, row, column);
      return text === undefined
        ? null
        : kind === 'number'
          ? frame.values[row * frame.columns + column]
          : text;
    }),
  );

export function npyBytes(descr, shape, data, fortran = false) {
  const header = `{'descr': '${descr}', 'fortran_order': ${fortran ? 'True' : 'False'}, 'shape': (${shape.join(', ')},), }\n`;
  return Buffer.concat([
    Buffer.from('\x93NUMPY\x01\x00', 'latin1'),
    Buffer.of(header.length, 0),
    Buffer.from(header),
    Buffer.from(data.buffer),
  ]);
}
