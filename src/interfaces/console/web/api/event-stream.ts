import { createParser } from 'eventsource-parser';
import { type RequestOptions, send } from './client';
import { parseExactJson } from './exact-json';

interface StreamOptions extends RequestOptions {
  onOpen?: () => void;
  onEvent: (name: string, data: unknown) => void;
}

/** Reads server-sent events until they end. `EventSource` can send neither a key nor a body. */
export async function readEvents(method: string, route: string, options: StreamOptions) {
  const headers = { accept: 'text/event-stream' };
  const response = await send(method, route, { ...options, headers });
  options.onOpen?.();
  const parser = createParser({
    onEvent: ({ event = '', data }) => options.onEvent(event, parseExactJson(data)),
  });
  await response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
}
