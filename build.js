// Bundles the command, the threads and the drawing of figures, each into one CommonJS file. Loaded module by module they take
// 250 ms longer to start, which is half of a whole MNIST run. The library is tsc's output, unbundled.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { build } from 'esbuild';
import { bytecodeOf, compiled } from './dist/src/cli/compiled.js';

const COMMON = {
  outdir: 'dist/bundles',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  target: 'node20',
  format: 'cjs',
  metafile: true,
  logLevel: 'warning',
};
const bundles = await Promise.all([
  build({
    ...COMMON,
    entryPoints: {
      coppice: 'src/cli/launch.ts',
      command: 'src/cli/main.ts',
      worker: 'workers/worker.ts',
      connection: 'workers/connection.ts',
      onnx: 'src/onnx/encode.ts',
    },
    platform: 'node',
    // Names are kept, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    // Piscina needs its own files on disk. Few commands need the others, which would slow the start of all.
    external: ['piscina', 'ml-matrix', 'hyparquet', 'hyparquet-compressors', 'read-excel-file'],
    define: { 'import.meta.url': '__filename' },
  }),
  // Vega's build for browsers looks for no canvas package, so figures are the same on every machine.
  build({ ...COMMON, entryPoints: ['src/report/render.ts'], platform: 'browser', minify: true }),
]);

const COMMAND = 'dist/bundles/command.cjs';
if (bundles[0].metafile.outputs[COMMAND].inputs['node_modules/zod/v4/locales/de.js']?.bytesInOutput) {
  throw new Error(
    'All of zod is in the bundle. Do not use `z` as a value, or import dynamically what uses it.',
  );
}
writeFileSync(COMMAND, readFileSync(COMMAND, 'utf8').replaceAll(/await\s+import\(/g, 'await importModule('));
// V8 saves only the functions that it has compiled, and refuses bytecode that was saved under other flags.
setFlagsFromString('--no-lazy');
const script = compiled(COMMAND, false);
setFlagsFromString('--lazy');
writeFileSync(bytecodeOf(COMMAND), script.createCachedData());

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(
  inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const licences = [...packages].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `## ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
});
writeFileSync('dist/bundles/LICENSES.md', `# Packages in these bundles\n\n${licences.join('\n')}`);
