import { expect, it } from 'vitest';
import { EXAMPLE_ORIGIN, documentedSnippet } from '../../scripts/clients/snippets.mjs';
import { CLIENTS, snippetFor } from '../../src/interfaces/console/web/toolsets/client-snippets';

/** The docs lay out JSON in fewer lines than the console does. */
const contentOf = (text) => (text.startsWith('{') ? JSON.parse(text) : text.trim());

it.each(Object.entries(CLIENTS))('offers for %s what the docs show', (client, name) => {
  const offered = snippetFor(client, 'catalog', `${EXAMPLE_ORIGIN}/mcp/gateway`);
  const documented = documentedSnippet(name);
  expect(contentOf(offered.text)).toEqual(contentOf(documented.text));
  expect(offered.steps).toContain(documented.file ?? 'run:');
});
