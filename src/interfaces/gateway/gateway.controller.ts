import { Controller, UseFilters, UseGuards, VERSION_NEUTRAL } from '@nestjs/common';
import { HiddenFromSwagger } from '../../core/http/openapi/swagger';
import { RequestMemoryGuard } from '../../core/http/request-memory.guard';
import { Route, SENT } from '../../core/http/route';
import { HostGuards } from '../../core/tenancy/host.guards';
import { TenantGuard } from '../../core/tenancy/tenant.guard';
import { ServedCatalogs } from './catalog/served-catalogs';
import { type GatewayRequest, Parsed, type ParsedRequest } from './http/gateway-request';
import { GatewayFilter } from './http/gateway.filter';
import { OriginGuard } from './http/origin.guard';
import { GatewayMethods } from './methods/gateway-methods';
import type { RpcDispatcher } from './rpc/rpc-dispatcher';
import { SessionHandler } from './sessions/session-handler';

export const GATEWAY_GUARDS = [OriginGuard, HostGuards, TenantGuard, RequestMemoryGuard];

/**
 * The MCP endpoint, for the caller's whole catalog, one toolset or one server. A request passes the
 * guards in http/, is dispatched in rpc/ and is answered in methods/. Those use catalog/ for what
 * the URL serves, relay/ for progress and questions, sessions/ for clients that have a session, and
 * streams/ for notifications of changes.
 */
@Controller({
  path: ['gateway', 'gateway/toolsets/:toolset', 'gateway/servers/:server'],
  version: VERSION_NEUTRAL,
})
@HiddenFromSwagger()
@UseFilters(GatewayFilter)
@UseGuards(...GATEWAY_GUARDS)
export class GatewayController {
  private dispatcher?: Promise<RpcDispatcher>;

  constructor(
    private readonly servedCatalogs: ServedCatalogs,
    private readonly methods: GatewayMethods,
    private readonly sessions: SessionHandler,
  ) {}

  @Route('POST', '', 'agent')
  async post(@Parsed() parsed: ParsedRequest): Promise<typeof SENT> {
    await (await this.loadDispatcher()).post(await this.resolve(parsed));
    return SENT;
  }

  @Route('GET', '', 'agent')
  async listen(@Parsed() parsed: ParsedRequest): Promise<typeof SENT> {
    (await this.loadDispatcher()).checkVersion(parsed);
    await this.sessions.listen(await this.resolve(parsed));
    return SENT;
  }

  @Route('DELETE', '', 'agent')
  async end(@Parsed() parsed: ParsedRequest): Promise<typeof SENT> {
    (await this.loadDispatcher()).checkVersion(parsed);
    await this.sessions.end(parsed);
    return SENT;
  }

  private loadDispatcher(): Promise<RpcDispatcher> {
    return (this.dispatcher ??= import('./rpc/rpc-dispatcher').then(({ RpcDispatcher }) =>
      RpcDispatcher.start(this.methods, this.sessions),
    ));
  }

  /** Checks that the URL's server or toolset exists, and confines the caller to the toolset. */
  private async resolve(parsed: ParsedRequest): Promise<GatewayRequest> {
    const { caller, target, toolset } = parsed;
    if (target.server) await this.servedCatalogs.requireServer(caller, target.server);
    return toolset
      ? { ...parsed, caller: await this.servedCatalogs.confine(caller, toolset) }
      : parsed;
  }
}
