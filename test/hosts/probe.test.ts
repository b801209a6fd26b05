import { describe, expect, test } from 'vitest';
import { findBackend } from '../../src/kernels/load.js';
import { probeKernels } from '../../src/kernels/probe.js';
import { endsOf, lacksNats, startHosts, startServer } from '../support/nats.js';

/** These fuse products with sums, which WebAssembly never does. */
const isFused = ['avx2', 'avx512'].includes(findBackend().instructionSet);

test.each(['wasm', 'auto'])('the probe of %s kernels is finite, and the same each time', (choice) => {
  const [first, second] = [0, 1].map(() => probeKernels(findBackend(choice)));
  expect([
    first.every(Number.isFinite),
    Buffer.from(first.buffer).equals(Buffer.from(second.buffer)),
  ]).toEqual([true, true]);
  const wasm = probeKernels(findBackend('wasm'));
  expect(first.filter((value, i) => Math.abs(value - wasm[i]) > 1e-10 * (1 + Math.abs(value)))).toHaveLength(
    0,
  );
});

describe.skipIf(lacksNats || !isFused)('hosts whose kernels', () => {
  const warningsOf = async (own) =>
    (await endsOf(startHosts(await startServer(), own, '--experiment sinc --hidden 5 --rounds 1'))).map(
      ({ status, stderr }) => [status, /rounds differently on (.*?), so/.exec(stderr)?.[1]],
    );

  test('round differently are told so, and go on', async () => {
    const told = [0, `host 0 (wasm) and host 1 (${findBackend().instructionSet})`];
    expect(await warningsOf(['--kernels wasm', '--kernels native'])).toEqual([told, told]);
  });

  test('round alike are told nothing', async () => {
    expect(await warningsOf(['--workers 1', '--workers 2'])).toEqual([
      [0, undefined],
      [0, undefined],
    ]);
  });
});
