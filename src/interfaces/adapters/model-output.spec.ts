import { expect, it } from 'vitest';
import type { McpToolResult } from '../../core/common/mcp-types';
import { modelOutput } from './model-output';

const image = { data: 'AAAA', mimeType: 'image/png' };
const outputOf = (content: unknown[], limits = {}) =>
  modelOutput({ content } as McpToolResult, limits);

it('cuts text between characters, and says so', () => {
  expect(outputOf([{ type: 'text', text: '日本語' }], { maxOutputBytes: 7 }).text).toBe(
    '日本\n\n[The output was cut: this is the first 6 of 9 bytes.]',
  );
});

it('passes on images that a model can take, and puts the rest in words', () => {
  const content = [
    { type: 'resource', resource: { uri: 'a:1', text: 'Embedded' } },
    { type: 'resource', resource: { uri: 'a:2', blob: 'AAAA', mimeType: 'image/png' } },
    { type: 'image', ...image },
    { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' },
    { type: 'resource_link', uri: 'a:3' },
    null,
  ];
  const { text, images } = outputOf(content, { maxImages: 1 });
  expect(images).toEqual([image]);
  expect(text.split('\n\n')).toEqual([
    'Embedded',
    '[Binary content, not shown: image/png, 3 bytes]',
    '[Binary content, not shown: audio/wav, 3 bytes]',
    '{"type":"resource_link","uri":"a:3"}',
  ]);
});

it.each([
  [['2 rows'], { rows: [1, 2] }, '2 rows\n\n{"rows":[1,2]}'],
  [['{ "b": 2, "a": 1 }'], { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
  [['Done.'], { result: 'Done.' }, 'Done.'],
  [['1', '2'], { result: [1, 2] }, '1\n\n2'],
])('adds structured content to %j unless that says the same', (texts, structuredContent, text) => {
  const content = texts.map((it) => ({ type: 'text', text: it }));
  expect(modelOutput({ content, structuredContent } as McpToolResult, {}).text).toBe(text);
});

it('falls back on structured content, and is never empty', () => {
  expect(modelOutput({ content: [], structuredContent: { n: 1 } }, {}).text).toBe('{"n":1}');
  expect(outputOf([]).text).toBe('[No output.]');
});
