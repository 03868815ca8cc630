import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import { ChangeFeed } from '../../core/events/change-feed';
import { Catalogs } from '../../remote/catalog/catalogs';
import { requireReadable } from '../../remote/resources/readable';
import { ServerRequests } from '../../remote/resources/server-requests';
import { readableWithApps } from '../restrictions/restriction';
import { Restrictions } from '../restrictions/restrictions';
import type { CallContext, CallRequest } from './call-context';
import { forwardedMeta } from './forwarded-meta';

/** The first stage of a call: finds its target among what the caller may use. */
@Injectable()
export class CallFinder {
  constructor(
    private readonly feed: ChangeFeed,
    private readonly restrictions: Restrictions,
    private readonly catalogs: Catalogs,
    private readonly servers: ServerRequests,
  ) {}

  /** The restriction is applied first, so that a confined caller cannot learn what else exists. */
  async find(request: CallRequest): Promise<CallContext> {
    const { caller, address, options } = request;
    const catchingUp = this.feed.whenCurrent();
    if (catchingUp) await catchingUp;
    const foundAt = performance.now();
    const restriction = await this.restrictions.of(caller, options.toolset);

    if (address.kind === 'tool') {
      const catalog = await this.catalogs.of(caller);
      const name = catalog.ownName(address.name);
      if (!restriction.allowsTool(name)) throw notInToolset(address.name);
      const tool = catalog.require(name);
      const named = name === address.name ? request : { ...request, address: { ...address, name } };
      return {
        request: named,
        target: { kind: 'tool', tool, source: tool.source },
        restriction,
        meta: forwardedMeta(options._meta, tool.source?.server.definition.forwardMeta),
        foundAt,
      };
    }
    if (address.kind === 'resource') {
      const source = (await this.catalogs.of(caller)).servers.get(address.server);
      requireReadable(readableWithApps(restriction, address.server, source), address.uri);
    } else if (!restriction.allowsPrompts)
      throw new McpCatalogError('not_found', 'A toolset has no prompts or templates.');
    const access = await this.servers.access(caller, address.server);
    const meta = forwardedMeta(options._meta, access.source.server.definition.forwardMeta);
    return { request, target: { ...address, ...access }, restriction, meta, foundAt };
  }
}

function notInToolset(name: string): McpCatalogError {
  const message = `There is no tool named "${excerpt(String(name), 64)}" in the toolset.`;
  return new McpCatalogError('tool_not_found', message);
}
