// Bundles the command, the threads and the drawing of figures, each into one CommonJS file. Loaded module by module they take
// 250 ms longer to start, which is half of a whole MNIST run. The library is tsc's output, unbundled.
// A dynamic import of a module that uses zod would bring all of zod's locales into the bundle.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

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
      coppice: 'src/cli/main.ts',
      worker: 'workers/worker.ts',
      connection: 'workers/connection.ts',
    },
    platform: 'node',
    // Piscina needs its own files on disk, and few commands need ml-matrix.
    external: ['piscina', 'ml-matrix'],
    define: { 'import.meta.url': '__filename' },
  }),
  // Vega's build for browsers looks for no canvas package, so figures are the same on every machine.
  build({ ...COMMON, entryPoints: ['src/report/render.ts'], platform: 'browser', minify: true }),
]);

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(
  inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const licences = [...packages].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `## ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
});
writeFileSync('dist/bundles/LICENSES.md', `# Packages in these bundles\n\n${licences.join('\n')}`);
