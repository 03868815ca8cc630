import { randomInt } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { toRequestListener } from './request-listener';

const GUIDE =
  '# Demo server\n\nIts tools echo a message, add numbers and roll dice. None changes anything.\n';

export const reply = (text: string) => ({ content: [{ type: 'text' as const, text }] });

/** A small, harmless MCP server with three tools, a resource and a prompt. */
export function sampleServer(): RequestListener {
  return handlerFor(build);
}

export function handlerFor(make: () => McpServer): RequestListener {
  return toRequestListener(createMcpHandler(make));
}

function build(): McpServer {
  const server = new McpServer({ name: 'demo', version: '1.0.0' });
  const annotations = { readOnlyHint: true };

  const message = z.string().describe('What to send back');
  server.registerTool(
    'echo',
    { description: 'Sends a message back.', inputSchema: z.object({ message }), annotations },
    (args) => reply(`Echo: ${args.message}`),
  );
  server.registerTool(
    'add',
    {
      description: 'Adds two numbers.',
      inputSchema: z.object({ a: z.number(), b: z.number() }),
      outputSchema: z.object({ sum: z.number() }),
      annotations,
    },
    ({ a, b }) => ({ ...reply(String(a + b)), structuredContent: { sum: a + b } }),
  );
  const dice = z.object({
    count: z.int().min(1).max(20).default(2).describe('How many dice'),
    sides: z.int().min(2).max(100).default(6).describe('Sides on each'),
  });
  server.registerTool(
    'roll_dice',
    { description: 'Rolls dice.', inputSchema: dice, annotations },
    ({ count, sides }) =>
      reply(Array.from({ length: count }, () => randomInt(sides) + 1).join(' ')),
  );

  const mimeType = 'text/markdown';
  server.registerResource('guide', 'demo://guide', { mimeType }, ({ href }) => ({
    contents: [{ uri: href, mimeType, text: GUIDE }],
  }));
  server.registerPrompt(
    'greet',
    { description: 'Asks for a greeting.', argsSchema: z.object({ name: z.string() }) },
    ({ name }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: `Greet ${name}.` } }],
    }),
  );
  return server;
}
