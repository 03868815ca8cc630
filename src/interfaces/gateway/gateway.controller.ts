import { Controller, UseFilters, UseGuards, VERSION_NEUTRAL } from '@nestjs/common';
import { HiddenFromSwagger } from '../../core/http/openapi/swagger';
import { Route, SENT } from '../../core/http/route';
import { HostGuards } from '../../core/tenancy/host.guards';
import { TenantGuard } from '../../core/tenancy/tenant.guard';
import type { Endpoint } from './endpoint';
import type { Visit } from './exchange';
import { type Asked, AskedFor } from './http/asked-for';
import { GatewayFilter } from './http/gateway.filter';
import { OriginGuard } from './http/origin.guard';
import { Methods } from './methods/methods';
import { Offers } from './offers';
import { SessionTraffic } from './sessions/session-traffic';

/** The MCP endpoint: the caller's whole catalog, one toolset, or one server. */
@Controller({
  path: ['gateway', 'gateway/toolsets/:toolset', 'gateway/servers/:server'],
  version: VERSION_NEUTRAL,
})
@HiddenFromSwagger()
@UseFilters(GatewayFilter)
@UseGuards(OriginGuard, HostGuards, TenantGuard)
export class GatewayController {
  private endpoint?: Promise<Endpoint>;

  constructor(
    private readonly offers: Offers,
    private readonly methods: Methods,
    private readonly sessions: SessionTraffic,
  ) {}

  @Route('POST', '', 'agent')
  async post(@AskedFor() asked: Asked): Promise<typeof SENT> {
    this.endpoint ??= import('./endpoint').then(({ Endpoint }) =>
      Endpoint.start(this.methods, this.sessions),
    );
    await (await this.endpoint).post(await this.visit(asked));
    return SENT;
  }

  @Route('GET', '', 'agent')
  async listen(@AskedFor() asked: Asked): Promise<typeof SENT> {
    await this.sessions.listen(await this.visit(asked));
    return SENT;
  }

  @Route('DELETE', '', 'agent')
  async end(@AskedFor() asked: Asked): Promise<typeof SENT> {
    await this.sessions.end(asked);
    return SENT;
  }

  private async visit(asked: Asked): Promise<Visit> {
    const { caller, scope, toolset } = asked;
    if (scope.server) await this.offers.requireServer(caller, scope.server);
    return toolset ? { ...asked, caller: await this.offers.confine(caller, toolset) } : asked;
  }
}
