import { Module } from '@nestjs/common';
import { McpModule } from 'nestjs-mcp-catalog';
import { JwtAuthGuard } from './auth.js';

@Module({
  imports: [
    McpModule.forRoot({
      database: { url: process.env.DATABASE_URL }, // or { embedded: './data' }
      guards: [JwtAuthGuard],
      resolveCaller: ({ user }) => ({ tenantId: user.org, userId: user.id, role: user.role }),
    }),
  ],
})
export class AppModule {}
