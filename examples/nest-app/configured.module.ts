import { Module } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { McpModule } from 'nestjs-mcp-catalog';
import { JwtAuthGuard } from './auth.js';

@Module({
  imports: [
    ConfigModule.forRoot(),
    McpModule.forRootAsync({
      inject: [ConfigService],
      useFactory: (config: ConfigService) => ({
        database: { embedded: config.getOrThrow<string>('DATA_FOLDER') },
        guards: [JwtAuthGuard],
        resolveCaller: ({ user }) => ({ tenantId: user.org, userId: user.id, role: user.role }),
      }),
    }),
  ],
})
export class ConfiguredModule {}
