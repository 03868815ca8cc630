import { Injectable } from '@nestjs/common';
import { IsBoolean } from 'class-validator';
import { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import { McpWriteOptions, checkPrecondition } from '../../core/common/preconditions';
import { parseDto } from '../../core/common/validation';
import { requireRole } from '../../core/tenancy/roles';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { ServerEditor } from '../../registry/editing/server-editor';
import { revise } from '../../registry/servers/server-changes';
import { McpServer } from '../../registry/servers/server-definition';
import { Server, fieldsOf, isPersonal } from '../../registry/servers/server.entity';
import { ServerPresenter } from './server-presenter';

export class PersonalServerSwitch {
  /** Once an admin has set it to false, the server's user cannot set it back. */
  @IsBoolean() enabled!: boolean;
}

/** What an admin may do with all users' personal servers, which does not include using them. */
@Injectable()
export class McpPersonalServersService {
  constructor(
    private readonly directory: ServerDirectory,
    private readonly editor: ServerEditor,
    private readonly presenter: ServerPresenter,
  ) {}

  /** Every personal server in the tenant. `userId` says whose each one is. */
  async list(caller: McpCaller): Promise<McpServer[]> {
    return this.presenter.all(caller, await this.all(caller));
  }

  /** Disables the personal server with this id, or enables it again. */
  async update(
    caller: McpCaller,
    id: string,
    input: PersonalServerSwitch,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    const found = await this.find(caller, id);
    const { enabled } = parseDto(PersonalServerSwitch, input);
    const server = await this.editor.write(caller, found, (row) => {
      const stored = withId(id, [row]);
      checkPrecondition('server', stored, options);
      // An admin lifts only an admin's ban, and does not switch on what its user has switched off.
      if (enabled && stored.disabledBy === null) return stored;
      const next = revise(stored, { ...stored.definition, enabled });
      const disabledBy = enabled ? null : caller.userId;
      return disabledBy === stored.disabledBy ? next : { ...fieldsOf(next), disabledBy };
    });
    return this.presenter.one(caller, server);
  }

  /** Deletes the personal server with this id, with its sign-in and entered keys. */
  async remove(caller: McpCaller, id: string, options: McpWriteOptions = {}): Promise<void> {
    await this.editor.write(caller, await this.find(caller, id), (row) => {
      checkPrecondition('server', withId(id, [row]), options);
      return undefined;
    });
  }

  private async all(caller: McpCaller): Promise<Server[]> {
    requireRole(caller, 'admin');
    return (await this.directory.list(caller.tenantId)).filter(isPersonal);
  }

  private async find(caller: McpCaller, id: string): Promise<Server> {
    return withId(id, await this.all(caller));
  }
}

function withId(id: string, servers: (Server | undefined)[]): Server {
  const server = servers.find((it) => it?.id === id);
  if (server) return server;
  throw new McpCatalogError('not_found', 'There is no personal server with this id.');
}
