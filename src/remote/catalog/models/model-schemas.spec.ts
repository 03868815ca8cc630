import { expect, it } from 'vitest';
import type { MemoryBudget } from '../../../core/memory/memory-budget';
import type { CatalogTool } from '../catalog-tool';
import { ModelSchemas } from './model-schemas';

/** A tool that counts how often its schema is read. */
function countingTool(version: string, maskedHash?: string) {
  const list = {
    type: 'array',
    items: {},
    maxItems: 5,
    description: maskedHash ?? 'x'.repeat(500),
  };
  const tool = {
    version,
    maskedHash,
    reads: 0,
    definition: {
      get inputSchema() {
        tool.reads++;
        return { type: 'object', properties: { list } };
      },
    },
  };
  return tool as typeof tool & CatalogTool;
}

it('rewrites a schema once for each provider, and hands out copies', () => {
  const [schemas, tool] = [
    new ModelSchemas({ cacheBytes: 1e6 } as MemoryBudget),
    countingTool('a'),
  ];
  schemas.of(tool).properties = 'changed';
  expect(schemas.of(tool, 'openai')).toHaveProperty('properties.list.maxItems', 5);
  expect(tool.reads).toBe(1);
  expect(schemas.of(tool, 'gemini')).not.toHaveProperty('properties.list.maxItems');
  expect(schemas.of(countingTool('a', 'masked'))).toHaveProperty(
    'properties.list.description',
    'masked',
  );
});

it('keeps no more than its share of memory', () => {
  const [schemas, tool] = [
    new ModelSchemas({ cacheBytes: 1e5 } as MemoryBudget),
    countingTool('first'),
  ];
  schemas.of(tool);
  for (let index = 0; index < 10; index++) schemas.of(countingTool(`${index}`));
  schemas.of(tool);
  expect(tool.reads).toBe(2);
});
