import { createHash } from 'node:crypto';

/**
 * The name of a value in a folder or in Vault: 64 lower-case hex digits. A tenant's id or a key could
 * not be used as it is, since it may be too long, hold `../`, or differ from another only in case.
 */
export function storageName(key: string, tenantId: string): string {
  return createHash('sha256')
    .update(JSON.stringify([tenantId, key]))
    .digest('hex');
}
