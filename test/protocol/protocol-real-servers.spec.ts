import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer, createMcpHandler, inputRequired } from '@modelcontextprotocol/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { startEverything } from '../support/everything';
import { ERAS, connect } from '../support/gateway';
import { useRemotes } from '../support/remote';

const { register } = useRemotes();

it.each(['streamableHttp', 'sse'] as const)(
  'works with server-everything over %s',
  async (transport) => {
    const everything = await startEverything(transport);
    onTestFinished(everything.stop);
    const { status, tenant, call, connection } = await register(everything);
    expect(status).toMatchObject({ state: 'ready', protocolVersion: '2025-11-25', warnings: [] });
    expect(await call('echo', { message: 'hi' })).toBe('Echo: hi');

    const steps: number[] = [];
    const onProgress = ({ progress }: { progress: number }) => void steps.push(progress);
    await call('trigger-long-running-operation', { duration: 0.1, steps: 3 }, { onProgress });
    expect(steps).toEqual([1, 2, 3]);

    await expect.poll(tenant.toolNames).toContain('s_trigger-elicitation-request');
    const onElicitation = async () => ({ action: 'accept' as const, content: { name: 'Ada' } });
    expect(await call('trigger-elicitation-request', {}, { onElicitation })).toContain('Ada');

    for (const kind of ['resources', 'resourceTemplates', 'prompts'] as const) {
      expect((await (await connection()).list(kind)).items).not.toEqual([]);
    }
  },
);

it.each(ERAS)(
  'a %s client of the gateway can call every tool of server-everything, but for the one that uses the internet',
  async (era) => {
    const everything = await startEverything();
    onTestFinished(everything.stop);
    const { app, tenant } = await register(everything);
    await expect.poll(tenant.toolNames).toContain('s_simulate-research-query');
    const args: Record<string, Record<string, unknown>> = {
      echo: { message: 'hi' },
      'get-annotated-message': { messageType: 'success' },
      'get-structured-content': { location: 'Chicago' },
      'get-sum': { a: 1, b: 2 },
      'simulate-research-query': { topic: 'tides' },
      'trigger-long-running-operation': { duration: 0.1, steps: 1 },
      'trigger-url-elicitation': { url: everything.url },
    };
    const onQuestion = () => ({ action: 'accept', content: { name: 'Ada' } });
    const url = `${app.url}/mcp/gateway/servers/s`;
    const { call, toolNames } = await connect(era, url, tenant.caller(), { onQuestion });
    const names = (await toolNames()).filter((name) => name !== 'gzip-file-as-resource');
    expect(names).toEqual(expect.arrayContaining(Object.keys(args)));
    for (const name of names)
      expect(await call(name, args[name]), name).not.toHaveProperty('isError', true);
    const viaError = { url: everything.url, errorPath: true };
    expect(await call('trigger-url-elicitation', viaError)).not.toHaveProperty('isError', true);
  },
  60_000,
);

describe('a server on the 2.x SDK that speaks only 2026-07-28', () => {
  const text = (value: unknown) => ({ content: [{ type: 'text' as const, text: String(value) }] });

  async function start() {
    const extraTools: string[] = [];
    const handler = createMcpHandler(
      () => {
        const server = new McpServer({ name: 'modern', version: '1.0.0' });
        const region = z.string().meta({ 'x-mcp-header': 'Region' });
        server.registerTool('locate', { inputSchema: z.object({ region }) }, (args) =>
          text(args.region),
        );
        server.registerTool('greet', {}, ({ mcpReq }) => {
          if (mcpReq.inputResponses) return text(JSON.stringify(mcpReq.inputResponses.who));
          const requestedSchema = z.object({ name: z.string() });
          const who = inputRequired.elicit({ message: 'Who?', requestedSchema });
          return inputRequired({ inputRequests: { who } });
        });
        for (const name of extraTools) server.registerTool(name, {}, () => text(name));
        return server;
      },
      { legacy: 'reject' },
    );
    const serve = toNodeHandler(handler);
    const http = createServer((request, response) => void serve(request, response));
    await once(http.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(async () => {
      await handler.close();
      http.close().closeAllConnections();
    });
    const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
    return register({ url, handler, extraTools });
  }

  it('accepts our headers, and gets its question answered', async () => {
    const { status, call } = await start();
    expect(status).toMatchObject({ state: 'ready', protocolVersion: '2026-07-28' });
    expect(await call('locate', { region: ' 東京' })).toBe(' 東京');
    const onElicitation = async () => ({ action: 'accept' as const, content: { name: 'Ada' } });
    expect(await call('greet', {}, { onElicitation })).toContain('Ada');
  });

  it('is followed when its tools change', async () => {
    const { server, tenant } = await start();
    server.extraTools.push('later');
    server.handler.notify.toolsChanged();
    await expect.poll(tenant.toolNames).toContain('s_later');
  });
});
