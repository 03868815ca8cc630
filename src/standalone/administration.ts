import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../core/common/caller';
import { Database } from '../core/database/database';
import { Settings } from '../core/options/settings';
import { McpTenantsService } from '../interfaces/operations/mcp-tenants.service';
import type { ImportOptions } from '../registry/config-files/import-options.dto';
import { McpConfigFilesService } from '../registry/config-files/mcp-config-files.service';
import { McpServerRepository } from '../registry/servers/mcp-server.repository';
import { namesClash } from '../registry/servers/server-access';
import type { NewApiKey } from './access/api-key';
import { ApiKeysService, COMMAND_USER } from './access/api-keys.service';
import { keysInUse } from './entered-keys/key-packer';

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
    import: async ({ tenant, file, ...options }: InTenant & ImportOptions & { file: string }) => {
      const admin = this.adminOf(tenant);
      await this.protectConnectors(admin, file);
      return this.files.import(admin, file, options);
    },
    export: ({ tenant }: InTenant) => this.files.export(this.adminOf(tenant)),
    removeTenant: async ({ tenant }: Required<InTenant>) => {
      await this.requireStoreOfKeys(tenant);
      await this.tenants.remove(this.adminOf(tenant));
    },
  };

  constructor(
    private readonly keys: ApiKeysService,
    private readonly files: McpConfigFilesService,
    private readonly tenants: McpTenantsService,
    private readonly servers: McpServerRepository,
    private readonly database: Database,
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

  /**
   * To a command that was not given the server's connectors, an installed one looks withdrawn. An
   * imported server would then take its place, and its keys and sign-ins would be deleted.
   */
  private async protectConnectors(admin: McpCaller, file: string): Promise<void> {
    const isServer = this.settings.http;
    if (isServer) return;
    const known = this.settings.connectors.map(({ name }) => name.trim());
    const unknown = (await this.servers.list(admin.tenantId)).filter(
      ({ connector, name }) => connector && !known.includes(name),
    );
    if (unknown.length === 0) return;
    const { entries } = await this.files.import(admin, file, { dryRun: true });
    const added = entries.flatMap(({ name, outcome }) => (outcome === 'added' && name) || []);
    const atRisk = unknown.find(({ name }) => added.some((other) => namesClash(name, other)));
    if (!atRisk) return;
    throw new Error(
      `The file has a server that would replace the installed connector "${atRisk.name}". ` +
        "Rename that server, or give the server's --connectors file. Nothing was imported.",
    );
  }

  /** Without the store, a removal would forget the tenant's keys and leave their values behind. */
  private async requireStoreOfKeys(tenantId: string): Promise<void> {
    if (this.settings.secretStore) return;
    const keys = await keysInUse(this.database, tenantId);
    if (keys.every(({ isInDatabase }) => isInDatabase)) return;
    throw new Error(
      'This tenant has entered keys in a secret store. Set Tracon__Mcp__SecretStore as for the ' +
        'server, so that they are removed too. Nothing was removed.',
    );
  }
}
