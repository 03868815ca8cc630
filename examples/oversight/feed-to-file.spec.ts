import { appendFile, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { McpFeedService, McpToolsetsService } from 'nestjs-mcp-catalog';
import { createTestApp, testCaller } from 'nestjs-mcp-catalog/testing';
import { expect, it, onTestFinished } from 'vitest';
import { shipFeed } from './feed-to-file.js';

it('ships every item once, across a restart', { timeout: 180_000 }, async () => {
  const folder = await mkdtemp(join(tmpdir(), 'feed-to-file-'));
  const path = join(folder, 'feed.jsonl');
  const start = () => createTestApp({ database: { embedded: join(folder, 'data') } });
  let app = await start();
  onTestFinished(() => app.close().then(() => rm(folder, { recursive: true })));
  const act = (tenantId: string) =>
    app.get(McpToolsetsService).save(testCaller({ tenantId }), 'support', {});

  await act('acme');
  await shipFeed(app.get(McpFeedService), path);
  await act('globex');
  await appendFile(path, '{"id":"half a line, as a crash leaves it');
  await app.close();

  app = await start();
  await act('initech');
  await shipFeed(app.get(McpFeedService), path);

  const lines = (await readFile(path, 'utf8')).trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject(
    ['acme', 'globex', 'initech'].map((tenantId) => ({ tenantId, type: 'audit.toolset.created' })),
  );
});
