import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import { KeyRotation } from '../../core/encryption/key-rotation';
import { Keyring, type SealedKind } from '../../core/encryption/keyring';
import type { Webhook } from './webhook.entity';

export const SECRET_PREFIX = 'whsec_';

const KIND: SealedKind = { name: 'webhook', remedy: 'delete the webhook and save it again' };

/** The secret parts of a webhook. */
export interface WebhookTarget {
  url: string;
  secret: string;
  /** The secret that was replaced, which also signs until this time in milliseconds. */
  previous?: { secret: string; until: number };
}

export function newSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString('base64');
}

/** Encrypts and reads webhooks' URLs and secrets. */
@Injectable()
export class WebhookTargets {
  constructor(
    private readonly keyring: Keyring,
    rotation: KeyRotation,
  ) {
    rotation.register('webhooks', [
      { name: 'webhooks', primaryKey: ['id'], context: ['tenant_id', 'id'] },
    ]);
  }

  seal({ tenantId, id }: Pick<Webhook, 'tenantId' | 'id'>, target: WebhookTarget): string {
    this.requireKeys();
    return this.keyring.seal(target, [tenantId, id]);
  }

  open({ tenantId, id, sealed }: Pick<Webhook, 'tenantId' | 'id' | 'sealed'>): WebhookTarget {
    this.requireKeys();
    return this.keyring.open(sealed, [tenantId, id], KIND);
  }

  private requireKeys(): void {
    if (this.keyring.currentId) return;
    throw new McpCatalogError(
      'encryption_not_configured',
      'Webhooks need the encryptionKeys option (Tracon:Mcp:EncryptionKeys), since their URLs and secrets are stored encrypted. Make a key with `openssl rand -base64 32`.',
    );
  }
}
