import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../../core/audit/audit.repository';
import { McpCaller } from '../../../core/common/caller';
import { McpCatalogError, invalid } from '../../../core/common/errors';
import { parseDto } from '../../../core/common/validation';
import { Database } from '../../../core/database/database';
import { ChangeFeed } from '../../../core/events/change-feed';
import { Settings } from '../../../core/options/settings';
import { requireRole } from '../../../core/tenancy/roles';
import { ServerDirectory } from '../../connectors/server-directory';
import { McpServerRepository } from '../../servers/mcp-server.repository';
import {
  EnteredValue,
  enteredKey,
  enteredValuesOf,
  valueProblem,
} from '../../servers/rules/entered-values';
import { requireServer, requireWholeView } from '../../servers/server-access';
import { destinationOf } from '../../servers/server-changes';
import { ServerHooks } from '../../servers/server-hooks';
import { Server } from '../../servers/server.entity';
import { EnteredKeyRepository } from './entered-key.repository';
import { EnteredKeys } from './entered-keys';
import { McpUserKeysStatus, RemoveUserKeysOptions, UserKeysDto } from './user-keys.dto';

/** The keys that each user enters for a server with `userHeaders`. */
@Injectable()
export class McpCredentialsService {
  constructor(
    private readonly database: Database,
    private readonly servers: McpServerRepository,
    private readonly directory: ServerDirectory,
    private readonly keys: EnteredKeys,
    private readonly repository: EnteredKeyRepository,
    private readonly hooks: ServerHooks,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
  ) {}

  /** Whether the caller has entered their keys. */
  async status(caller: McpCaller, name: string): Promise<McpUserKeysStatus> {
    requireRole(caller, 'reader');
    const server = await this.find(caller, name);
    const { userHeaders } = server.definition;
    const entered = await this.repository.completeSetOf(server, caller.userId);
    return {
      set: Boolean(entered?.length),
      headers: [...userHeaders],
    };
  }

  /** Stores the caller's value for each of the server's `userHeaders`, in place of any before. */
  async save(caller: McpCaller, name: string, input: UserKeysDto): Promise<McpUserKeysStatus> {
    requireRole(caller, 'agent');
    const { tenantId, userId } = caller;
    const found = await this.find(caller, name);
    this.keys.requireStore();
    const { endpoint, userHeaders } = found.definition;
    const values = readHeaders(parseDto(UserKeysDto, input).headers, userHeaders).map(
      (entered) => ({
        key: enteredKey(entered, tenantId, endpoint, this.settings),
        ownerId: userId,
        header: entered.name.toLowerCase(),
        value: entered.value,
      }),
    );
    const server = await this.directory.stored(found);
    await this.keys.storeFor(tenantId, values, () =>
      this.replace(
        caller,
        server,
        userId,
        values.map(({ key }) => key),
      ),
    );
    await this.keys.removeReleased(tenantId);
    return { set: true, headers: [...userHeaders] };
  }

  /** Removes the caller's keys, if there are any. An admin may name another user. */
  async remove(
    caller: McpCaller,
    name: string,
    options: RemoveUserKeysOptions = {},
  ): Promise<void> {
    requireRole(caller, 'agent');
    const server = await this.find(caller, name);
    const { userId = caller.userId } = parseDto(RemoveUserKeysOptions, options);
    if (userId !== caller.userId) requireRole(caller, 'admin');
    await this.replace(caller, server, userId, []);
    await this.keys.removeReleased(caller.tenantId);
  }

  /** A caller that is confined to a toolset still has to enter its keys. */
  private async find(caller: McpCaller, name: string): Promise<Server> {
    const server = await this.directory.findFor(caller, name);
    if (!server?.definition.userHeaders.length) requireWholeView(caller);
    return requireServer(name, server);
  }

  private replace(caller: McpCaller, server: Server, owner: string, keys: string[]): Promise<void> {
    const { tenantId, id: serverId, name, definition } = server;
    const connected = keys.length > 0;
    return this.database.transaction(async (tx) => {
      const current = await this.servers.findForUpdate(tx, server);
      const old = (await this.repository.ofUsers(server, owner, tx)).map(({ key }) => key);
      if (!connected && old.length === 0) return;
      if (
        current?.id !== serverId ||
        (connected && destinationOf(current) !== destinationOf(server))
      ) {
        throw new McpCatalogError('conflict', 'The server has just been changed. Try again.');
      }
      await this.keys.detach(tx, tenantId, old);
      await this.keys.attach(tx, current, keys);
      await this.hooks.runGrantSteps(tx, current, owner, connected);
      const action = connected ? 'credentials.entered' : 'credentials.removed';
      const details = { owner, headers: definition.userHeaders };
      await this.audit.record(tx, {
        tenantId,
        userId: caller.userId,
        action,
        target: name,
        details,
      });
      await this.feed.publish(tx, [
        'grant.changed',
        { tenantId, serverId, server: name, owner, connected },
      ]);
    });
  }
}

/** One value for each wanted header, whose names may come in any letter case. */
function readHeaders(headers: Record<string, string>, wanted: string[]): EnteredValue[] {
  if (wanted.length === 0)
    throw invalid([
      { field: 'headers', message: 'are not taken by this server, which has no userHeaders' },
    ]);
  const sent = Object.entries(headers).map(
    ([name, value]) => [name.trim().toLowerCase(), value.trim()] as const,
  );
  const values = new Map(sent);
  const entered = enteredValuesOf({
    secretHeaders: Object.fromEntries(
      wanted.map((name) => [name, values.get(name.toLowerCase()) ?? '']),
    ),
  });
  const problems = entered.flatMap((it) => {
    const message = it.value === '' ? 'is required' : valueProblem(it);
    return message ? { field: `headers.${it.name}`, message } : [];
  });
  if (sent.length > entered.filter(({ name }) => values.has(name.toLowerCase())).length) {
    problems.push({
      field: 'headers',
      message: `must hold each of ${wanted.join(', ')} once, and nothing else`,
    });
  }
  if (problems.length > 0) throw invalid(problems);
  return entered;
}
