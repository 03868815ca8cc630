// The MCP server behind the gateway. It has one tool.
import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';
import { listen } from './listen.mjs';

/** `issues` has what the tool has made. Their ids are random, so only a result can tell a model one. */
export async function startIssuesServer() {
  const issues = [];
  const definition = { description: 'Creates an issue.', inputSchema: { title: z.string() } };
  const createIssue = ({ title }) => {
    const id = randomUUID();
    issues.push({ id, title });
    return { content: [{ type: 'text', text: `Created issue ${id}.` }] };
  };
  const listener = await listen(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const server = new McpServer({ name: 'issues', version: '1.0.0' });
    server.registerTool('create_issue', definition, createIssue);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  return { ...listener, issues };
}
