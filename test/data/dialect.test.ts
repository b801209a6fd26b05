import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadModel, openNetwork, readFrame, train } from '../../src/index.js';
import { refusal } from '../files/refusal.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { csvOf, homes } from '../support/tables.js';

const SMALL = { hidden: 8, nodes: 1, workers: 1, c: 100 };
const file = (content) => scratchFile('a.csv', content);
const headerless = (csv) => csv.slice(csv.indexOf('\n') + 1);

async function savedModel(content, options) {
  const path = join(scratchFolder(), 'model');
  await (await train(file(content), { ...SMALL, ...options })).model.save(path);
  const model = await loadModel(path);
  return { model, predict: async (text, given) => model.predict(await model.read(file(text), given)) };
}

test('a model keeps its codes for a gap, for files, frames and arrays, unless others are given', async () => {
  const { model, predict } = await savedModel(csvOf(homes(30), ['area', 'price']), {
    target: 'price',
    missing: ['-999'],
  });
  const [gap] = model.predict([{ area: null }]);
  const rows = 'area,x\n-999.0,1\n';
  expect(await predict(rows)).toEqual([gap]);
  expect(model.predict(await readFrame(file(rows)))).toEqual([gap]);
  expect(model.predict([[-999]])).toEqual([gap]);
  expect(await predict(rows, { missing: ['none'] })).not.toEqual([gap]);
});

test('a model keeps its decimal mark, for files with the same separator', async () => {
  const german = csvOf(homes(30), ['area', 'price']).replaceAll(',', ';').replaceAll('.', ',');
  const { model, predict } = await savedModel(german, { target: 'price' });
  expect(await predict('area;x\n50,125;1\n')).toEqual(model.predict([[50.125]]));
  expect(await predict('area;x\n50.5;1\n')).toEqual(model.predict([[50.5]]));
  expect(await predict('area,x\n50.125,1\n')).toEqual(model.predict([[50.125]]));
});

test('a model keeps a header of numbers', async () => {
  const years = `2019,2020,2021\n${headerless(csvOf(homes(30), ['area', 'rooms', 'price']))}`;
  const { model, predict } = await savedModel(years, { target: '2021', header: true });
  expect(await predict('2020,2019\n3,50\n')).toEqual(model.predict([[50, 3]]));
  expect(await predict('50,3\n')).toEqual(model.predict([[50, 3]]));
});

test('a file with no header is laid out as in training, with or without what was left out', async () => {
  const rows = headerless(csvOf(homes(30), ['rooms', 'area', 'town', 'price']));
  const { model, predict } = await savedModel(rows, { ignore: ['1'] });
  for (const line of ['50,Hull', '3,50,Hull', 'junk,50,Hull,7', '3,50,Hull,', '3,50,Hull,7,'])
    expect(await predict(`${line}\n`)).toEqual(model.predict([[50, 'Hull']]));
});

test('columns with no names that could be in two orders are refused', async () => {
  const { predict } = await savedModel(csvOf(homes(30), ['price', 'area']), { target: 'price' });
  expect(await refusal(predict('700,50\n'))).toMatch(/could be "area", "price" or "price", "area"/);
});

test.each([{}, { online: true }])('DFOG keeps its codes for a gap, with %j', async (options) => {
  const rows = csvOf(homes(30).map(({ area, rooms }) => ({ area, rooms, y: area > 100 })));
  const { model } = await train(file(rows), {
    solver: 'dfog',
    workers: 1,
    target: 'y',
    missing: ['-999'],
    ...options,
  });
  expect(model.outputs([[-999, 2]])).toEqual(model.outputs([[null, 2]]));
});

test('a live network reads new rows as its first were read', async () => {
  const first = await readFrame(file('a;y\n1,5;1\n-999;2\n2,125;4\n3;5\n'), { missing: ['-999'] });
  const network = await openNetwork(first, { ...SMALL, target: 'y' });
  try {
    await network.remove(0, file('a;y\n;2\n'));
    await network.add(0, file('a;y\n-999;7\n'));
    await network.remove(0, file('a;y\n2,125;4\n;7\n'));
    expect((await network.run()).result.data.rows).toBe(2);
  } finally {
    await network.close();
  }
});
