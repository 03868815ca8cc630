import { createParser } from 'eventsource-parser';
import { expect } from 'vitest';
import { callerHeaders } from '../../src/testing';
import type { TestApp } from './app';

/** Calls a tool as an agent, and collects the server-sent events of the reply. */
export async function streamCall(app: TestApp, tenant, tool, body = {}) {
  const response = await fetch(`${app.url}/mcp/api/tools/${tool}/call`, {
    method: 'POST',
    headers: { ...callerHeaders(tenant.caller('agent')), accept: 'text/event-stream' },
    body: JSON.stringify(body),
  });
  const events = [];
  const parser = createParser({
    onEvent: ({ event, data }) => events.push([event, JSON.parse(data)]),
  });
  const ended = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (chunk) => parser.feed(chunk) }));
  const first = async () => (await expect.poll(() => events[0]).toBeDefined(), events[0][1]);
  return { status: response.status, first, all: () => ended.then(() => events) };
}
