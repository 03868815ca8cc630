import { Body, Controller, Param, Put, UseFilters, UseGuards } from '@nestjs/common';
import {
  Caller,
  ConfigurationPrefixPipe,
  HeaderRulesPipe,
  type McpCaller,
  McpProblemFilter,
  type McpServerInput,
  McpServersService,
  RequiredRole,
  TenantGuard,
} from 'nestjs-mcp-catalog';

@Controller('integrations')
@UseGuards(TenantGuard)
@UseFilters(McpProblemFilter)
export class IntegrationsController {
  constructor(private readonly servers: McpServersService) {}

  @Put(':name')
  @RequiredRole('admin')
  save(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Body(HeaderRulesPipe, ConfigurationPrefixPipe) definition: McpServerInput,
  ) {
    return this.servers.save(caller, name, { ...definition, requiresApproval: true });
  }
}
