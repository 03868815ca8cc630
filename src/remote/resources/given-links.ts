import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../core/common/caller';
import { DAY, HOUR } from '../../core/common/duration';
import { isObject, textHash } from '../../core/common/json/json';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import type { ConnectionTarget } from '../connections/connection';
import { GivenLinksRepository } from './given-links.repository';
import { isUri } from './resource-entries';

/** For one user on one server. Past it, the oldest link is forgotten. */
export const MAX_LINKS_PER_USER = 1000;
const MAX_LINKS = 100_000;

/** Remembers which resources a server has linked to for which user, who may then read them. */
@Injectable()
export class GivenLinks {
  /** The links that passed through this replica, which can be read without a query or a listing. */
  private readonly byHolder = new LRUCache<string, ReadonlySet<string>>({
    maxSize: MAX_LINKS,
    sizeCalculation: ({ size }) => size,
    ttl: DAY,
  });

  constructor(
    private readonly repository: GivenLinksRepository,
    tasks: PeriodicTasks,
  ) {
    tasks.start({ name: 'expired-links', interval: HOUR, run: () => repository.deleteExpired() });
  }

  /** Notes the links in a tool's or prompt's result. It returns a promise only if there are any. */
  note(caller: McpCaller, source: ConnectionTarget, result: object): Promise<void> | undefined {
    const { content, messages } = result as { content?: unknown; messages?: unknown };
    const parts = content ?? messages;
    if (!Array.isArray(parts) || !parts.some(linkIn)) return undefined;
    const uris = parts.map(linkIn).filter((uri) => uri !== undefined);
    const links = [...new Set(uris)].slice(0, MAX_LINKS_PER_USER).map(textHash);
    const holder = holderOf(caller, source);
    this.add(holder, links);
    const row = { holder, tenantId: caller.tenantId, links: links.toReversed() };
    // The call has run, so its result is delivered even if its links cannot be stored.
    return this.repository.add(row, { max: MAX_LINKS_PER_USER, lifetime: DAY }).catch(() => {});
  }

  has(caller: McpCaller, source: ConnectionTarget, uri: string): boolean {
    return this.byHolder.get(holderOf(caller, source))?.has(textHash(uri)) === true;
  }

  /** Those of the servers that gave the user this link, on any replica and before any restart. */
  async givers<Source extends ConnectionTarget>(
    caller: McpCaller,
    sources: Source[],
    uri: string,
  ): Promise<Source[]> {
    const byHolder = new Map(sources.map((source) => [holderOf(caller, source), source]));
    const holders = await this.repository.holdersOf(textHash(uri), [...byHolder.keys()]);
    return holders.flatMap((holder) => byHolder.get(holder) ?? []);
  }

  private add(holder: string, links: string[]): void {
    const all = new Set(this.byHolder.get(holder));
    for (const link of links) {
      all.delete(link);
      all.add(link);
    }
    this.byHolder.set(holder, new Set([...all].slice(-MAX_LINKS_PER_USER)));
  }
}

/** The URI that a content block, or a prompt's message, links to. */
function linkIn(part: unknown): string | undefined {
  const block = isObject(part) && isObject(part.content) ? part.content : part;
  const isLink = isObject(block) && block.type === 'resource_link';
  return isLink && isUri(block.uri) ? block.uri : undefined;
}

/** A link does not outlive a change of the server's address or credentials. */
function holderOf({ tenantId, userId }: McpCaller, { server }: ConnectionTarget): string {
  return textHash(JSON.stringify([tenantId, userId, server.id, server.connectionId]));
}
