import { Injectable } from '@nestjs/common';
import { isUUID } from 'class-validator';
import { ToolsetRepository } from '../../calls/restrictions/toolset.repository';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError, invalid, limitExceeded } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import { parseDto } from '../../core/common/validation';
import { Database } from '../../core/database/database';
import { requireRole } from '../../core/tenancy/roles';
import { ConnectorDefinitions } from '../../registry/connectors/connector-definitions';
import { type ApiKey, type CreatedApiKey, TenantKeyRequest } from './api-key';
import { ApiKeyRepository } from './api-key.repository';
import { ApiKeysService } from './api-keys.service';

export const MAX_KEYS_PER_TENANT = 1000;
const REVOKED_KEYS_LISTED = 100;

/**
 * What a tenant's admin may do with its API keys. Being an admin gives no access to another user's
 * sign-ins or to a group's servers, so a key that they make must not give it either.
 */
@Injectable()
export class TenantKeysService {
  constructor(
    private readonly keys: ApiKeysService,
    private readonly repository: ApiKeyRepository,
    private readonly toolsets: ToolsetRepository,
    private readonly database: Database,
    private readonly connectors: ConnectorDefinitions,
  ) {}

  /** The working keys, newest first, and then those that were revoked last. */
  async list(caller: McpCaller): Promise<ApiKey[]> {
    requireRole(caller, 'admin');
    const working = await this.repository.working(this.database, caller.tenantId);
    const revoked = await this.repository.lastRevoked(caller.tenantId, REVOKED_KEYS_LISTED);
    // A key that was revoked between the two reads is in both.
    return [...working.filter(({ id }) => !revoked.some((key) => key.id === id)), ...revoked];
  }

  create(caller: McpCaller, input: TenantKeyRequest): Promise<CreatedApiKey> {
    requireRole(caller, 'admin');
    const { tenantId, userId } = caller;
    const request = parseDto(TenantKeyRequest, input);
    this.requireWithinOwnRights(caller, request);
    const { actsAsMe, role, groups, description } = request;
    const toolset = request.toolset?.trim();
    // Under the lock on the tenant's toolsets, so that the toolset cannot be deleted meanwhile and
    // two requests cannot both pass the cap.
    return this.toolsets.inTurn(tenantId, async (tx) => {
      if (toolset !== undefined && !(await this.toolsets.find(tx, tenantId, toolset)))
        throw invalid([{ field: 'toolset', message: 'must be the name of a toolset' }]);
      if ((await this.repository.countWorking(tx, tenantId)) >= MAX_KEYS_PER_TENANT) {
        const message = `This tenant already has ${MAX_KEYS_PER_TENANT} keys. Revoke one first.`;
        throw limitExceeded(message, 60);
      }
      const user = actsAsMe ? userId : undefined;
      const fields = { tenant: tenantId, user, role, toolset, groups, description };
      return this.keys.createIn(tx, fields, userId);
    });
  }

  /** Refuses `currentId`, the key that the request was sent with, so that the last admin cannot lock everyone out. */
  async revoke(caller: McpCaller, id: string, currentId?: string): Promise<void> {
    requireRole(caller, 'admin');
    const key = isUUID(id) ? await this.repository.findBy('id', id) : undefined;
    if (key?.tenantId !== caller.tenantId)
      throw new McpCatalogError('not_found', 'There is no key with this id.');
    if (key.id === currentId)
      throw new McpCatalogError('conflict', 'A key cannot revoke itself. Use another one.');
    await this.database.transaction((tx) => this.keys.revokeIn(tx, key, caller.userId));
  }

  private requireWithinOwnRights(caller: McpCaller, request: TenantKeyRequest): void {
    const foreign = request.groups?.find((group) => !caller.groups?.includes(group.trim()));
    if (foreign !== undefined) {
      const message = `must be groups that you are in, which "${excerpt(foreign, 60)}" is not`;
      throw invalid([{ field: 'groups', message }]);
    }
    // With a second user, one person could both ask for a call and approve it.
    const guarded = [...this.connectors.byName.values()].find(
      ({ definition }) => definition.approvers === 'Other',
    );
    if (guarded && !request.actsAsMe) {
      const message = `the key must act as you, since the connector "${guarded.name}" needs a second person's approval`;
      throw invalid([{ field: 'actsAsMe', message }]);
    }
  }
}
