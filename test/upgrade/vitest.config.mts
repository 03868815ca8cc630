import { defineConfig } from 'vitest/config';

// Run by scripts/test-upgrade.mjs, which builds the release first.
export default defineConfig({
  test: {
    include: ['test/upgrade/*.spec.ts', '.test-build/released-host/examples/**/*.spec.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 20_000, interval: 50 } },
    maxWorkers: 2,
    // oidc-provider says this of Node 20, where it works, and has no option that stops it.
    onConsoleLog: (text) => !text.includes('oidc-provider WARNING: Unsupported runtime'),
  },
});
