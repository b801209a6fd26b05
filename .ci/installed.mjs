// Run beside an installed copy of the package: its library must repeat the run that its command saved.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { runExperiment } from 'coppice';

const saved = JSON.parse(readFileSync('run/result.json', 'utf8'));
assert.match(readFileSync('run/report.html', 'utf8'), /<svg/);
const { result } = await runExperiment('sinc');
assert.equal(result.test.rmse, saved.test.rmse);
assert.ok(result.test.rmse < 0.03);
