import fc from 'fast-check';
import { parse } from 'lossless-json';
import { expect, it } from 'vitest';
import { parseExactJson, stringifyExactJson } from '../../src/core/common/json/exact-json';
import { McpExactNumber, wouldChange } from '../../src/core/common/json/exact-number';
import { EventStreamReader } from '../../src/remote/connections/transport/event-stream-reader';
import {
  prepareResult,
  messagesIn,
  parseMessages,
} from '../../src/remote/connections/transport/server-messages';
import { fuzz, textOf } from './fuzz';

function read(bytes: Buffer, cuts: number[]) {
  const point = { lastEventId: undefined, retry: undefined };
  const events = [];
  const reader = new EventStreamReader(point, (event) => events.push(event));
  const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  for (const [index, end] of ends.entries())
    reader.write(bytes.subarray(ends[index - 1] ?? 0, end));
  reader.end();
  return { events, point };
}

it('passes an event on as soon as a CR ends it', () => {
  const events = [];
  new EventStreamReader({}, ({ data }) => events.push(data)).write(Buffer.from('data: a\r\r'));
  expect(events).toEqual(['a']);
});

const cuts = fc.array(fc.nat(200), { maxLength: 12 });
const STREAM_PIECES = [
  'data:',
  'data: ',
  'data',
  'id:',
  'retry:',
  'event:',
  ':',
  '\n',
  '\n',
  '\r',
  '\r\n',
  '\uFEFF',
  'ï»¿',
  '\0',
  '9999999',
  'é',
  '😀',
];
fuzz(
  'a stream means the same wherever it is cut, and its place to resume stays usable',
  1000,
  fc.property(textOf(STREAM_PIECES, 16), cuts, (text, cuts) => {
    const { events, point } = read(Buffer.from(text), cuts);
    expect({ events, point }).toEqual(read(Buffer.from(text), []));
    expect(point.lastEventId ?? 'none').toMatch(/^[ -~]+$/);
    expect(point.retry ?? 0).toBeLessThanOrEqual(300_000);
  }),
);

fuzz(
  'every event arrives, whatever ends its lines',
  200,
  fc.property(
    fc.array(fc.json({ maxDepth: 1, stringUnit: 'grapheme' }), { maxLength: 4 }),
    fc.constantFrom('\n', '\r', '\r\n'),
    cuts,
    (texts, end, cuts) => {
      const stream = texts.map((text) => `data: ${text}`).join(end + end);
      expect(read(Buffer.from(stream), cuts).events.map(({ data }) => data)).toEqual(texts);
    },
  ),
);

const number = fc.oneof(
  fc.stringMatching(/^-?(0|[1-9]\d{0,20})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  // The neighbours of a printed double are where a shortcut would go wrong.
  fc
    .tuple(fc.integer({ min: 1 }), fc.integer({ min: 3, max: 1e6 }), fc.nat(9))
    .map(([a, b, digit]) => `${a / b}`.replace(/\d$/, `${digit}`)),
);
const key = fc.constantFrom(
  'jsonrpc',
  'id',
  'result',
  'error',
  'method',
  'params',
  'default',
  'inputRequests',
  'toJSON',
  '__proto__',
);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    number,
    textOf(['\\', '"', '12345678901234567890', '$1', 'elicitation/create'], 3).map((text) =>
      JSON.stringify(text),
    ),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items.join(', ')}]`),
    fc.dictionary(key, tie('json'), { maxKeys: 4 }).map(
      (fields) =>
        `{${Object.entries(fields)
          .map(([name, item]) => `"${name}":${String(item)}`)
          .join()}}`,
    ),
  ),
}));

fuzz(
  'exact numbers are read as a slow parser reads them, and survive being written',
  600,
  // The slow parser takes `__proto__` for the prototype.
  fc.property(
    json.map((text) => text.replaceAll('__proto__', 'proto')),
    (text) => {
      const value = parseExactJson(text);
      expect(value).toEqual(
        parse(text, null, (digits) =>
          wouldChange(digits) ? new McpExactNumber(digits) : Number(digits),
        ),
      );
      const written = stringifyExactJson(value);
      expect(stringifyExactJson(parseExactJson(written))).toBe(written);
    },
  ),
);

fuzz(
  'a result arrives with its numbers exact, and a damaged message does no harm',
  300,
  fc.property(json, fc.nat(200), fc.nat(3), (inner, at, length) => {
    const text = `{"jsonrpc":"2.0","id":1,"result":{"value":${inner}}}`;
    const [message] = messagesIn(parseMessages(text));
    expect(stringifyExactJson(message)).toBe(stringifyExactJson(parseExactJson(text)));
    expect(prepareResult('tools/list', message.result, text.length)).toBeUndefined();
    expect(stringifyExactJson(message.result)).toBe(JSON.stringify(JSON.parse(text).result));
    for (const other of [inner, text.slice(0, at) + text.slice(at + length)]) {
      for (const read of messagesIn(parseMessages(other))) expect(read).toBeTypeOf('object');
    }
  }),
);
