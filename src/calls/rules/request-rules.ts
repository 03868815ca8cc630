import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { ChangeFeed } from '../../core/events/change-feed';
import { READ_RESOURCE } from '../../remote/catalog/read-resource-tool';
import { StandingRules } from './standing-rules';
import { deniedByRule, ruleOf } from './verdict';

/**
 * Applies deny rules to what is asked of a server beside tool calls. Nobody is asked about such a
 * request, so one that a deny rule leaves in doubt is denied.
 */
@Injectable()
export class RequestRules {
  constructor(
    private readonly rules: StandingRules,
    private readonly feed: ChangeFeed,
  ) {}

  /** For lists, prompts and completions, which meet the rules for the whole server. */
  checkRequest(caller: McpCaller, server: string, args: JsonObject = {}): Promise<void> {
    return this.check(caller, server, '', args);
  }

  /** A read also meets the rules for `{server}_read_resource`, which gives the same data. */
  checkRead(caller: McpCaller, server: string, uri: string): Promise<void> {
    return this.check(caller, server, `${server}_${READ_RESOURCE.definition.name}`, { uri });
  }

  private async check(
    { tenantId, userId }: McpCaller,
    server: string,
    tool: string,
    args: JsonObject,
  ) {
    await this.feed.whenCurrent();
    const subject = { tool, server, version: '', destination: null };
    const ruling = (await this.rules.of(tenantId)).judgeByDenyRules({ subject, userId, args });
    const rule = ruleOf(ruling);
    if (rule) throw deniedByRule(rule, 'request');
    if (!ruling) return;
    throw new McpCatalogError(
      'call_denied',
      'A deny rule may apply to this request: it tests one of these arguments as another type, or in another letter case.',
    );
  }
}
