import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Settings } from '../options/settings';
import { AddressGuard } from './address-guard';

const guardOf = (...allowedPrivateHosts: string[]) =>
  new AddressGuard({ allowedPrivateHosts } as Settings);
const refuses = (guard: AddressGuard, host: string) =>
  guard.problemWith(new URL(`http://${host}/`)) !== undefined;

/** Every way to write an IPv4 address as a URL's host. */
function spellings([a, b, c, d]: [number, number, number, number]): string[] {
  const number = ((a * 256 + b) * 256 + c) * 256 + d;
  const groups = `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
  return [
    `${a}.${b}.${c}.${d}`,
    `${a}.${b}.${c}.${d}.`,
    `${a}.${b}.${c * 256 + d}`,
    `${number}`,
    `0x${number.toString(16)}`,
    [a, b, c, d].map((part) => `0${part.toString(8)}`).join('.'),
    `[::ffff:${a}.${b}.${c}.${d}]`,
    `[::ffff:${groups}]`,
    `[64:ff9b::${groups}]`,
    `[2002:${groups}::1]`,
  ];
}

describe('AddressGuard', () => {
  const guard = guardOf();
  const byte = fc.nat(255);
  const within = (first: number, min = 0, max = 255) =>
    fc.tuple(fc.constant(first), fc.integer({ min, max }), byte, byte);

  it('refuses private IPv4 addresses in every spelling', () => {
    const ranges = [0, 10, 127, 224, 239, 240].map((first) => within(first));
    ranges.push(
      within(172, 16, 31),
      within(192, 168, 168),
      within(169, 254, 254),
      within(100, 64, 127),
    );
    fc.assert(
      fc.property(fc.oneof(...ranges), (address) => {
        expect(spellings(address).filter((host) => !refuses(guard, host))).toEqual([]);
      }),
    );
  });

  it('lets public IPv4 addresses through in every spelling', () => {
    fc.assert(
      fc.property(fc.oneof(within(8), within(151), within(172, 32)), (address) => {
        expect(spellings(address).filter((host) => refuses(guard, host))).toEqual([]);
      }),
    );
  });

  it.each([
    ...['::', '::1', '::7f00:1', '::ffff:0:a00:1', 'fe80::1', 'fec0::1', 'fd00::1', 'ff02::1'].map(
      (address) => `[${address}]`,
    ),
    '[64:ff9b:1::1]',
    '[2001::1]',
    'localhost',
    'LOCALHOST.',
    'app.localhost',
  ])('refuses %s', (host) => {
    expect(guard.problemWith(new URL(`https://${host}`))).toMatch(/add it to allowedPrivateHosts/);
  });

  it.each(['[2606:4700::1111]', 'mcp.example.com', 'localhost.example.com'])(
    'accepts %s',
    (host) => {
      expect(refuses(guard, host)).toBe(false);
    },
  );

  it.each([
    ['10.1.2.3', '10.1.2.3:8080', '10.1.2.4'],
    ['10.1.2.3:8080', '10.1.2.3:8080', '10.1.2.3:8081'],
    ['10.1.2.3:80', '10.1.2.3', '10.1.2.3:443'],
    ['10.1.0.0/16', '[::ffff:10.1.9.9]', '10.2.0.1'],
    ['::1', '[::1]:3000', '127.0.0.1'],
    ['[::1]:3000', '[0:0::1]:3000', '[::1]:3001'],
    ['fd00::/8', '[fd12::1]', '[fc00::1]'],
    ['LocalHost:3000', 'localhost:3000', '127.0.0.1:3000'],
    ['127.0.0.1', 'localhost', 'app.localhost'],
  ])('with %s allows %s but not %s', (entry, allowed, refused) => {
    expect(refuses(guardOf(entry), allowed)).toBe(false);
    expect(refuses(guardOf(entry), refused)).toBe(true);
  });

  it.each(['http://db', '10.0.0.0/33', 'db:0', 'db:70000', 'db:x', '*.corp', 'a@b', '10.0.0.256'])(
    'stops start-up for the entry %s, and names it',
    (entry) => expect(() => guardOf(entry)).toThrow(`allowedPrivateHosts has "${entry}"`),
  );

  it('lets credentials travel over https, and over http only to an allowed host', () => {
    const may = (url: string) => guardOf('mcp.corp:8080').mayCarryCredentials(new URL(url));
    expect(may('https://mcp.example.com')).toBe(true);
    expect(may('http://mcp.corp:8080')).toBe(true);
    expect(may('http://mcp.corp')).toBe(false);
    expect(may('http://mcp.example.com')).toBe(false);
  });
});
