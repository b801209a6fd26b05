// Run beside an installed copy of the package: its library must repeat the run that its command saved,
// and agree with what that command predicted and exported.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { runExperiment } from 'coppice';

const saved = JSON.parse(readFileSync('run/result.json', 'utf8'));
assert.match(readFileSync('run/report.html', 'utf8'), /<svg/);
const { result, model } = await runExperiment('sinc');
assert.equal(result.test.rmse, saved.test.rmse);
assert.ok(result.test.rmse < 0.03);

const [expected] = model.predict([[1.5]]);
const [id, predicted] = readFileSync('predicted.csv', 'utf8').split('\n')[1].split(',');
assert.equal(id, '007');
const exported = execFileSync(process.env.COPPICE_ONNX_PYTHON, [
  '-c',
  'import onnxruntime; print(onnxruntime.InferenceSession("sinc.onnx").run(None, {"x": [1.5]})[0][0])',
]);
for (const answer of [predicted, exported]) assert.ok(Math.abs(Number(answer) - expected) < 1e-9);
