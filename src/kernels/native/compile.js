import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const source = (name) => fileURLToPath(new URL(name, import.meta.url));

const AVX2 = ['-mavx2', '-mfma'];
const AVX512 = [...AVX2, '-mavx512f', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512'];
// Products fuse with sums, but nothing is reordered: no fast-math.
const COMMON = [
  '-std=gnu11',
  '-O3',
  '-ffp-contract=fast',
  '-fno-math-errno',
  '-fPIC',
  '-fvisibility=hidden',
  '-Wall',
  '-Wno-psabi',
];

/**
 * Compiles the addon with $CC, or cc. With `emulateAvx512` the AVX-512 tiles are built from AVX2
 * instructions, which is slow, but lets a processor without AVX-512 test them.
 */
export async function compileAddon(target, { emulateAvx512 = false } = {}) {
  const sets = { portable: ['-DLANES=2'] };
  if (process.arch === 'x64') {
    sets.avx2 = ['-DLANES=4', ...AVX2];
    sets.avx512 = ['-DLANES=8', ...(emulateAvx512 ? AVX2 : AVX512)];
  }
  const [compiler, ...own] = (process.env.CC || 'cc').split(' ');
  const run = (...args) => promisify(execFile)(compiler, [...own, ...COMMON, ...args], { timeout: 300_000 });

  mkdirSync(dirname(target), { recursive: true });
  const folder = mkdtempSync(join(dirname(target), 'objects-'));
  try {
    const objects = Object.keys(sets).map((set) => join(folder, `${set}.o`));
    await Promise.all(
      Object.entries(sets).map(([set, flags], i) =>
        run(...flags, `-DSET=${set}`, '-c', source('kernels.c'), '-o', objects[i]),
      ),
    );
    const headers = createRequire(import.meta.url)('node-api-headers').include_dir;
    const linking = process.platform === 'darwin' ? ['-bundle', '-undefined', 'dynamic_lookup'] : ['-shared'];
    const built = join(folder, 'addon.node');
    await run(
      `-I${headers}`,
      `-DEMULATES_AVX512=${Number(emulateAvx512)}`,
      ...linking,
      source('addon.c'),
      ...objects,
      '-o',
      built,
    );
    // By renaming, so that a process which has the old addon loaded keeps it.
    renameSync(built, target);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
