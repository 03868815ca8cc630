import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { McpCatalogError, invalid } from '../../core/common/errors';
import { canonicalJson } from '../../core/common/json/json';
import { McpWriteOptions, checkPrecondition } from '../../core/common/preconditions';
import { Settings } from '../../core/options/settings';
import { Connector } from '../connectors/connector';
import { locked, settingsAfter } from '../connectors/connector-settings';
import {
  definitionOf,
  missingTenantHeaders,
  newInstallation,
  upToDate,
} from '../connectors/installation';
import { ServerDirectory, installationFrom, serverInTheWay } from '../connectors/server-directory';
import { EnteredKeys } from '../credentials/entered/entered-keys';
import { maskedDefinition } from '../servers/present-server';
import { EnteredValue, enteredKey } from '../servers/rules/entered-values';
import { headerNameProblems } from '../servers/rules/header-rules';
import { captureProblems, inspectDefinition } from '../servers/rules/server-rules';
import { requireServer } from '../servers/server-access';
import { revise } from '../servers/server-changes';
import { McpServerDefinition } from '../servers/server-definition';
import { Installation, Server, fieldsOf, tenantServerKey } from '../servers/server.entity';
import { ServerEditor } from './server-editor';

/** What a tenant's admin asks of a connector. */
export interface ConnectorWrite {
  connector: Connector;
  body: unknown;
  options: McpWriteOptions;
  /** `install` and `update` keep the settings that the body leaves out, and `replace` resets them. */
  kind: 'install' | 'update' | 'replace';
}

/** Installs and removes a tenant's connectors, and stores the tenant's settings for them. It checks no role. */
@Injectable()
export class ConnectorInstaller {
  constructor(
    private readonly directory: ServerDirectory,
    private readonly editor: ServerEditor,
    private readonly keys: EnteredKeys,
    private readonly settings: Settings,
  ) {}

  async write(
    caller: McpCaller,
    { connector, body, options, kind }: ConnectorWrite,
  ): Promise<Server> {
    const { tenantId } = caller;
    const {
      changes: { entered = [], ...changes },
      problems,
    } = inspectDefinition(body);
    problems.push(...captureProblems(changes, this.settings));
    if (problems.length > 0) throw invalid(problems);
    requireTenantHeaders(connector, entered);
    if (entered.length > 0) this.keys.requireStore();

    const change = (row?: Server) => {
      if (row && !row.connector) throw nameTaken(connector, row);
      const existing = installationFrom(tenantId, connector, row);
      if (kind !== 'install') requireServer(connector.name, existing);
      checkPrecondition('server', existing, options);
      const current =
        existing ?? (row ? upToDate(row, connector) : newInstallation(tenantId, connector));
      if (current.connector?.revision !== connector.revision) {
        throw new McpCatalogError(
          'unavailable',
          'This connector is being updated. Try again shortly.',
          { retryAfter: 5 },
        );
      }
      const next = this.changed(caller, current, { connector, kind }, changes, entered);
      return row || connector.installed ? next : { ...fieldsOf(next), version: current.version };
    };

    const servers = await this.directory.around(tenantId, connector);
    const other = serverInTheWay(connector, servers);
    if (other) throw nameTaken(connector, other);
    const installed = servers.find((server) => server.connector && server.name === connector.name);
    // The hooks that follow a change, such as pinning the present tools, run only for a server that
    // already has a row. So it is stored first, unless nothing changes.
    if (installed && change(installed) !== installed) await this.directory.stored(installed);
    else if (installed) return installed;
    return this.editor.write(caller, tenantServerKey(tenantId, connector.name), change, entered);
  }

  async remove(caller: McpCaller, connector: Connector, options: McpWriteOptions): Promise<void> {
    const { tenantId } = caller;
    const { name } = connector;
    const isKeptOut = serverInTheWay(connector, await this.directory.around(tenantId, connector));
    await this.editor.write(caller, tenantServerKey(tenantId, name), (row) => {
      const installed = !isKeptOut && installationFrom(tenantId, connector, row);
      if (!installed)
        throw new McpCatalogError('not_found', `The connector "${name}" is not installed.`);
      if (connector.installed)
        throw locked(
          'every tenant has it, so it cannot be removed. Switch it off with enabled: false.',
        );
      checkPrecondition('server', installed, options);
      return undefined;
    });
  }

  private changed(
    caller: McpCaller,
    current: Server,
    { connector, kind }: Pick<ConnectorWrite, 'connector' | 'kind'>,
    changes: Partial<McpServerDefinition>,
    entered: EnteredValue[],
  ): Server {
    const before = current.connector as Installation;
    const settings = settingsAfter(before.settings, changes, {
      host: connector.definition,
      shown: maskedDefinition(caller, current),
      resetsOthers: kind === 'replace',
    });
    const keyOf = (value: EnteredValue) =>
      enteredKey(value, caller.tenantId, connector.definition.endpoint, this.settings);
    const keys = {
      ...before.keys,
      ...Object.fromEntries(entered.map((it) => [it.name.toLowerCase(), keyOf(it)])),
    };
    const after = { ...before, settings, keys, isChosen: before.isChosen || kind === 'install' };
    const definition = definitionOf(connector, after);
    const next = revise(current, definition);
    const missing = kind === 'install' && definition.enabled ? missingTenantHeaders(next) : [];
    if (missing.length > 0)
      throw invalid(
        missing.map((name) => ({
          field: `secretHeaders.${name}`,
          message: 'is required to install this connector',
        })),
      );
    return canonicalJson(after) === canonicalJson(before)
      ? next
      : { ...fieldsOf(next), connector: after };
  }
}

/** A tenant may enter only what the host asks for, and each value once. */
function requireTenantHeaders(connector: Connector, entered: EnteredValue[]): void {
  const wanted = connector.tenantHeaders.map((name) => name.toLowerCase());
  const foreign = entered.find(
    ({ field, name }) => field !== 'secretHeaders' || !wanted.includes(name.toLowerCase()),
  );
  const asked = connector.tenantHeaders.join(', ');
  if (foreign)
    throw locked(
      asked ? `the only keys to enter are ${asked}, in secretHeaders.` : 'it takes no key.',
    );
  const problems = headerNameProblems({ secretHeaders: entered.map(({ name }) => name) });
  if (problems.length > 0) throw invalid(problems);
}

function nameTaken({ name }: Connector, other: Server): McpCatalogError {
  return new McpCatalogError(
    'conflict',
    `The connector "${name}" cannot be installed beside your own server "${other.name}". Delete that one first.`,
  );
}
