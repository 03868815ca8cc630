import fc from 'fast-check';
import { expect, it } from 'vitest';
import { EventStreamReader, type ResumePoint } from './event-stream-reader';

function read(chunks: Buffer[]) {
  const point: ResumePoint = { lastEventId: undefined, retry: undefined };
  const data: string[] = [];
  const stream = new EventStreamReader(point, (event) => data.push(event.data));
  for (const chunk of chunks) stream.write(chunk);
  stream.end();
  return { data, ...point };
}

it('reads the same events wherever the bytes are split', () => {
  const texts = fc.array(fc.string({ unit: 'grapheme' }).map((text) => JSON.stringify(text)));
  fc.assert(
    fc.property(
      texts,
      fc.constantFrom('\n', '\r\n'),
      fc.integer({ min: 1, max: 9 }),
      (sent, end, size) => {
        const bytes = Buffer.from(
          `\uFEFF${sent.map((text) => `data: ${text}${end}${end}`).join('')}`,
        );
        const starts = Array.from(
          { length: Math.ceil(bytes.length / size) },
          (_, index) => index * size,
        );
        expect(read(starts.map((start) => bytes.subarray(start, start + size))).data).toEqual(sent);
      },
    ),
  );
});

it('resumes from the last whole event whose id fits in a header', () => {
  const text = 'id: 1\nretry: 500\ndata: a\n\nid: 二\ndata: b\n\nid: 3\ndata: cut sho';
  expect(read([Buffer.from(text)])).toMatchObject({ lastEventId: '1', retry: 500 });
});
