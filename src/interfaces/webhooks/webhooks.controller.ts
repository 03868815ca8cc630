import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { JsonBody } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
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
  get(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpWebhook> {
    return this.webhooks.get(caller, name);
  }

  /** Create or change a webhook. Only the answer that creates it has its secret. */
  @Route('PUT', ':name', 'admin')
  save(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() definition: WebhookDto,
  ): Promise<McpSavedWebhook> {
    return this.webhooks.save(caller, name, definition);
  }

  /** Delete a webhook. */
  @Route('DELETE', ':name', 'admin')
  remove(@Caller() caller: McpCaller, @Param('name') name: string): Promise<void> {
    return this.webhooks.remove(caller, name);
  }

  /** Make a new signing secret. The old one also signs for 24 hours. */
  @Route('POST', ':name/rotate-secret', 'admin')
  rotateSecret(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpSavedWebhook> {
    return this.webhooks.rotateSecret(caller, name);
  }

  /** Send a test event now. */
  @Route('POST', ':name/test', 'admin')
  test(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpWebhookTest> {
    return this.webhooks.test(caller, name);
  }
}
