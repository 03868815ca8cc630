import { hash, randomBytes } from 'node:crypto';
import { IsBoolean, IsNotEmpty } from 'class-validator';
import { type McpRole, ROLES } from '../../core/common/caller';
import { IsChoice, IsText, IsTextList, Omittable } from '../../core/common/validation';

declare module '../../core/events/event-bus' {
  interface EventMap {
    'key.revoked': { tenantId: string; keyId: string };
  }
}

/** A fixed start lets secret scanners find a leaked key. */
export const KEY_PREFIX = 'mcpc_';
const MAX_GROUPS = 100;

export interface ApiKey {
  id: string;
  tenantId: string;
  userId: string;
  role: McpRole;
  toolset: string | null;
  groups: string[];
  description: string | null;
  /** The last four characters of the key, to recognise it by. */
  endsWith: string;
  createdAt: string;
  revokedAt: string | null;
}

export interface ListedApiKey extends ApiKey {
  /** Whether the request that listed it was sent with this key. */
  isCurrent: boolean;
}

/** A new key with its secret, which is shown only this once. */
export interface CreatedApiKey extends ApiKey {
  key: string;
}

export class NewApiKey {
  @Omittable() @IsNotEmpty() @IsText(256) tenant?: string;
  @Omittable() @IsNotEmpty() @IsText(256) user?: string;
  @IsChoice(ROLES) role!: McpRole;
  @Omittable() @IsNotEmpty() @IsText(256) toolset?: string;
  @Omittable() @IsTextList(MAX_GROUPS, 256) groups?: string[];
  @Omittable() @IsText(256) description?: string;
}

/** What a tenant's admin may ask for. Unlike the command, they name no tenant and no other user. */
export class TenantKeyRequest {
  @IsChoice(ROLES) role!: McpRole;
  /** Makes the key act as the admin. Default false, which gives it a user of its own. */
  @Omittable() @IsBoolean({ message: 'must be true or false' }) actsAsMe?: boolean;
  /** Confines the key to this stored toolset. Its role must then be `reader` or `agent`. */
  @Omittable() @IsNotEmpty() @IsText(256) toolset?: string;
  /** Only groups that the admin is in. Default none. */
  @Omittable() @IsTextList(MAX_GROUPS, 256) groups?: string[];
  @Omittable() @IsText(256) description?: string;
}

export function generateKey(): string {
  return KEY_PREFIX + randomBytes(24).toString('hex');
}

/** A key is 192 random bits, so a fast hash leaves nothing to guess. */
export function hashOf(key: string): string {
  return hash('sha256', key, 'base64url');
}
