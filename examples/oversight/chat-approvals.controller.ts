import type { IncomingMessage } from 'node:http';
import {
  Controller,
  ForbiddenException,
  Inject,
  Post,
  type RawBodyRequest,
  Req,
  SetMetadata,
  UnauthorizedException,
  UseFilters,
} from '@nestjs/common';
import {
  McpApprovalsService,
  type McpCaller,
  type McpFeedItem,
  McpProblemFilter,
} from 'nestjs-mcp-catalog';
import { Webhook } from 'standardwebhooks';

export abstract class ChatSettings {
  /** The tenant whose chat this is. Its admin knows `webhookSecret`, so an event cannot name the tenant. */
  abstract tenantId: string;
  /** Where the chat tool takes messages. */
  abstract messagesUrl: string;
  /** What `PUT webhooks/chat` answered with. */
  abstract webhookSecret: string;
  /** With this, the chat tool signs what it sends when someone presses a button. */
  abstract chatSecret: string;
  /** Who each of the chat's users is in your product. */
  abstract callers: Map<string, McpCaller>;
}

type Request = RawBodyRequest<IncomingMessage>;

/** Both routes are authenticated by a signature over the raw body, and not by the global guard. */
@Controller('chat')
@SetMetadata('isPublic', true)
@UseFilters(McpProblemFilter)
export class ChatApprovalsController {
  constructor(
    @Inject(ChatSettings) private readonly settings: ChatSettings,
    @Inject(McpApprovalsService) private readonly approvals: McpApprovalsService,
  ) {}

  /** The webhook's URL, for the events `approval.*`. Each approval has one message, so a repeat does no harm. */
  @Post('events')
  async show(@Req() request: Request): Promise<void> {
    const item = verified<McpFeedItem>(request, this.settings.webhookSecret);
    if (!item.data || !('toolVersion' in item.data)) return;
    // A retry can arrive after a later event, so the message shows the approval as it is now.
    const bot = { tenantId: this.settings.tenantId, userId: 'chat', role: 'admin' } as const;
    const approval = await this.approvals.get(bot, item.data.id);
    // Users answer these themselves, in the conversation.
    if (approval.approvers.every((who) => who === 'Requester')) return;
    const { id, userId, tool, status, arguments: args } = approval;
    const response = await fetch(`${this.settings.messagesUrl}/${id}`, {
      method: 'PUT',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({
        text: `${userId} asks to call ${tool} with ${JSON.stringify(args)}: ${status}`,
        buttons: status === 'pending' ? ['Approve', 'Reject'] : [],
      }),
    });
    // Failing here makes the webhook try again.
    if (!response.ok) throw new Error(`The chat tool answered ${response.status}.`);
  }

  /** The chat tool calls this when a button is pressed. The decision is that person's, with their rights. */
  @Post('buttons')
  async decide(@Req() request: Request): Promise<void> {
    const press = verified<{ messageId: string; user: string; button: string }>(
      request,
      this.settings.chatSecret,
    );
    const caller = this.settings.callers.get(press.user);
    if (!caller) throw new ForbiddenException('This chat user has no account here.');
    await this.approvals.decide(caller, press.messageId, { approved: press.button === 'Approve' });
  }
}

function verified<Body>({ rawBody, headers }: Request, secret: string): Body {
  try {
    return new Webhook(secret).verify(rawBody ?? '', headers as Record<string, string>) as Body;
  } catch {
    throw new UnauthorizedException('The signature is wrong.');
  }
}
