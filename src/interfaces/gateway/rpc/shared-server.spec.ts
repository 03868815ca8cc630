import { type CallToolResult, Server, type Transport } from '@modelcontextprotocol/server';
import { expect, it } from 'vitest';
import { SharedServer } from './shared-server';

it("sets the version without a handshake, through the SDK's _negotiatedProtocolVersion", () => {
  expect(new SharedServer(['2025-06-18']).getNegotiatedProtocolVersion()).toBe('2025-06-18');
});

it("skips the SDK's check of a tool's result by overriding _wrapHandler", async () => {
  const result = { content: [{ type: 'unknown to the SDK' }] } as unknown as CallToolResult;
  async function callTool(server: Server) {
    server.setRequestHandler('tools/call', async () => result);
    const transport = { start: async () => {}, close: async () => {} } as Transport;
    const answer = new Promise((resolve) => (transport.send = async (sent) => resolve(sent)));
    await server.connect(transport);
    transport.onmessage?.({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'a' } });
    return answer;
  }

  const plain = new Server({ name: 'plain', version: '1' }, { capabilities: { tools: {} } });
  expect(await callTool(plain)).toHaveProperty('error');
  expect(await callTool(new SharedServer(['2025-11-25']))).toMatchObject({ result });
});
