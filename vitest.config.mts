import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defaultExclude, defineConfig } from 'vitest/config';

const SPECS = ['src/**/*.spec.ts', 'test/*/*.spec.ts', 'examples/**/*.spec.ts'];

/** These mock a module or install global telemetry, which a later file would inherit. */
const ISOLATED = ['test/oauth/oauth-providers.spec.ts', 'test/operations/operations.spec.ts'];

const source = (path: string) => fileURLToPath(new URL(`src/${path}.ts`, import.meta.url));

const common = {
  // So that the examples import the package as its users do.
  alias: {
    'nestjs-mcp-catalog/testing': source('testing/index'),
    'nestjs-mcp-catalog/ai': source('interfaces/adapters/ai'),
    'nestjs-mcp-catalog/langchain': source('interfaces/adapters/langchain'),
    'nestjs-mcp-catalog': source('index'),
  },
  setupFiles: ['test/support/setup.ts'],
  testTimeout: 60_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 20_000, interval: 20 } },
};

export default defineConfig({
  test: {
    // For knip, which would otherwise take the apps in test/package for ours.
    include: SPECS,
    projects: [
      { test: { ...common, name: 'isolated', include: ISOLATED } },
      {
        test: {
          ...common,
          name: 'ai-7',
          include: ['test/agents/{adapters,chat-approvals}.spec.ts', 'examples/saas/app.spec.ts'],
          alias: { ...common.alias, ai: 'ai-7' },
        },
      },
      {
        test: {
          ...common,
          name: 'shared',
          include: SPECS,
          exclude: [...defaultExclude, ...ISOLATED, 'test/upgrade/**'],
          // Files share their worker's modules, so that Nest and the source are loaded once.
          isolate: false,
        },
      },
    ],
    // More than there are cores, since many tests wait for a process or a time-out.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // oidc-provider says this of Node 20, where it works, and has no option that stops it.
    onConsoleLog: (text) => !text.includes('oidc-provider WARNING: Unsupported runtime'),
  },
});
