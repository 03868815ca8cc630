import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { parseExactJson, stringifyExactJson } from '../common/json/exact-json';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** 256 bits, as text that can stand in a URL, a header or a cookie. */
export function randomSecret(): string {
  return randomBytes(32).toString('base64url');
}

/** Encrypts a JSON value. It opens only with the same key and context, so it cannot be moved. */
export function seal(key: Uint8Array, value: unknown, context: readonly string[] = []): string {
  return Buffer.concat(sealJson(key, stringifyExactJson(value), context)).toString('base64url');
}

/** Like `seal`, for a value that is JSON text already. The caller joins the parts, which saves a copy. */
export function sealJson(key: Uint8Array, json: string, context: readonly string[]): Buffer[] {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, key, iv).setAAD(bytesOf(context));
  const parts = [cipher.update(json, 'utf8'), cipher.final()];
  return [iv, cipher.getAuthTag(), ...parts];
}

/** Throws if the text was altered, or sealed with another key or context. */
export function unseal<Value>(
  key: Uint8Array,
  sealed: string,
  context: readonly string[] = [],
): Value {
  const bytes = Buffer.from(sealed, 'base64url');
  const iv = bytes.subarray(0, IV_BYTES);
  const decipher = createDecipheriv(CIPHER, key, iv, { authTagLength: TAG_BYTES })
    .setAAD(bytesOf(context))
    .setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
  const text = [decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()];
  return parseExactJson(Buffer.concat(text).toString()) as Value;
}

function bytesOf(value: unknown): Buffer {
  return Buffer.from(stringifyExactJson(value));
}
