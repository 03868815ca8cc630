import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../core/common/caller';
import { Settings } from '../core/options/settings';
import { McpTenantsService } from '../interfaces/operations/mcp-tenants.service';
import type { ImportOptions } from '../registry/config-files/import-options.dto';
import { McpConfigFilesService } from '../registry/config-files/mcp-config-files.service';
import type { NewApiKey } from './access/api-key';
import { ApiKeysService, COMMAND_USER } from './access/api-keys.service';

export type Tasks = Administration['tasks'];
export type TaskName = keyof Tasks;
export type TaskInput<Name extends TaskName> = Parameters<Tasks[Name]>[0];
export type TaskResult<Name extends TaskName> = Awaited<ReturnType<Tasks[Name]>>;

interface InTenant {
  tenant?: string;
}

/** What the commands do, in whichever process has the database open. All input and output is JSON. */
@Injectable()
export class Administration {
  readonly tasks = {
    createKey: (fields: NewApiKey) => this.keys.create(fields),
    listKeys: ({ tenant }: InTenant) => this.keys.list(tenant),
    revokeKey: ({ idOrKey }: { idOrKey: string }) => this.keys.revoke(idOrKey),
    import: ({ tenant, file, ...options }: InTenant & ImportOptions & { file: string }) =>
      this.files.import(this.adminOf(tenant), file, options),
    export: ({ tenant }: InTenant) => this.files.export(this.adminOf(tenant)),
    removeTenant: ({ tenant }: Required<InTenant>) => this.tenants.remove(this.adminOf(tenant)),
  };

  constructor(
    private readonly keys: ApiKeysService,
    private readonly files: McpConfigFilesService,
    private readonly tenants: McpTenantsService,
    private readonly settings: Settings,
  ) {}

  async run<Name extends TaskName>(name: Name, input: TaskInput<Name>): Promise<TaskResult<Name>> {
    if (!Object.hasOwn(this.tasks, name)) {
      throw new Error('The running server is too old for this command. Restart it.');
    }
    return (await this.tasks[name](input as never)) as TaskResult<Name>;
  }

  adminOf(tenantId = this.settings.defaultTenantId): McpCaller {
    return { tenantId, userId: COMMAND_USER, role: 'admin' };
  }
}
