import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { McpOptions } from '../core/options/mcp-options';
import { McpModule } from '../mcp.module';
import { testOptions } from './test-options';

/** Boots the module alone with `testOptions()`, on a free loopback port. Close it after the test. */
export async function createTestApp(options: McpOptions = {}): Promise<INestApplication> {
  const app = await NestFactory.create(McpModule.forRoot(testOptions(options)), {
    abortOnError: false,
    forceCloseConnections: true,
    logger: ['error'],
  });
  await app.listen(0, '127.0.0.1');
  return app;
}
