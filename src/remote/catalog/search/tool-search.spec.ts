import { describe, expect, it } from 'vitest';
import { Catalog } from '../catalog';
import type { CatalogServer, CatalogTool } from '../catalog-tool';
import { listedTool } from '../tool-checks';
import { SearchIndexes } from './search-indexes';
import { searchTools } from './tool-search';

const tool = (name: string, description = '', properties = {}) =>
  ({ name, ...listedTool({ name, description, inputSchema: { properties } }) }) as CatalogTool;

function server(name: string, tools: CatalogTool[], description: string | null = null) {
  const source = { server: { name, definition: { description } } } as CatalogServer;
  source.tools = tools.map(
    (own) => ({ ...own, name: `${name}_${own.name}`, source }) as CatalogTool,
  );
  return source;
}

const catalogOf = (tools: CatalogTool[], maxSize = 2 ** 26) =>
  new Catalog([], tools, new SearchIndexes(maxSize));

const namesIn = async (
  catalog: Catalog,
  query: string,
  isWanted: (tool: CatalogTool) => boolean = () => true,
) => (await searchTools(catalog, query, isWanted, 20)).map(({ name }) => name);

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
  ['distri', ['geo_find']],
  ['mentioning', ['wiki_read']],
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

describe('plain requests', () => {
  const notes = [
    tool('post-page', 'Creates a page.'),
    tool('retrieve-page', 'Retrieves a page by its id.'),
    tool('delete-page', 'Moves a page to the bin.'),
    tool('post-search', 'Searches by title.', { kind: { description: 'A page or a table' } }),
  ];
  const catalog = new Catalog(
    [
      server('jotter', notes),
      server('idle', []),
      server('web', [tool('close_page'), tool('reload_page'), tool('print_page')]),
      server('acme', [tool('list_entries'), tool('add_entry')], 'Payroll and salaries'),
      server('forge', [tool('merge_branch'), tool('merge_pull_request'), tool('list_tags')]),
    ],
    [tool('clock', 'Tells the time.')],
    new SearchIndexes(2 ** 26),
  );

  it.each([
    ['find a page in jotter', 'jotter_post-search'],
    ['remove a page', 'jotter_delete-page'],
    ['fetch a page', 'jotter_retrieve-page'],
    ['write a new doc in jotter', 'jotter_post-page'],
    ['File an entry', 'acme_add_entry'],
    ['printing pages', 'web_print_page'],
    ['list the salary', 'acme_list_entries'],
    ['Please merge my PR', 'forge_merge_pull_request'],
    ['what time is it?', 'clock'],
  ])('%j finds %s first', async (query, expected) => {
    expect((await namesIn(catalog, query))[0]).toBe(expected);
  });

  it("finds just a server's tools by its name or description", async () => {
    for (const query of ['acme', 'payroll']) {
      expect(await namesIn(catalog, query)).toEqual(['acme_list_entries', 'acme_add_entry']);
    }
    expect(await namesIn(catalog, 'idle')).toEqual([]);
  });

  it('ranks the word itself above one of like meaning', async () => {
    const verbs = catalogOf([tool('delete_user'), tool('remove_user')]);
    expect(await namesIn(verbs, 'remove user')).toEqual(['remove_user', 'delete_user']);
  });
});

describe('catalogs that have the same tools', () => {
  it("read each tool's text only once", async () => {
    const indexes = new SearchIndexes(2 ** 26);
    let reads = 0;
    const watched = () => {
      const { definition, ...rest } = tool('refund', 'Pays money back.');
      const get = () => (reads++, definition.description);
      return {
        ...rest,
        definition: Object.defineProperty({ ...definition }, 'description', { get }),
      };
    };
    const before = new Catalog([server('shop', [watched()])], [], indexes);
    expect(await namesIn(before, 'money')).toEqual(['shop_refund']);
    const after = new Catalog(
      [server('new', [tool('a')]), server('till', [watched()])],
      [],
      indexes,
    );
    expect(await namesIn(after, 'money')).toEqual(['till_refund']);
    expect(reads).toBe(1);
  });

  it("show nothing of each other's servers, filtered tools or masked words", async () => {
    const indexes = new SearchIndexes(2 ** 26);
    const [refund, wipe] = [tool('refund', 'See hunter2.'), tool('wipe')];
    const masked = { ...tool('refund', 'See ***.'), version: refund.version, maskedHash: 'masked' };
    const search = (entry: CatalogServer) =>
      namesIn(new Catalog([entry], [], indexes), 'wipe hunter2 merger');
    expect(await search(server('a', [refund, wipe], 'For the merger'))).toHaveLength(2);
    expect(await search(server('a', [refund]))).toEqual(['a_refund']);
    expect(await search(server('a', [masked]))).toEqual([]);
  });
});
