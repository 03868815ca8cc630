import { Module } from '@nestjs/common';
import { MemoryModule } from '../memory/memory.module';
import { TenancyModule } from '../tenancy/tenancy.module';
import { BodyReader } from './body-reader';
import { FeaturesController } from './features.controller';
import { MeController } from './me.controller';
import { OpenApiController } from './openapi/openapi.controller';
import { UnknownRoutes } from './unknown-routes';

/** What every controller needs: its guards, the reading of bodies, and errors in one format. */
@Module({
  imports: [MemoryModule, TenancyModule],
  controllers: [MeController, FeaturesController, OpenApiController],
  providers: [BodyReader, UnknownRoutes],
  exports: [MemoryModule, TenancyModule],
})
export class HttpModule {}
