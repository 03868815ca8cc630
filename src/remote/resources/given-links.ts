import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../core/common/caller';
import { DAY } from '../../core/common/duration';
import { isObject } from '../../core/common/json/json';
import { ChangeFeed } from '../../core/events/change-feed';
import { EventBus } from '../../core/events/event-bus';
import type { ConnectionTarget } from '../connections/connection';
import { isUri } from './resource-entries';

/** For one user on one server. The oldest link makes room. */
export const MAX_LINKS_PER_USER = 1000;
const MAX_LINKS = 100_000;

declare module '../../core/events/event-bus' {
  interface EventMap {
    /** A user was given links. These are hashes, since a URI may hold something private. */
    'links.given': { holder: string; links: string[] };
  }
}

/** Remembers which resources a server has linked to for which user, who may then read them. */
@Injectable()
export class GivenLinks {
  private readonly byHolder = new LRUCache<string, ReadonlySet<string>>({
    maxSize: MAX_LINKS,
    sizeCalculation: ({ size }) => size,
    ttl: DAY,
  });
  private readonly catchingUp = new Set<string>();

  constructor(
    private readonly feed: ChangeFeed,
    events: EventBus,
  ) {
    events.on('links.given', ({ holder, links }, local) => local || this.add(holder, links));
  }

  /** Notes the links in a tool's or prompt's result. It returns a promise only if there are any. */
  note(caller: McpCaller, source: ConnectionTarget, result: object): Promise<void> | undefined {
    const { content, messages } = result as { content?: unknown; messages?: unknown };
    const parts = content ?? messages;
    if (!Array.isArray(parts) || !parts.some(linkIn)) return undefined;
    const uris = parts.map(linkIn).filter((uri) => uri !== undefined);
    const links = uris.slice(0, MAX_LINKS_PER_USER).map(hash);
    const holder = holderOf(caller, source);
    this.add(holder, links);
    // The call has run, so its result is delivered even if the other replicas cannot be told.
    return this.feed.broadcast(['links.given', { holder, links }]).catch(() => {});
  }

  has(caller: McpCaller, source: ConnectionTarget, uri: string): boolean {
    return this.byHolder.get(holderOf(caller, source))?.has(hash(uri)) === true;
  }

  /**
   * Also finds a link that another replica gave a moment ago. Only one of a user's reads waits for
   * that at a time, so that a flood of unknown URIs cannot fill the server's queue.
   */
  async hasAnywhere(caller: McpCaller, source: ConnectionTarget, uri: string): Promise<boolean> {
    const holder = holderOf(caller, source);
    if (!this.catchingUp.has(holder)) {
      this.catchingUp.add(holder);
      await this.feed.catchUp().finally(() => this.catchingUp.delete(holder));
    }
    return this.has(caller, source, uri);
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
  return hash(JSON.stringify([tenantId, userId, server.id, server.connectionId]));
}

function hash(text: string): string {
  return createHash('sha256').update(text).digest('base64url');
}
