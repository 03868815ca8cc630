import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { McpWriteOptions } from '../../core/common/preconditions';
import { requireRole } from '../../core/tenancy/roles';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { OwnServers } from '../../registry/editing/own-servers';
import {
  mayUse,
  namesClash,
  requireServer,
  requireWholeView,
} from '../../registry/servers/server-access';
import { McpServer, McpServerInput } from '../../registry/servers/server-definition';
import { Server, ServerKey, isPersonal } from '../../registry/servers/server.entity';
import { McpRefreshResult, ServerRefresher } from '../discovery/server-refresher';
import { McpTestResult, ServerTester } from '../discovery/server-tester';
import { HeldTools } from '../pinning/held-tools';
import { AcceptToolsDto, McpHeldTool } from '../pinning/pins.dto';
import { ServerPresenter } from './server-presenter';

/** The servers that a user registers for themselves alone. It needs the option `personalServers`. */
@Injectable()
export class McpMyServersService {
  constructor(
    private readonly directory: ServerDirectory,
    private readonly own: OwnServers,
    private readonly presenter: ServerPresenter,
    private readonly refresher: ServerRefresher,
    private readonly tester: ServerTester,
    private readonly held: HeldTools,
  ) {}

  /** The caller's own servers, by name. */
  async list(caller: McpCaller): Promise<McpServer[]> {
    this.own.requireAllowed(keyOf(caller, ''));
    const usable = await this.usableBy(caller);
    return this.present(caller, usable.filter(isPersonal), usable);
  }

  /** One of them, with its status. */
  async get(caller: McpCaller, name: string): Promise<McpServer> {
    return this.presentOne(caller, await this.find(caller, name));
  }

  /** Creates or replaces one. Its keys are entered: it may name no configuration key. */
  async save(
    caller: McpCaller,
    name: string,
    body: McpServerInput,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    const { server } = await this.own.save(caller, { key: keyOf(caller, name), body, options });
    return this.presentOne(caller, server);
  }

  /** Changes only the fields given. */
  async update(
    caller: McpCaller,
    name: string,
    body: Partial<McpServerInput>,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    return this.presentOne(
      caller,
      await this.own.update(caller, { key: keyOf(caller, name), body, options }),
    );
  }

  /** Deletes one, with its sign-in and entered keys. */
  async remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    await this.own.remove(caller, keyOf(caller, name), options);
  }

  /** Lists its tools now. */
  async refresh(caller: McpCaller, name: string): Promise<McpRefreshResult> {
    return this.refresher.refresh(caller, [await this.find(caller, name)]);
  }

  /** Tries a definition and stores nothing. */
  async test(caller: McpCaller, input: McpServerInput & { name?: string }): Promise<McpTestResult> {
    return this.tester.test(await this.own.draft(keyOf(caller, input?.name ?? ''), input));
  }

  /** The new and changed tools that `pinTools` holds back. */
  async listHeld(caller: McpCaller, name: string): Promise<McpHeldTool[]> {
    return this.held.list(await this.find(caller, name));
  }

  /** Lets these exact versions into the caller's catalog. Returns what is still held. */
  async accept(caller: McpCaller, name: string, input: AcceptToolsDto): Promise<McpHeldTool[]> {
    return this.held.accept(caller, await this.find(caller, name), input);
  }

  private async find(caller: McpCaller, name: string): Promise<Server> {
    const key = keyOf(caller, name);
    this.own.requireAllowed(key);
    return requireServer(name, await this.directory.findByKey(key));
  }

  private async usableBy(caller: McpCaller): Promise<Server[]> {
    return (await this.directory.list(caller.tenantId)).filter((server) => mayUse(caller, server));
  }

  private async presentOne(caller: McpCaller, server: Server): Promise<McpServer> {
    return (await this.present(caller, [server], await this.usableBy(caller)))[0] as McpServer;
  }

  private async present(
    caller: McpCaller,
    servers: Server[],
    usable: Server[],
  ): Promise<McpServer[]> {
    const shown = await this.presenter.all(caller, servers);
    for (const { name, status } of shown) {
      const winner = usable.find((other) => !isPersonal(other) && namesClash(other.name, name));
      if (!winner) continue;
      status.toolCount = 0;
      status.warnings.push(
        `Its tools are left out, since the name clashes with the shared server "${winner.name}". Add it under another name.`,
      );
    }
    return shown;
  }
}

function keyOf(caller: McpCaller, name: string): ServerKey {
  requireRole(caller, 'agent');
  requireWholeView(caller);
  return { tenantId: caller.tenantId, userId: caller.userId, name };
}
