import type { ServerResponse } from 'node:http';
import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { JsonBody, Reply } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { CreatedApiKey, ListedApiKey, TenantKeyRequest } from './api-key';
import { ApiKeyVerifier } from './api-key-verifier';
import { TenantKeysService } from './tenant-keys.service';

@McpController('api-keys')
export class ApiKeysController {
  constructor(
    private readonly keys: TenantKeysService,
    private readonly verifier: ApiKeyVerifier,
  ) {}

  /** List the tenant's keys, without their values. */
  @Route('GET', '', 'admin')
  async list(@Caller() caller: McpCaller, @Reply() reply: ServerResponse): Promise<ListedApiKey[]> {
    const currentId = this.verifier.keyIdOf(reply);
    return (await this.keys.list(caller)).map((key) => ({
      ...key,
      isCurrent: key.id === currentId,
    }));
  }

  /** Make a key. Only this answer has its value. */
  @Route('POST', '', 'admin')
  create(@Caller() caller: McpCaller, @JsonBody() body: TenantKeyRequest): Promise<CreatedApiKey> {
    return this.keys.create(caller, body);
  }

  /** Revoke a key. */
  @Route('DELETE', ':id', 'admin')
  revoke(
    @Caller() caller: McpCaller,
    @Param('id') id: string,
    @Reply() reply: ServerResponse,
  ): Promise<void> {
    return this.keys.revoke(caller, id, this.verifier.keyIdOf(reply));
  }
}
