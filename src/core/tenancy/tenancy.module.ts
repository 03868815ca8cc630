import { Module } from '@nestjs/common';
import { HostGuardChain } from './host.guards';
import { RoutePrefix } from './route-prefix';

/** Provides the host's `guards` and the path of our routes. */
@Module({ providers: [HostGuardChain, RoutePrefix], exports: [HostGuardChain, RoutePrefix] })
export class TenancyModule {}
