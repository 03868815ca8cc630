import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { excerpt } from '../../core/common/text';
import { appUrisOf, isAppUri } from '../catalog/app-tools';
import type { RequestOptions } from '../connections/connection';
import { invalidReply } from '../connections/transport/refusal';
import { GivenLinks } from './given-links';
import { type Readable, isAnyReadable, requireReadable } from './readable';
import {
  type McpList,
  type McpResource,
  type McpResourceContents,
  type McpResourceTemplate,
  listOf,
} from './resource';
import { isUri } from './resource-entries';
import { ServerLists } from './server-lists';
import { type ServerAccess, ServerRequests } from './server-requests';
import { matchesTemplate } from './uri-template';

export interface ResourceAccess extends ServerAccess {
  readable: Readable;
}

/** Reads only what a server offers or has linked to, and of that only what a toolset allows. */
@Injectable()
export class ResourceReader {
  constructor(
    private readonly lists: ServerLists,
    private readonly requests: ServerRequests,
    private readonly links: GivenLinks,
  ) {}

  async list({
    source,
    readable,
  }: ResourceAccess): Promise<McpList<McpResource | McpResourceTemplate>> {
    if (!isAnyReadable(readable)) return listOf([]);
    const [resources, templates] = await Promise.all([
      this.lists.get(source, 'resources'),
      this.lists.get(source, 'resourceTemplates'),
    ]);
    const incomplete = resources.isCutShort || templates.isCutShort;
    if (readable === 'all')
      return listOf([...resources.values(), ...templates.values()], incomplete);

    const allowed: McpResource[] = [];
    for (const uri of readable) {
      if (resources.has(uri) || (await matchesTemplate(uri, [...templates.keys()]))) {
        allowed.push(resources.get(uri) ?? { uri, name: uri });
      }
    }
    return listOf(allowed, incomplete);
  }

  async read(
    access: ResourceAccess,
    uri: string,
    options: RequestOptions,
  ): Promise<McpResourceContents> {
    await this.check(access, uri);
    const result = await this.requests.send(access, 'resources/read', { uri }, options);
    if (!Array.isArray(result.contents) || !result.contents.every(isContent)) {
      throw invalidReply('its contents are not a list of texts and blobs');
    }
    return result as McpResourceContents;
  }

  /** Throws unless the URI may be read. */
  async check(access: ResourceAccess, uri: string): Promise<void> {
    requireReadable(access.readable, uri);
    const { caller, source } = access;
    if (this.links.has(caller, source, uri)) return;
    // A server need not list the page of an MCP App, since a tool names it.
    if (isAppUri(uri) && source.tools.some((tool) => appUrisOf(tool).includes(uri))) return;
    const isOffered = (newerThan?: number) => this.isOffered(access, uri, newerThan);
    const isLinked = async () => (await this.links.givers(caller, [source], uri)).length > 0;
    try {
      if (isUri(uri) && (await this.lists.find(isOffered))) return;
    } catch (error) {
      // A server that only hands out links may be unable to list anything.
      if (await isLinked()) return;
      throw error;
    }
    if (await isLinked()) return;
    throw new McpCatalogError(
      'not_found',
      `The resource "${excerpt(uri, 200)}" is not listed by "${source.server.name}", and matches none of its templates.`,
    );
  }

  private async isOffered({ source }: ServerAccess, uri: string, newerThan?: number) {
    const resources = this.lists.get(source, 'resources', newerThan);
    const isListed = async () => (await resources).has(uri);
    // A server that cannot list its resources may still have a template for this one.
    if (await isListed().catch(() => false)) return true;
    const templates = await this.lists.get(source, 'resourceTemplates', newerThan);
    return (await matchesTemplate(uri, [...templates.keys()])) || isListed();
  }
}

function isContent(item: unknown): boolean {
  return isObject(item) && typeof (item.text ?? item.blob) === 'string';
}
