import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/emulated-addon.ts'],
    setupFiles: ['test/support/seed-properties.ts'],
    // Loading the source again for each file would take a fifth of the time. So a test must undo any stub that it makes.
    isolate: false,
    testTimeout: 300_000,
    // Vitest would leave a core idle. Many tests mostly wait for other processes, so one more than the cores fills them.
    maxWorkers: availableParallelism() + 1,
  },
});
