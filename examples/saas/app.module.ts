import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { CatalogModule } from './catalog.module';
import { ChatController } from './chat.controller';
import { JwtGuard } from './jwt.guard';
import { SettingsController } from './settings.controller';

@Module({
  imports: [CatalogModule],
  controllers: [ChatController, SettingsController],
  providers: [
    { provide: APP_GUARD, useClass: JwtGuard },
    { provide: 'MODEL', useValue: process.env.MODEL },
  ],
})
export class AppModule {}
