import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBundle, writeBundle } from '../../src/files/bundle.js';
import { writeSafetensors } from '../../src/files/safetensors.js';
import { readNodes, writeNodes } from '../../src/formats/nodes-file.js';
import { readReportData, writeReportData } from '../../src/formats/report-file.js';
import { readResult, resultSchema, resultText } from '../../src/formats/result-file.js';
import { loadModel, train } from '../../src/index.js';
import { reportDataOf } from '../../src/report/run/report-data.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFolder } from '../support/files.js';
import { homes } from '../support/tables.js';

const sample = (...parts) => join(fileURLToPath(new URL('../samples/v1', import.meta.url)), ...parts);
const REPORT = { name: 'coppice-report', version: 1 };
const ROWS = { target: 'price', nodes: 6, hidden: 5, solver: 'admm', rounds: 30, reference: true };

test.each([
  ['faults', () => train({ x: homes(60) }, { ...ROWS, fail: ['1@5', '4@5'] })],
  ['chunks', () => train({ x: homes(60) }, { ...ROWS, online: true, chunk: 30 })],
  ['dfog', () => train(libsvmFile(sparseRows(60, 12)), { solver: 'dfog', reference: true })],
])('a run with %s is read back, and saves no field that the schema lacks', async (_, trained) => {
  const [folder, { result, record }] = [scratchFolder(), await trained()];
  writeFileSync(join(folder, 'result.json'), resultText(result));
  expect(resultSchema().parse(readResult(folder))).toEqual(result);
  const data = reportDataOf(record);
  await writeReportData(join(folder, 'report.safetensors'), data);
  expect(await readReportData(folder)).toEqual(data);
});

test.each(['run', 'dfog-run'])('the result of the first release is saved again as it was: %s', (name) => {
  expect(JSON.parse(resultText(readResult(sample(name))))).toEqual(
    JSON.parse(readFileSync(sample(name, 'result.json'))),
  );
});

test("the report's data of the first release is saved again as it was", async () => {
  const path = join(scratchFolder(), 'report.safetensors');
  await writeReportData(path, await readReportData(sample('report')));
  const [again, first] = await Promise.all(
    [path, sample('report', 'report.safetensors')].map((own) => readBundle(own, REPORT)),
  );
  expect(again.value).toEqual(first.value);
});

test("the nodes' file of the first release has the model's weights", async () => {
  const { betas, owner } = await readNodes(sample('run', 'nodes.safetensors'));
  expect([betas.length, owner.length]).toEqual([10, 60]);
  expect(betas[0]).toEqual((await loadModel(sample('run'))).beta);
});

test("nodes' weights are read back, padded with 0", () => {
  const path = join(scratchFolder(), 'nodes.safetensors');
  const lists = fc.array(fc.float64Array({ maxLength: 4, noNaN: true }), { minLength: 1, maxLength: 4 });
  return fc.assert(
    fc.asyncProperty(lists, fc.int32Array(), async (betas, owner) => {
      await writeNodes(path, { betas, outputs: 1, owner });
      const length = Math.max(...betas.map((beta) => beta.length));
      const padded = betas.map((beta) => Float64Array.from({ length }, (_, i) => beta[i] ?? 0));
      expect(await readNodes(path)).toEqual({ betas: padded, outputs: 1, owner });
    }),
    { numRuns: 20 },
  );
});

test.each([
  [(result) => ({ ...result, graph: { ...result.graph, edges: 'ten' } }), 'its graph.edges cannot be read'],
  [(result) => ({ ...result, status: undefined }), 'its status cannot be read'],
  [(result) => ({ ...result, formatVersion: 2 }), 'Upgrade Coppice'],
  [() => ({ score: 1 }), 'is not the result of a run'],
  [() => null, 'is not the result of a run'],
])('a damaged, newer or foreign result is named: %#', (change, cause) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'result.json'), JSON.stringify(change(readResult(sample('run')))));
  expect(() => readResult(folder)).toThrow(cause);
});

test('so are such safetensors files', async () => {
  const folder = scratchFolder();
  const path = join(folder, 'report.safetensors');
  const { value } = await readBundle(sample('report', 'report.safetensors'), REPORT);
  await writeBundle(path, REPORT, { ...value, drawing: {} });
  await expect(readReportData(folder)).rejects.toThrow('its drawing.places cannot be read');
  await writeBundle(path, { ...REPORT, version: 2 }, value);
  await expect(readReportData(folder)).rejects.toThrow('Upgrade Coppice');
  cpSync(sample('run', 'model.safetensors'), path);
  await expect(readReportData(folder)).rejects.toThrow('is not a coppice-report file');
  await expect(readNodes(path)).rejects.toThrow('is not a coppice-nodes file');
  await writeSafetensors(path, {}, { format: 'coppice-nodes', format_version: '1' });
  await expect(readNodes(path)).rejects.toThrow('its beta cannot be read');
});
