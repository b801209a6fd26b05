// Never fails an install: without the addon, Coppice runs on WebAssembly.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { compileAddon } from './compile.js';

const target = fileURLToPath(
  new URL(`../../../dist/native/${process.platform}-${process.arch}.node`, import.meta.url),
);
try {
  await compileAddon(target);
  console.warn('Coppice has compiled its native kernels.');
} catch (error) {
  console.warn(`Coppice could not compile its native kernels, which are optional: ${error.message}`);
  // This stops the command from advising what has been tried. The folder may be read-only, and then the advice stays.
  await writeFile(`${target}.failed`, error.message).catch(() => {});
}
