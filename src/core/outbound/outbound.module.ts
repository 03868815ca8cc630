import { Module } from '@nestjs/common';
import { AddressGuard } from './address-guard';
import { OutboundHttp } from './outbound-http';

/** The one way out to the network, behind the address guard. */
@Module({ providers: [AddressGuard, OutboundHttp], exports: [AddressGuard, OutboundHttp] })
export class OutboundModule {}
