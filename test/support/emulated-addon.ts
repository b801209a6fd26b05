import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findBackend } from '../../src/kernels/load.js';
import { compileAddon } from '../../src/kernels/native/compile.js';

/** Where the best that the processor has is AVX2, builds an addon on which the AVX-512 tiles can be tested too. */
export default async function setUp(project) {
  if (findBackend().instructionSet !== 'avx2') return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'coppice-'));
  const path = join(folder, 'emulated.node');
  await compileAddon(path, { emulateAvx512: true });
  project.provide('emulatedAddon', path);
  return () => rmSync(folder, { recursive: true });
}
