import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { useConsole } from '../support/console';

describe.skipIf(NO_BROWSER)('import in the console', () => {
  // Switched off, so that the example hosts are never connected to.
  let app: TestApp;
  beforeAll(async () => void (app = await startApp({ enabled: false })));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);
  const file = JSON.stringify({ crm: { url: 'https://new.example.com/', description: 'Café' } });

  it('lists what an overwrite would change', async () => {
    const { admin, caller } = app.tenant();
    const stored = { endpoint: 'https://old.example.com/', headers: { 'X-Team': 'web' } };
    await admin.put('/mcp-servers/crm').send(stored).expect(200);
    const { field, press, shows } = await open(caller(), 'import');
    await field('Or paste its text').fill(file);
    await field('Overwrite servers of the same name').check();
    await press('Preview');
    await shows('This is a preview');
    expect(await field('Changes').getByRole('listitem').allInnerTexts()).toEqual([
      'Description: not set → "Café"',
      'Plain headers (X-Team): "***" → not set',
      'Endpoint: "https://old.example.com/" → "https://new.example.com/"',
    ]);
  });

  it('imports nothing if a server has changed since the preview', async () => {
    const tenant = app.tenant();
    const url = 'https://crm.example.com/mcp';
    const { field, press, shows, page } = await open(tenant.caller(), 'import');
    await field('Or paste its text').fill(
      JSON.stringify({ mcpServers: { crm: { url: `${url}?v=2` } } }),
    );
    await field('Overwrite servers of the same name').check();
    await press('Preview');
    await shows('This is a preview');
    await tenant.admin.put('/mcp-servers/crm').send({ endpoint: url }).expect(200);
    await press('Import 1 server');
    await page.getByText('Nothing was imported').waitFor();
    await shows('Overwritten');
    expect((await tenant.admin.get('/mcp-servers/crm')).body.endpoint).toBe(url);
  });

  it("previews Codex's TOML, also in UTF-16", async () => {
    const { field, shows } = await open(app.tenant().caller(), 'import');
    const toml = '[mcp_servers.crm]\nurl = "https://crm.example.com/"\ntool_timeout_sec = 9';
    const buffer = Buffer.from(`\uFEFF${toml}`, 'utf16le');
    const chosen = { name: 'config.toml', mimeType: 'application/toml', buffer };
    await field('Config file').setInputFiles(chosen);
    await shows('https://crm.example.com/');
    await shows('These settings are not imported: tool_timeout_sec.');
  });

  it('refuses a file that is not UTF-8', async () => {
    const { field, shows } = await open(app.tenant().caller(), 'import');
    const buffer = Buffer.from(file, 'latin1');
    await field('Config file').setInputFiles({ name: 'mcp.json', mimeType: 'text/plain', buffer });
    await shows('The file must be UTF-8 text.');
  });
});
