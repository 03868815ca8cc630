import { expect, it } from 'vitest';
import { bypassOf } from './proxy-bypass';

it.each([
  ['corp.test', 'https://corp.test', true],
  ['corp.test', 'https://a.b.corp.test.', true],
  ['.Corp.Test', 'https://a.corp.test', true],
  ['*.corp.test', 'https://a.corp.test', true],
  ['corp.test', 'https://notcorp.test', false],
  ['corp.test', 'https://corp.test.example', false],
  ['corp.test:443', 'https://a.corp.test', true],
  ['corp.test:8443', 'https://a.corp.test', false],
  ['10.0.0.0/8', 'http://10.1.2.3:81', true],
  ['10.0.0.0/8', 'http://11.1.2.3', false],
  ['::1', 'http://[::1]:3000', true],
  ['*', 'https://any.test', true],
])('the entry %s and %s: %s', (entry, url, bypasses) => {
  expect(bypassOf([entry])(new URL(url))).toBe(bypasses);
});

it.each(['http://corp.test', '10.*', 'corp.test:0', '.'])('refuses the entry %s', (entry) => {
  expect(() => bypassOf([entry])).toThrow(`noProxy has "${entry}"`);
});
