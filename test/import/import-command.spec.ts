import { readFileSync } from 'node:fs';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { buildCommand, createSeededWorkspace, runCommand } from '../support/standalone';

beforeAll(async () => {
  await buildCommand();
}, 120_000);

it('prints each change of an overwrite', { timeout: 120_000 }, async () => {
  const workspace = await createSeededWorkspace({ Tracon__Mcp__Enabled: 'false' });
  onTestFinished(() => workspace.remove());
  const run = (args, crm?) => runCommand(args.split(' '), workspace, JSON.stringify({ crm }));
  await run('migrate');
  await run('import -', { url: 'https://old.example.com/', headers: { 'X-Team': 'web' } });
  const { stdout } = await run('import - --overwrite --dry-run', {
    url: 'https://new.example.com/',
  });
  expect(stdout).toContain('headers.X-Team: "***" → null');
  expect(stdout).toContain('endpoint: "https://old.example.com/" → "https://new.example.com/"');
});

it("reads Codex's TOML, and prints what it drops", { timeout: 120_000 }, async () => {
  const workspace = await createSeededWorkspace({ Tracon__Mcp__Enabled: 'false' });
  onTestFinished(() => workspace.remove());
  await runCommand(['migrate'], workspace);
  const file = readFileSync('test/fixtures/config-files/codex.toml', 'utf8');
  const { stdout } = await runCommand(['import', '-'], workspace, file);
  expect(stdout).toContain('added      billing  https://billing.example.com/mcp');
  expect(stdout).toContain('These settings are not imported: tool_timeout_sec.');
});
