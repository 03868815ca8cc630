import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { DAY } from '../../core/common/duration';
import { invalid, limitExceeded, noSuch } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { type McpWriteOptions, checkPrecondition } from '../../core/common/preconditions';
import type { Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { AddressGuard } from '../../core/outbound/address-guard';
import { requireRole } from '../../core/tenancy/roles';
import { isToolName } from '../../remote/catalog/tool-names';
import { FeedOrderRepository } from '../feed/feed-order.repository';
import { FeedRepository } from '../feed/feed.repository';
import { presentWebhook, versionOf } from './present-webhook';
import type { McpSavedWebhook, McpWebhook, McpWebhookDefinition, McpWebhookTest } from './webhook';
import { WebhookSender } from './webhook-sender';
import { WebhookTargets, newSecret } from './webhook-targets';
import { readWebhook } from './webhook.dto';
import type { Webhook } from './webhook.entity';
import { WebhookRepository } from './webhook.repository';

export const MAX_WEBHOOKS_PER_TENANT = 20;

/** Manages the addresses to which a tenant's feed is posted. Every method needs the admin role. */
@Injectable()
export class McpWebhooksService {
  /** The ids of the webhooks that this replica is testing. */
  private readonly testing = new Set<string>();

  constructor(
    private readonly repository: WebhookRepository,
    private readonly targets: WebhookTargets,
    private readonly sender: WebhookSender,
    private readonly guard: AddressGuard,
    private readonly order: FeedOrderRepository,
    private readonly feed: FeedRepository,
    private readonly audit: AuditRepository,
    private readonly changes: ChangeFeed,
  ) {}

  /** The tenant's webhooks, by name. */
  async list(caller: McpCaller): Promise<McpWebhook[]> {
    requireRole(caller, 'admin');
    await this.order.catchUp();
    const shown = [];
    for (const row of await this.repository.list(caller.tenantId)) shown.push(await this.show(row));
    return shown;
  }

  /** One webhook, with its status. */
  async get(caller: McpCaller, name: string): Promise<McpWebhook> {
    requireRole(caller, 'admin');
    await this.order.catchUp();
    return this.show(await this.require(caller, name));
  }

  /**
   * Creates a webhook, which gets the events from now on, and returns its `secret` this once.
   * Saving it again keeps the secret and the pending events, and tries those at once.
   */
  async save(
    caller: McpCaller,
    name: string,
    input: McpWebhookDefinition,
    options: McpWriteOptions = {},
  ): Promise<McpSavedWebhook> {
    requireRole(caller, 'admin');
    if (!isToolName(name)) {
      throw invalid([{ field: 'name', message: 'must be 1 to 64 letters, digits, _ or -' }]);
    }
    const { url: newUrl, events, enabled } = readWebhook(input, this.guard);
    const { tenantId } = caller;
    await this.order.catchUp();
    const position = String(await this.feed.head());
    const secret = await this.repository.inTurn(tenantId, async (tx) => {
      const all = await this.repository.list(tenantId, tx);
      const stored = all.find((row) => row.name === name);
      checkVersion(stored, options);
      if (!stored && all.length >= MAX_WEBHOOKS_PER_TENANT) {
        const message = `This tenant already has ${MAX_WEBHOOKS_PER_TENANT} webhooks. Delete one first.`;
        throw limitExceeded(message, 60);
      }
      const old = stored && this.targets.open(stored);
      const url = newUrl ?? old?.url;
      if (!url) throw invalid([{ field: 'url', message: 'is needed for a new webhook' }]);
      const target = { ...(old ?? { secret: newSecret() }), url };
      const key = { tenantId, id: stored?.id ?? randomUUID() };
      const sealed = this.targets.seal(key, target);
      const after = { origin: new URL(url).origin, events, enabled };
      await this.repository.save(tx, { ...key, ...after, name, sealed, position });

      const before = stored && auditedPartOf(stored);
      const urlChanged = url !== old?.url;
      if (!before) await this.announce(tx, caller, name, 'created', { after });
      else if (urlChanged || !isDeepStrictEqual(before, after))
        await this.announce(tx, caller, name, 'updated', { before, after, urlChanged });
      return stored ? undefined : target.secret;
    });
    const webhook = await this.get(caller, name);
    return secret ? { ...webhook, secret } : webhook;
  }

  /** Deletes a webhook. Its pending events are not delivered. */
  async remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    requireRole(caller, 'admin');
    await this.repository.inTurn(caller.tenantId, async (tx) => {
      const stored = await this.require(caller, name, tx);
      checkVersion(stored, options);
      await this.repository.delete(tx, stored);
      await this.announce(tx, caller, name, 'deleted', { before: auditedPartOf(stored) });
    });
  }

  /** Makes a new `secret`, and returns it this once. For 24 hours, deliveries are signed with the old one too. */
  async rotateSecret(
    caller: McpCaller,
    name: string,
    options: McpWriteOptions = {},
  ): Promise<McpSavedWebhook> {
    requireRole(caller, 'admin');
    const secret = newSecret();
    await this.repository.inTurn(caller.tenantId, async (tx) => {
      const stored = await this.require(caller, name, tx);
      checkVersion(stored, options);
      const old = this.targets.open(stored);
      const previous = { secret: old.secret, until: Date.now() + DAY };
      const sealed = this.targets.seal(stored, { url: old.url, secret, previous });
      await this.repository.save(tx, Object.assign(stored, { sealed }));
      await this.announce(tx, caller, name, 'rotated', {});
    });
    return { ...(await this.get(caller, name)), secret };
  }

  /** Sends one event of the type `webhook.test` now, and says how that went. It changes no status. */
  async test(caller: McpCaller, name: string): Promise<McpWebhookTest> {
    requireRole(caller, 'admin');
    const stored = await this.require(caller, name);
    const target = this.targets.open(stored);
    if (this.testing.has(stored.id))
      throw limitExceeded('This webhook is already being tested.', 1);
    const event = {
      id: `test_${randomUUID()}`,
      type: 'webhook.test',
      tenantId: caller.tenantId,
      timestamp: new Date().toISOString(),
      data: { name },
    };
    const began = performance.now();
    this.testing.add(stored.id);
    const { status = null, error = null } = await this.sender
      .send(target, event)
      .finally(() => this.testing.delete(stored.id));
    return { delivered: !error, status, error, durationMs: Math.round(performance.now() - began) };
  }

  private async require({ tenantId }: McpCaller, name: string, tx?: Transaction): Promise<Webhook> {
    const stored = (await this.repository.list(tenantId, tx)).find((row) => row.name === name);
    if (stored) return stored;
    throw noSuch('webhook', name);
  }

  private async show(row: Webhook): Promise<McpWebhook> {
    return presentWebhook(row, await this.repository.pendingOf(row));
  }

  private async announce(
    tx: Transaction,
    { tenantId, userId }: McpCaller,
    target: string,
    verb: string,
    details: JsonObject,
  ): Promise<void> {
    await this.audit.record(tx, { tenantId, userId, action: `webhook.${verb}`, target, details });
    await this.changes.publish(tx, ['webhooks.changed', { tenantId }]);
  }
}

function auditedPartOf({ origin, events, enabled }: Webhook) {
  return { origin, events, enabled };
}

function checkVersion(stored: Webhook | undefined, options: McpWriteOptions): void {
  checkPrecondition('webhook', stored && { version: versionOf(stored) }, options);
}
