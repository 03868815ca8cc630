import { expect, it } from 'vitest';
import { Catalog } from '../catalog';
import type { CatalogTool } from '../catalog-tool';
import { SearchIndexes } from './search-indexes';
import { searchTools } from './tool-search';

const tool = (name: string, description = '', properties = {}) =>
  ({ name, definition: { name, description, inputSchema: { properties } } }) as CatalogTool;

const catalogOf = (tools: CatalogTool[], maxSize = 2 ** 26) =>
  new Catalog([], tools, new SearchIndexes(maxSize));

const namesIn = async (
  catalog: Catalog,
  query: string,
  isWanted: (tool: CatalogTool) => boolean = () => true,
) => (await searchTools(catalog, query, isWanted)).map(({ name }) => name);

const small = catalogOf([
  tool('wiki_read', 'Reads a page, which may mention an issue.'),
  tool('git_createIssue', 'Opens a ticket.'),
  tool('net_getHTTPHeaders'),
  tool('geo_find', 'Finds a café. 天気予報も。', {
    postcode: { description: 'A postal district' },
    bad: null,
  }),
]);

it.each([
  ['ISSUE', ['git_createIssue', 'wiki_read']],
  ['createissue', ['git_createIssue']],
  ['http', ['net_getHTTPHeaders']],
  ['tick', ['git_createIssue']],
  ['tiket', ['git_createIssue']],
  ['postcode', ['geo_find']],
  ['district', ['geo_find']],
  ['cafe', ['geo_find']],
  ['天気', ['geo_find']],
  ['the', []],
  ['(*', []],
  ['constructor __proto__', []],
])('finds %j', async (query, expected) => {
  expect(await namesIn(small, query)).toEqual(expected);
});

it('finds the best among thousands that share common words, wherever it is listed', async () => {
  const many = Array.from({ length: 5000 }, (_, at) =>
    tool(`s_t${at}`, at % 2 ? 'export' : 'report'),
  );
  const catalog = catalogOf([...many, tool('s_last', 'export report')]);
  let turns = 0;
  const timer = setInterval(() => turns++, 0);
  expect((await namesIn(catalog, 'export report'))[0]).toBe('s_last');
  clearInterval(timer);
  expect(turns, 'the event loop ran during indexing').toBeGreaterThan(0);

  expect((await namesIn(catalog, 's_t499'))[0]).toBe('s_t499');
  expect(await namesIn(catalog, 'export', ({ name }) => name === 's_t4999')).toEqual(['s_t4999']);
});

it('keeps an index within its size, and still finds the last tool by its name', async () => {
  const words = (id: number) => Array.from({ length: 200 }, (_, at) => `w${id}x${at}`).join(' ');
  const catalog = catalogOf(
    Array.from({ length: 100 }, (_, id) => tool(`s_t${id}`, words(id))),
    2 ** 20,
  );
  expect((await catalog.searchIndex()).size).toBeLessThanOrEqual(2 ** 20);
  expect(await namesIn(catalog, 't99')).toEqual(['s_t99']);
});
