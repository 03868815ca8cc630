import { Module } from '@nestjs/common';
import { HostGuardChain } from './host.guards';
import { RoutePrefix } from './route-prefix';

/** Who is calling, and where our routes are. */
@Module({ providers: [HostGuardChain, RoutePrefix], exports: [HostGuardChain, RoutePrefix] })
export class TenancyModule {}
