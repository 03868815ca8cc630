import { Global, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { RestrictionsModule } from '../../calls/restrictions/restrictions.module';
import { ToolsetsModule } from '../../calls/toolsets/toolsets.module';
import { AuditModule } from '../../core/audit/audit.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { HAS_API_KEYS } from '../../core/http/features.controller';
import { HttpModule } from '../../core/http/http.module';
import { OPENAPI_ADDITIONS } from '../../core/http/openapi/openapi.controller';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import additions from '../openapi.json';
import { ApiKeyVerifier } from './api-key-verifier';
import { StoredApiKey } from './api-key.entity';
import { ApiKeyRepository } from './api-key.repository';
import { ApiKeysController } from './api-keys.controller';
import { ApiKeysService } from './api-keys.service';
import { TenantKeysService } from './tenant-keys.service';

/** The standalone server's API keys, which live in the module's database. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredApiKey], DATA_SOURCE),
    DatabaseModule,
    EventsModule,
    AuditModule,
    ConnectorsModule,
    RestrictionsModule,
    ToolsetsModule,
  ],
  providers: [ApiKeyRepository, ApiKeysService, ApiKeyVerifier, TenantKeysService],
  exports: [ApiKeysService, ApiKeyVerifier, TenantKeysService],
})
export class ApiKeysModule {}

/** It is global so that `GET features` and `GET openapi.json` can tell of these routes. */
@Global()
@Module({
  imports: [HttpModule, ApiKeysModule],
  controllers: [ApiKeysController],
  providers: [
    { provide: HAS_API_KEYS, useValue: true },
    { provide: OPENAPI_ADDITIONS, useValue: additions },
  ],
  exports: [HAS_API_KEYS, OPENAPI_ADDITIONS],
})
export class ApiKeysRoutesModule {}
