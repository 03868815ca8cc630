import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path: string) => fileURLToPath(new URL(`src/${path}.ts`, import.meta.url));

export default defineConfig({
  resolve: {
    // So that the examples import the package as its users do.
    alias: {
      'nestjs-mcp-catalog/testing': source('testing/index'),
      'nestjs-mcp-catalog/ai': source('interfaces/adapters/ai'),
      'nestjs-mcp-catalog/langchain': source('interfaces/adapters/langchain'),
      'nestjs-mcp-catalog': source('index'),
    },
  },
  test: {
    include: ['src/**/*.spec.ts', 'test/*/*.spec.ts', 'examples/**/*.spec.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
  },
});
