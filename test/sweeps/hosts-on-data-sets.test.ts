import { describe, expect, test } from 'vitest';
import { WITH_FIGURES } from '../support/command.js';
import { lacksData } from '../support/files.js';
import { expectSameBits, lacksNats, startHosts, startServer } from '../support/nats.js';

describe.skipIf(lacksNats)('three hosts give the bits of one machine', () => {
  test.skipIf(lacksData('mnist'))("on the paper's MNIST", async () => {
    const { ends, alone } = await expectSameBits(
      startHosts(await startServer(), ['', '', ''], '--experiment mnist --solver admm'),
      'run mnist --solver admm',
    );
    expect(ends.map(({ result }) => [result.host.nodes, result.distance])).toEqual(
      [34, 33, 33].map((nodes) => [nodes, alone.distance]),
    );
  });

  test.skipIf(lacksData('bank'))('under dfog on bank, with SGD and regret beside it', async () => {
    const common = 'bank --batch 32 --regret';
    const { ends, alone } = await expectSameBits(
      startHosts(await startServer(), ['', '', ''], `--experiment ${common}`, WITH_FIGURES),
      `run ${common}`,
    );
    for (const { result } of ends) {
      expect([result.distance, result.reference]).toEqual([alone.distance, alone.reference]);
      expect(result.online.regret).toBeCloseTo(alone.online.regret, 8);
    }
  });
});
