import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { HttpModule } from '../../core/http/http.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { McpQuotasService } from './mcp-quotas.service';
import { QuotaUse } from './quota-use.entity';
import { QuotaUseRepository } from './quota-use.repository';
import { Quotas } from './quotas';
import { QuotasController } from './quotas.controller';

/** Caps on the calls of a day or a month, counted across replicas. */
@Module({
  imports: [TypeOrmModule.forFeature([QuotaUse], DATA_SOURCE), DatabaseModule, ConnectorsModule],
  providers: [McpQuotasService, QuotaUseRepository, Quotas],
  exports: [McpQuotasService, Quotas],
})
export class QuotasModule {}

@Module({ imports: [HttpModule, QuotasModule], controllers: [QuotasController] })
export class QuotasRoutesModule {}
