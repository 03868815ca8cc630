import { Controller, Get, SetMetadata } from '@nestjs/common';
import { HealthCheckService } from '@nestjs/terminus';
import { McpHealthIndicator } from 'nestjs-mcp-catalog';

@Controller('health')
@SetMetadata('isPublic', true) // A probe has no token, so your global guard must let it in.
export class HealthController {
  constructor(
    private readonly health: HealthCheckService,
    private readonly mcp: McpHealthIndicator,
  ) {}

  @Get()
  check() {
    return this.health.check([() => this.mcp.isHealthy()]);
  }
}
