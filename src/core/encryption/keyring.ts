import { createHmac } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { McpCatalogError, misconfigured } from '../common/errors';
import { stringifyExactJson } from '../common/json/exact-json';
import { Settings } from '../options/settings';
import { sealJson, unseal } from './sealing';

/** What a ciphertext belongs to. It opens only with the same context, so a copy in another row is useless. */
export type SealContext = readonly string[];

/** The words for an error about a value that cannot be decrypted. */
export interface SealedKind {
  name: string;
  /** How to do without the value. */
  remedy: string;
}

const ANY_VALUE: SealedKind = { name: 'value', remedy: 'save it again' };

export const KEY_ID_BYTES = 6;

/** A ciphertext's bytes in the form that most tables store. */
export function sealedText(bytes: Buffer): string {
  return `${bytes.toString('hex', 0, KEY_ID_BYTES)}.${bytes.toString('base64url', KEY_ID_BYTES)}`;
}

export function sealedBytes(text: string): Buffer {
  const [id = '', encoded = ''] = text.split('.');
  return Buffer.concat([Buffer.from(id, 'hex'), Buffer.from(encoded, 'base64url')]);
}

/** Encrypts with the first of `encryptionKeys`, and decrypts with any of them. */
@Injectable()
export class Keyring {
  /** A ciphertext starts with its key's id, which reveals nothing about the key. */
  private readonly keys: { id: string; bytes: Buffer }[];

  constructor(settings: Settings) {
    this.keys = settings.encryptionKeys.map((key) => {
      const bytes = Buffer.from(key, 'base64');
      return {
        id: createHmac('sha256', bytes)
          .update('key id')
          .digest('hex')
          .slice(0, 2 * KEY_ID_BYTES),
        bytes,
      };
    });
  }

  /** The id of the key that encrypts. It is undefined without `encryptionKeys`. */
  get currentId(): string | undefined {
    return this.keys[0]?.id;
  }

  seal(value: unknown, context: SealContext): string {
    return sealedText(this.sealJson(stringifyExactJson(value), context));
  }

  /** Encrypts JSON text to bytes, for large values. To decrypt them, pass their `sealedText` to `open`. */
  sealJson(json: string, context: SealContext): Buffer {
    const [key] = this.keys;
    if (!key) throw new McpCatalogError('oauth_not_configured', 'Set the encryptionKeys option.');
    return Buffer.concat([Buffer.from(key.id, 'hex'), ...sealJson(key.bytes, json, context)]);
  }

  /** Throws `server_misconfigured` if the key is missing, or the ciphertext or its context differs. */
  open<Value>(sealed: string, context: SealContext, kind = ANY_VALUE): Value {
    const [id, encoded = ''] = sealed.split('.');
    const key = this.keys.find((candidate) => candidate.id === id);
    if (!key)
      throw unreadable(kind, 'was encrypted with a key that is not in encryptionKeys. Add it back');
    try {
      return unseal(key.bytes, encoded, context);
    } catch {
      throw unreadable(kind, 'has been altered in the database. Restore it');
    }
  }
}

function unreadable({ name, remedy }: SealedKind, reason: string): McpCatalogError {
  return misconfigured(`The stored ${name} ${reason}, or ${remedy}.`);
}
