import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../database/data-source';
import { DatabaseModule } from '../database/database.module';
import { HttpModule } from '../http/http.module';
import { AuditEntry } from './audit-entry.entity';
import { AuditController } from './audit.controller';
import { AuditRepository } from './audit.repository';
import { McpAuditService } from './mcp-audit.service';

/** The trail of who changed what. */
@Module({
  imports: [TypeOrmModule.forFeature([AuditEntry], DATA_SOURCE), DatabaseModule],
  providers: [AuditRepository, McpAuditService],
  exports: [AuditRepository, McpAuditService],
})
export class AuditModule {}

@Module({ imports: [HttpModule, AuditModule], controllers: [AuditController] })
export class AuditRoutesModule {}
