import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { CatalogModule } from './catalog.module';
import { JwtGuard } from './jwt.guard';
import { SettingsController } from './settings.controller';

@Module({
  imports: [CatalogModule],
  controllers: [SettingsController],
  providers: [{ provide: APP_GUARD, useClass: JwtGuard }],
})
export class AppModule {}
