import type { McpCaller } from '../common/caller';
import type { McpConfigFile } from '../config-files/export-format';
import type { ImportOptions } from '../config-files/import-options.dto';
import type { McpImportReport } from '../config-files/import-report';
import { McpConfigFilesService } from '../config-files/mcp-config-files.service';
import { Caller } from '../tenancy/tenant.guard';
import { QueryString, TextBody } from './http/parameters';
import { McpController, Route } from './http/route';
import { RefusesIgnoredInput } from './http/ignored-input.guard';

@McpController()
export class ImportController {
  constructor(private readonly files: McpConfigFilesService) {}

  /** Import the remote servers of an MCP client's config file, sent as the body. */
  @Route('POST', 'mcp-servers/import', 'admin')
  import(
    @Caller() caller: McpCaller,
    @TextBody() file: string,
    @QueryString() options: ImportOptions,
  ): Promise<McpImportReport> {
    return this.files.import(caller, file, options);
  }

  /** Export the servers as a config file that import reads back. */
  @RefusesIgnoredInput()
  @Route('GET', 'export', 'admin')
  export(@Caller() caller: McpCaller): Promise<McpConfigFile> {
    return this.files.export(caller);
  }
}
