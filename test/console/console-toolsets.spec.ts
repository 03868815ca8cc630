import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { globMatcher } from '../../src/core/common/globs';
import { matchesPattern } from '../../src/interfaces/console/web/toolsets/tool-patterns';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';

it('matches globs in the console as the catalog does', () => {
  const of = (letters: string) =>
    fc.string({ unit: fc.constantFrom(...letters.split('')), minLength: 1, maxLength: 7 });
  const property = fc.property(of('ab*?'), of('ab'), (glob, name) => {
    expect(matchesPattern(glob, name)).toBe(globMatcher([glob])(name));
  });
  fc.assert(property, { numRuns: 2000 });
});

describe.skipIf(NO_BROWSER)('toolsets in the console', () => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);

  it('picks tools, shows what each line matches, and keeps typing through Escape', async () => {
    const tenant = app.tenant();
    const tools = ['get_page', 'get_user', 'search', 'drop'].map((name) => ({ name }));
    await tenant.register('docs', await startServer({ tools }));
    const { page, field, press, shows, noteOf } = await open(tenant.caller(), 'toolsets');
    await press('New toolset');
    await field('Name').fill('..');
    await field('Tools').fill('docs_get_*\ndocs_serach');
    await shows('Did you mean docs_search?');
    await page.getByText('docs_get_* matches 2 tools').click();
    await shows('docs_get_user');
    await page.getByText('Choose from the catalog').click();
    expect(await page.getByRole('checkbox', { name: 'docs_get_page' }).isChecked()).toBe(true);
    await expectAccessible(page, 'tool picker');
    await field('Search the catalog').fill('DROP');
    await expect.poll(() => page.getByRole('checkbox').count()).toBe(1);
    await page.getByRole('checkbox', { name: 'docs_drop' }).check();
    await page.keyboard.press('Escape');
    await page.evaluate('document.activeElement.blur()');
    await page.keyboard.press('Escape');

    await press('Save');
    await expect.poll(() => noteOf('Name')).toBe('Must be 1 to 64 letters, digits, _ or -.');
    await field('Name').fill('support');
    await press('Save');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await shows('Matches none of your tools');
    await expectAccessible(page, 'toolsets');
    expect((await tenant.admin.get('/toolsets/support')).body.tools).toEqual([
      'docs_get_*',
      'docs_serach',
      'docs_drop',
    ]);
  });

  it("gives each client a snippet, which the import reads as that client's file", async () => {
    const { admin, caller } = app.tenant();
    await admin.put('/toolsets/support').send({}).expect(200);
    const url = `${app.url}/mcp/gateway/toolsets/support`;
    const { page, field, press, shows } = await open(caller('agent'), 'toolsets');
    await shows(url);
    await press('Connect a client');
    const snippet = () => page.locator('dialog code').innerText();
    expect(await snippet()).toBe(
      `claude mcp add --transport http support ${url} \\\n  --header "Authorization: Bearer $MCP_CATALOG_KEY"`,
    );
    for (const [client, file] of [
      ['Cursor', '.cursor/'],
      ['Codex', '.codex/'],
      ['opencode', 'opencode.json'],
      ['VS Code', '.vscode/'],
    ]) {
      await field('Client').selectOption(client);
      await shows(file);
      const { body } = await admin
        .post('/mcp-servers/import?dryRun=true')
        .type('text')
        .send(await snippet())
        .expect(200);
      expect(body.entries, client).toMatchObject([
        {
          name: 'support',
          endpoint: url,
          secrets: [{ field: 'headerConfigurationKeys.Authorization' }],
        },
      ]);
    }
    await expectAccessible(page, 'snippet');
  });

  it('asks before it reuses the name of a deleted toolset', async () => {
    const { admin, caller } = app.tenant();
    await admin.put('/toolsets/support').send({}).expect(200);
    await admin.delete('/toolsets/support').expect(204);
    const { page, field, press, shows } = await open(caller(), 'toolsets');
    await press('New toolset');
    await field('Name').fill('support');
    await press('Save');
    await shows('Any key or agent that is still confined to the name gets the tools');
    await page.keyboard.press('Escape');
    await page.getByRole('dialog', { name: 'Reuse' }).waitFor({ state: 'detached' });
    await admin.get('/toolsets/support').expect(404);
    await press('Save');
    await press('Save anyway');
    await shows('/gateway/toolsets/support');
  });
});
