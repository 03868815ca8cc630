import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { McpWriteOptions } from '../../core/common/preconditions';
import { JsonBody } from '../../core/http/parameters';
import { Preconditions, withETag } from '../../core/http/preconditions';
import { type Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { McpWebhooksService } from './mcp-webhooks.service';
import type { McpSavedWebhook, McpWebhook, McpWebhookTest } from './webhook';
import type { WebhookDto } from './webhook.dto';

@McpController('webhooks')
export class WebhooksController {
  constructor(private readonly webhooks: McpWebhooksService) {}

  /** List the webhooks, with their status. */
  @Route('GET', '', 'admin')
  list(@Caller() caller: McpCaller): Promise<McpWebhook[]> {
    return this.webhooks.list(caller);
  }

  /** Get a webhook, with its status. */
  @Route('GET', ':name', 'admin')
  async get(@Caller() caller: McpCaller, @Param('name') name: string): Promise<Answer<McpWebhook>> {
    return withETag(await this.webhooks.get(caller, name));
  }

  /** Create or change a webhook. Only the answer that creates it has its secret. */
  @Route('PUT', ':name', 'admin')
  async save(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() definition: WebhookDto,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpSavedWebhook>> {
    return withETag(await this.webhooks.save(caller, name, definition, options));
  }

  /** Delete a webhook. */
  @Route('DELETE', ':name', 'admin')
  remove(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Preconditions() options: McpWriteOptions,
  ): Promise<void> {
    return this.webhooks.remove(caller, name, options);
  }

  /** Make a new signing secret. The old one also signs for 24 hours. */
  @Route('POST', ':name/rotate-secret', 'admin')
  async rotateSecret(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpSavedWebhook>> {
    return withETag(await this.webhooks.rotateSecret(caller, name, options));
  }

  /** Send a test event now. */
  @Route('POST', ':name/test', 'admin')
  test(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpWebhookTest> {
    return this.webhooks.test(caller, name);
  }
}
