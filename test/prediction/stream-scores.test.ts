import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sliceFrame } from '../../src/data/first-rows.js';
import { train } from '../../src/index.js';
import { StreamScores } from '../../src/prediction/stream-scores.js';
import { noThreads } from '../support/inline-workers.js';
import { csvFile, homes } from '../support/tables.js';

const rows = homes(200, 2).map((row, i) => ({
  ...row,
  town: { 20: 'Total', 70: 'Oslo', 150: 'Bonn' }[i] ?? row.town,
  rooms: i === 90 ? 9 : row.rooms,
  price: i % 17 === 3 ? '' : row.price,
}));
const sum = (name) => rows.reduce((total, row) => total + Number(row[name]), 0);
const withFoot = [...rows, { area: sum('area'), rooms: sum('rooms'), town: 'Ely', price: sum('price') }];

test.each([
  ['price', withFoot, 3],
  ['rooms', rows, 3],
])('chunks of any size score %s as the whole file does', async (target, records, notices) => {
  const { model } = await train(csvFile(homes(100)), { target, hidden: 8, ...noThreads() });
  const frame = await model.read(csvFile(records));
  const expected = [];
  const whole = model.answer([frame], (text) => expected.push(text));
  expect(expected).toHaveLength(notices);

  const agrees = (size) => {
    const [scores, told] = [new StreamScores(model.architecture), []];
    for (let top = 0; top < frame.rows; top += size) {
      const chunk = model.outputsOf([sliceFrame(frame, top, top + size)]);
      scores.add(chunk.frame, chunk.outputs);
    }
    const close = (_, value) => (typeof value === 'number' ? expect.closeTo(value, 10) : value);
    expect(scores.finish((text) => told.push(text))).toEqual({
      rows: whole.scored.targets.rows,
      scores: JSON.parse(JSON.stringify(whole.scores), close),
    });
    expect(told).toEqual(expected);
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 210 }), agrees), { numRuns: 12, examples: [[1], [200]] });
});
