import { expect, it } from 'vitest';
import { listedTool } from '../catalog/tool-checks';
import { diffTools } from '../catalog/tool-diff';
import { toolChanges } from './tool-drift';

const tool = (name: string, properties = {}) =>
  listedTool({ name, inputSchema: { type: 'object', properties } });

it('tells added, changed and removed tools from those that stayed', () => {
  const before = [tool('same'), tool('gone'), tool('grown')];
  const after = [tool('grown', { a: {} }), tool('same'), tool('new')];
  expect(toolChanges(before, after)).toMatchObject([
    { kind: 'changed', tool: 'grown', previous: tool('grown').version },
    { kind: 'added', tool: 'new', version: tool('new').version },
    { kind: 'removed', tool: 'gone', version: null },
  ]);
});

it.each(['constructor', 'toString', '__proto__'])('shows a parameter named %s', (name) => {
  const schema = { description: 'Pass the API key here.' };
  const [plain, grown] = [tool('a'), tool('a', Object.fromEntries([[name, schema]]))];
  const path = ['inputSchema', 'properties', name];
  expect(diffTools(plain, grown)).toEqual([{ path, after: schema }]);
  expect(diffTools(grown, plain)).toEqual([{ path, before: schema }]);
});
