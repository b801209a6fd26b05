import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/emulated-addon.ts'],
    setupFiles: ['test/support/seed-properties.ts'],
    testTimeout: 120_000,
  },
});
