// Never fails an install: without the addon, Coppice runs on WebAssembly.
import { fileURLToPath } from 'node:url';
import { compileAddon } from './compile.js';

const target = new URL(`../../../dist/native/${process.platform}-${process.arch}.node`, import.meta.url);
await compileAddon(fileURLToPath(target)).catch((error) => {
  console.warn(`Coppice could not compile its native kernels, which are optional: ${error.message}`);
});
