import { Get, type OnModuleInit, Req, Res } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { McpCatalogError } from '../../core/common/errors';
import { type HttpReply, type HttpRequest, rawRequest, send } from '../../core/http/platform';
import { OpenController } from '../../core/http/route';
import { Settings } from '../../core/options/settings';
import { RoutePrefix } from '../../core/tenancy/route-prefix';
import { type ConsoleFile, ConsoleFiles } from './console-files';

const PAGE = 'index.html';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  // Images and sounds in tool results arrive as base64.
  "img-src 'self' data:",
  'media-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // Trusted Types stop any script, ours or a library's, from turning a string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

/** The files hold no data and are open to all, since the page is where a user signs in. */
@OpenController('console')
export class ConsoleController implements OnModuleInit {
  constructor(
    private readonly files: ConsoleFiles,
    private readonly settings: Settings,
    private readonly prefix: RoutePrefix,
    private readonly host: HttpAdapterHost,
  ) {}

  /** Fastify tells `console/` from `console`, and Nest drops the slash from a decorator's path. */
  onModuleInit(): void {
    const { httpAdapter } = this.host;
    if (httpAdapter?.getType() !== 'fastify' || !this.settings.console) return;
    try {
      httpAdapter.get(`${this.prefix.path}/console/`, this.serve.bind(this));
    } catch (error) {
      // The host has set ignoreTrailingSlash, so the route is there already.
      if ((error as { code?: string }).code !== 'FST_ERR_DUPLICATED_ROUTE') throw error;
    }
  }

  @Get(['', ':file'])
  async serve(@Req() request: HttpRequest, @Res() reply: HttpReply): Promise<void> {
    const [path = ''] = (rawRequest(request).url ?? '').split('?');
    const name = path.slice(path.lastIndexOf('/') + 1);
    const headers = { 'content-security-policy': POLICY, 'referrer-policy': 'no-referrer' };
    if (['', 'console', PAGE].includes(name)) {
      const { type, body } = await this.require(PAGE);
      // Links stay relative, so that they hold behind a proxy that adds a prefix of its own.
      const page = name === 'console' ? String(body).replaceAll('="./', '="./console/') : body;
      return send(reply, 200, { ...headers, 'content-type': type }, page);
    }
    const { type, body } = await this.require(name);
    // An asset's file name includes a hash of its content, so browsers may cache it for good.
    const caching = { 'cache-control': 'public, max-age=31536000, immutable' };
    send(reply, 200, { ...headers, ...caching, 'content-type': type }, body);
  }

  private async require(name: string): Promise<ConsoleFile> {
    const file = this.settings.console ? await this.files.find(name) : undefined;
    if (file) return file;
    throw new McpCatalogError('not_found', 'There is no such page.');
  }
}
