import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { resolveSettings } from '../options/settings';
import { Keyring } from './keyring';

const [OLD, NEW] = [randomBytes(32).toString('base64'), randomBytes(32).toString('base64url')];
const ringOf = (...encryptionKeys: string[]) =>
  new Keyring(resolveSettings({ database: { embedded: ':memory:' }, http: false, encryptionKeys }));

describe('Keyring', () => {
  const ring = ringOf(OLD);

  it('opens a ciphertext with its own context and with no other', () => {
    const context = fc.array(fc.string({ unit: 'binary' }), { maxLength: 5 });
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), context, context, (value, own, other) => {
        fc.pre(JSON.stringify(own) !== JSON.stringify(other));
        const sealed = ring.seal(value, own);
        expect(ring.open(sealed, own)).toBe(value);
        expect(() => ring.open(sealed, other)).toThrow('altered');
      }),
    );
    expect(() => ring.open(ring.seal(1, ['ab', 'c']), ['a', 'bc'])).toThrow('altered');
  });

  it('never gives the same ciphertext twice', () => {
    expect(ring.seal('token', [])).not.toBe(ring.seal('token', []));
  });

  it('refuses a ciphertext with any byte changed, or cut short', () => {
    const [id, encoded = ''] = ring.seal('token', []).split('.');
    const bytes = Buffer.from(encoded, 'base64url');
    for (let at = 0; at < bytes.length; at++) {
      const flipped = bytes.map((byte, index) => (index === at ? byte ^ 1 : byte));
      for (const damaged of [Buffer.from(flipped), bytes.subarray(0, at)]) {
        expect(() => ring.open(`${id}.${damaged.toString('base64url')}`, [])).toThrow('altered');
      }
    }
  });

  it('encrypts with the first key and decrypts with any', () => {
    const both = ringOf(NEW, OLD);
    expect(both.open(ring.seal('before', []), [])).toBe('before');
    expect(ringOf(NEW).open(both.seal('after', []), [])).toBe('after');
    expect(() => ring.open(both.seal('after', []), [])).toThrow('not in encryptionKeys');
  });
});
