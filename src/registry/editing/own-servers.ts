import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { FieldProblem, McpCatalogError, invalid } from '../../core/common/errors';
import { McpWriteOptions, checkPrecondition } from '../../core/common/preconditions';
import { Settings } from '../../core/options/settings';
import { locked } from '../connectors/connector-settings';
import { KeyedValue, keyedValues } from '../credentials/entered/entered-keys';
import { McpServerRepository } from '../servers/mcp-server.repository';
import { configurationKeysOf } from '../servers/rules/configuration-key-rules';
import { originOf } from '../servers/rules/endpoint-rules';
import { isEnteredKey } from '../servers/rules/key-space';
import {
  Changes,
  ServerRules,
  inspectDefinition,
  isServerName,
} from '../servers/rules/server-rules';
import { NO_PERSONAL_SERVERS, ONLY_CONNECTORS, requireServer } from '../servers/server-access';
import { newServer, revise } from '../servers/server-changes';
import { McpServerDefinition } from '../servers/server-definition';
import { Server, ServerKey } from '../servers/server.entity';
import { ServerEditor } from './server-editor';

/** What `OwnServers` is asked to write. */
export interface OwnWrite {
  key: ServerKey;
  body: unknown;
  options: McpWriteOptions;
}

export interface SavedServer {
  server: Server;
  /** True if the save has made it, so that nothing can have been found on it yet. */
  isNew?: boolean;
}

/** Checks and stores the servers that a tenant, or one of its users, defines. It checks no role. */
@Injectable()
export class OwnServers {
  constructor(
    private readonly repository: McpServerRepository,
    private readonly editor: ServerEditor,
    private readonly rules: ServerRules,
    private readonly settings: Settings,
  ) {}

  /** Creates or replaces a server. It takes the place of a connector's row that `isWithdrawn`. */
  async save(
    caller: McpCaller,
    { key, body, options }: OwnWrite,
    isWithdrawn: (row: Server) => boolean = () => false,
  ): Promise<SavedServer> {
    this.requireAllowed(key);
    const changes = await this.read(key, body, false);
    await this.requireNotBanned(key, changes);
    let isNew = false;
    const change = (row?: Server) => {
      const stored = row?.connector && isWithdrawn(row) ? undefined : row;
      isNew = !stored;
      checkPrecondition('server', stored, options);
      const next = this.rules.apply(key.tenantId, changes, ownDefinition(stored));
      return stored ? revised(stored, next) : newServer(key, next);
    };
    const server = await this.editor.write(caller, key, change, changes.entered);
    return { server, isNew };
  }

  /** Changes only the fields given. */
  async update(caller: McpCaller, { key, body, options }: OwnWrite): Promise<Server> {
    const changes = await this.read(key, body, true);
    // Switching a server off must work even if the options have since outlawed it or its definition.
    const isSwitchOff = changes.enabled === false && Object.keys(changes).length === 1;
    if (!isSwitchOff) this.requireAllowed(key);
    await this.requireNotBanned(key, changes);
    const change = (row?: Server) => {
      const stored = requireServer(key.name, row?.connector ? undefined : row);
      checkPrecondition('server', stored, options);
      const { definition } = stored;
      return revised(
        stored,
        isSwitchOff
          ? { ...definition, enabled: false }
          : this.rules.merge(key.tenantId, changes, definition),
      );
    };
    return this.editor.write(caller, key, change, changes.entered);
  }

  /** Deletes a server, with its tools, sign-ins and entered keys. */
  async remove(caller: McpCaller, key: ServerKey, options: McpWriteOptions): Promise<void> {
    await this.editor.write(caller, key, (row) => {
      const stored = requireServer(key.name, row?.connector ? undefined : row);
      checkPrecondition('server', stored, options);
      if (stored.disabledBy !== null) throw banned('this server', 'delete');
      return undefined;
    });
  }

  /** The server that a save would leave, under an id of its own and with its values unstored. */
  async draft(key: ServerKey, body: unknown): Promise<{ server: Server; values: KeyedValue[] }> {
    this.requireAllowed(key);
    const row = await this.repository.findByKey(key);
    const stored = row?.connector ? undefined : row?.definition;
    const { changes } = inspectDefinition(body);
    const problems = [
      ...this.rules.problemsOfWrite(
        { tenantId: key.tenantId, name: undefined, body, isPartial: false },
        stored,
      ),
      ...personalProblems(key, changes),
    ];
    if (problems.length > 0) throw invalid(problems);
    await this.requireNotBanned(key, changes);
    const definition = { ...this.rules.apply(key.tenantId, changes, stored), enabled: true };
    const server = newServer(
      { ...key, name: isServerName(key.name) ? key.name : 'test' },
      definition,
    );
    return { server, values: keyedValues(changes.entered ?? [], server, this.settings) };
  }

  /** Throws unless the host's options let this owner define servers. */
  requireAllowed({ userId }: Pick<ServerKey, 'userId'>): void {
    if (!this.settings.customServers) throw new McpCatalogError('forbidden', ONLY_CONNECTORS);
    if (userId !== '' && !this.settings.personalServers)
      throw new McpCatalogError('forbidden', NO_PERSONAL_SERVERS);
  }

  /** A user cannot get round an admin's ban by adding the same origin under another name. */
  private async requireNotBanned(
    { tenantId, userId, name }: ServerKey,
    { endpoint }: Changes,
  ): Promise<void> {
    if (userId === '' || endpoint === undefined) return;
    const same = (await this.repository.list(tenantId)).find(
      (it) =>
        it.userId === userId &&
        it.name !== name &&
        it.disabledBy !== null &&
        originOf(it.definition) === originOf({ endpoint }),
    );
    if (same) throw banned(`your server "${same.name}" at this address`, 'enable');
  }

  /** Refuses a bad name or shape before any lock is taken, and names the write's other problems too. */
  private async read(key: ServerKey, body: unknown, isPartial: boolean): Promise<Changes> {
    const { changes, problems } = inspectDefinition(body);
    const personal = personalProblems(key, changes);
    if (problems.length + personal.length === 0 && (isPartial || isServerName(key.name)))
      return changes;
    const stored = await this.repository.findByKey(key);
    // A caller in plain JavaScript may give no name at all, which is as bad as an empty one.
    const write = { tenantId: key.tenantId, name: key.name ?? '', body, isPartial };
    const others = this.rules
      .problemsOfWrite(write, stored?.definition)
      .filter(({ field }) => !personal.some((it) => it.field === field));
    throw invalid([...personal, ...others]);
  }
}

/** A connector may have been installed under this name since the request began. */
function ownDefinition(stored?: Server): McpServerDefinition | undefined {
  if (stored?.connector) throw locked('its name cannot be used for another server.');
  return stored?.definition;
}

function revised(stored: Server, definition: McpServerDefinition): Server {
  if (stored.disabledBy !== null) {
    if (definition.enabled) throw banned('this server', 'enable');
    if (originOf(definition) !== originOf(stored.definition))
      throw banned('this server', 'enable or delete');
  }
  return revise(stored, definition);
}

function banned(what: string, action: string): McpCatalogError {
  return new McpCatalogError(
    'forbidden',
    `An admin has disabled ${what}, and only an admin can ${action} it.`,
  );
}

/** A user may not send the tenant's configured secrets anywhere, nor share their server with others. */
function personalProblems({ userId }: ServerKey, changes: Changes): FieldProblem[] {
  if (userId === '') return [];
  const configured = configurationKeysOf(changes).filter(({ key }) => !isEnteredKey(key));
  return [
    ...configured.map(({ field }) => ({
      field,
      message: 'cannot name a configuration key in a personal server; enter the key instead',
    })),
    ...(changes.access
      ? [
          {
            field: 'access',
            message: 'cannot be set, since a personal server is for its user alone',
          },
        ]
      : []),
    ...(changes.userHeaders?.length
      ? [{ field: 'userHeaders', message: 'cannot be set in a personal server; use secretHeaders' }]
      : []),
  ];
}
