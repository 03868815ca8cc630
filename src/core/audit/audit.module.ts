import { Module } from '@nestjs/common';
import { DatabaseModule } from '../database/database.module';
import { HttpModule } from '../http/http.module';
import { AuditController } from './audit.controller';
import { AuditRepository } from './audit.repository';
import { McpAuditService } from './mcp-audit.service';

/** The trail of who changed what. */
@Module({
  imports: [DatabaseModule],
  providers: [AuditRepository, McpAuditService],
  exports: [AuditRepository, McpAuditService],
})
export class AuditModule {}

@Module({ imports: [HttpModule, AuditModule], controllers: [AuditController] })
export class AuditRoutesModule {}
