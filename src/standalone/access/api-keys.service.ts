import { Injectable } from '@nestjs/common';
import { isUUID } from 'class-validator';
import { uuidv7 } from 'uuidv7';
import { ToolsetHooks } from '../../calls/toolsets/toolset-hooks';
import { AuditRepository } from '../../core/audit/audit.repository';
import { McpCatalogError, invalid } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { Database, type Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import { type ApiKey, type CreatedApiKey, NewApiKey, generateKey, hashOf } from './api-key';
import { ApiKeyRepository } from './api-key.repository';

/** The user in the audit trail for what is done with the command. */
export const COMMAND_USER = 'mcp-catalog';

/**
 * Creates, lists and revokes API keys. Its methods check no role: the command is run by someone with
 * access to the database, and `TenantKeysService` checks what comes over HTTP.
 */
@Injectable()
export class ApiKeysService {
  constructor(
    private readonly database: Database,
    private readonly repository: ApiKeyRepository,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
    toolsets: ToolsetHooks,
  ) {
    // A key names its toolset, so a later toolset of that name would bring it back to life.
    toolsets.onDelete(async (tx, { tenantId, userId }, name) => {
      for (const key of await repository.working(tx, tenantId, name))
        await this.revokeIn(tx, key, userId);
    });
  }

  list(tenantId?: string): Promise<ApiKey[]> {
    return this.repository.list(tenantId);
  }

  create(input: NewApiKey): Promise<CreatedApiKey> {
    const fields = parseDto(NewApiKey, input);
    return this.database.transaction((tx) => this.createIn(tx, fields, COMMAND_USER));
  }

  /** Creates an admin key if no key is stored, not even a revoked one. */
  createFirst(): Promise<CreatedApiKey | undefined> {
    const fields = { user: 'admin', role: 'admin', description: 'First start' } as const;
    return this.database.transaction(async (tx) =>
      (await this.repository.lockAndCheckEmpty(tx))
        ? this.createIn(tx, fields, COMMAND_USER)
        : undefined,
    );
  }

  /** Takes the id, or the key itself, which is all that is known of a leaked one. */
  async revoke(idOrKey: string): Promise<ApiKey> {
    const text = idOrKey.trim();
    const key = await (isUUID(text)
      ? this.repository.findBy('id', text)
      : this.repository.findBy('hash', hashOf(text)));
    if (!key) {
      throw new McpCatalogError('not_found', 'There is no such key. `keys list` shows their ids.');
    }
    return this.database.transaction((tx) => this.revokeIn(tx, key, COMMAND_USER));
  }

  /** `by` is the user in the audit trail. */
  async revokeIn(tx: Transaction, key: ApiKey, by: string): Promise<ApiKey> {
    const revoked = await this.repository.revoke(tx, key);
    if (!revoked) return key;
    await this.record(tx, 'key.revoked', key, by);
    await this.feed.publish(tx, ['key.revoked', { tenantId: key.tenantId, keyId: key.id }]);
    return revoked;
  }

  async createIn(tx: Transaction, fields: NewApiKey, by: string): Promise<CreatedApiKey> {
    if (fields.toolset && !['reader', 'agent'].includes(fields.role)) {
      throw invalid([
        { field: 'role', message: 'must be reader or agent for a key with a toolset' },
      ]);
    }
    const [id, key] = [uuidv7(), generateKey()];
    const row: ApiKey = {
      id,
      tenantId: fields.tenant ?? this.settings.defaultTenantId,
      // Approvals and personal sign-ins belong to a user, so by default each key gets a user of its
      // own.
      userId: fields.user ?? `key-${id.slice(-8)}`,
      role: fields.role,
      toolset: fields.toolset ?? null,
      groups: [...new Set(fields.groups?.map((group) => group.trim()))],
      description: fields.description || null,
      endsWith: key.slice(-4),
      createdAt: new Date().toISOString(),
      revokedAt: null,
    };
    await this.repository.insert(tx, row, hashOf(key));
    await this.record(tx, 'key.created', row, by);
    return { ...row, key };
  }

  private record(tx: Transaction, action: string, key: ApiKey, by: string): Promise<void> {
    const { id, tenantId, userId, role, toolset, groups, description } = key;
    const details = { userId, role, toolset, groups, description };
    return this.audit.record(tx, { tenantId, userId: by, action, target: id, details });
  }
}
