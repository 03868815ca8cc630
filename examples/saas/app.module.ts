import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { CatalogModule } from './catalog.module.js';
import { ChatController } from './chat.controller.js';
import { JwtGuard } from './jwt.guard.js';
import { SettingsController } from './settings.controller.js';

@Module({
  imports: [CatalogModule],
  controllers: [ChatController, SettingsController],
  providers: [
    { provide: APP_GUARD, useClass: JwtGuard },
    { provide: 'MODEL', useValue: process.env.MODEL },
  ],
})
export class AppModule {}
