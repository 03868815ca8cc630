import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import { InFlight } from '../../core/common/in-flight';
import { ChangeFeed } from '../../core/events/change-feed';
import { EventBus } from '../../core/events/event-bus';
import { type ApiKey, hashOf } from './api-key';
import { ApiKeyRepository } from './api-key.repository';

const MAX_CACHED_KEYS = 10_000;

/** Checks API keys without a query per request. */
@Injectable()
export class ApiKeyVerifier {
  /** Only valid keys are cached, so that a flood of wrong ones cannot evict them. */
  private readonly valid = new LRUCache<string, ApiKey>({ max: MAX_CACHED_KEYS });
  /** An event stream is checked only when it opens, and must not outlive its key. */
  private readonly open = new InFlight<number, [ServerResponse, ApiKey]>();
  private requests = 0;
  private withdrawals = 0;

  constructor(
    private readonly repository: ApiKeyRepository,
    private readonly feed: ChangeFeed,
    events: EventBus,
  ) {
    events.on('key.revoked', ({ keyId }) => this.withdraw((key) => key.id === keyId));
    events.on('tenant.removed', ({ tenantId }) => this.withdraw((k) => k.tenantId === tenantId));
    events.on('cache.reset', () => this.withdraw(() => true));
  }

  async verify(text: string, response: ServerResponse): Promise<McpCaller> {
    // While the database is away no key can be revoked, and cached tools are still listed.
    await this.feed.whenCurrent()?.catch(() => {});
    const hash = hashOf(text);
    const key = this.valid.get(hash) ?? (await this.load(hash));
    if (!response.closed) {
      const number = this.requests++;
      this.open.set(number, [response, key]);
      response.on('close', () => this.open.delete(number));
    }
    const { tenantId, userId, role, toolset, groups } = key;
    return {
      tenantId,
      userId,
      role,
      toolset: toolset ?? undefined,
      groups: groups.length > 0 ? groups : undefined,
    };
  }

  /** The id of the key that an open request was sent with, unless it had a token. */
  keyIdOf(response: ServerResponse): string | undefined {
    return this.open.values().find(([open]) => open === response)?.[1].id;
  }

  private async load(hash: string): Promise<ApiKey> {
    const withdrawalsBefore = this.withdrawals;
    const key = await this.repository.findBy('hash', hash);
    // The row may have been read just before its revocation.
    if (this.withdrawals !== withdrawalsBefore) return this.load(hash);
    if (!key || key.revokedAt) {
      const problem = key ? 'has been revoked' : 'is not known';
      throw new McpCatalogError(
        'unauthenticated',
        `This API key ${problem}. \`mcp-catalog keys create\` makes a new one.`,
      );
    }
    this.valid.set(hash, key);
    return key;
  }

  private withdraw(isAffected: (key: ApiKey) => boolean): void {
    this.withdrawals++;
    for (const [hash, key] of Array.from(this.valid)) if (isAffected(key)) this.valid.delete(hash);
    for (const [response, key] of this.open.values()) if (isAffected(key)) response.destroy();
  }
}
