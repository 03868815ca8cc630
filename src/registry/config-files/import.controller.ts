import type { McpCaller } from '../../core/common/caller';
import { RefusesIgnoredInput } from '../../core/http/ignored-input.guard';
import { QueryString, TextBody } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpConfigFile } from './export-format';
import type { ImportOptions } from './import-options.dto';
import type { McpImportReport } from './import-report';
import { McpConfigFilesService } from './mcp-config-files.service';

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
