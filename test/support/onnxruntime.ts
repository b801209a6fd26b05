import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const SCRIPT = fileURLToPath(new URL('run-onnx.py', import.meta.url));
const named = process.env.COPPICE_ONNX_PYTHON;
export const ONNX_PYTHON = named || 'python3';

/** For `test.skipIf`. A Python that was named must work, so that CI cannot pass by skipping. */
export const lacksOnnxruntime =
  !named && spawnSync(ONNX_PYTHON, ['-c', 'import onnx, onnxruntime']).status !== 0;

/** The outputs and the metadata of an ONNX file. In `inputs`, null stands for NaN. */
export function runOnnx(path, inputs) {
  const input = JSON.stringify([path, inputs]);
  return JSON.parse(execFileSync(ONNX_PYTHON, [SCRIPT], { input, encoding: 'utf8', timeout: 120_000 }));
}
