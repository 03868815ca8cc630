import { resolve } from 'node:path';
import { messageOf } from '../core/common/errors';
import { isObject } from '../core/common/json/json';
import { excerpt } from '../core/common/text';
import { readConnectors } from '../core/options/configured-connectors';
import type { McpConnectorDefinition } from '../core/options/connector';
import { AddressGuard } from '../core/outbound/address-guard';
import { parseJson } from '../registry/config-files/file-syntax';
import { ConnectorDefinitions } from '../registry/connectors/connector-definitions';
import { ServerRules } from '../registry/servers/rules/server-rules';
import type { Configuration } from './configuration';
import { readTextFile } from './text-file';

/** The connectors in a file, checked as the module will check them under these settings. */
export async function readConnectorsFile(
  path: string,
  settings: Configuration['settings'],
): Promise<McpConnectorDefinition[]> {
  const text = await readTextFile(path);
  try {
    const connectors = entriesOf(parseJson(text));
    check(connectors, settings);
    return connectors;
  } catch (error) {
    throw new Error(`Cannot use the connectors in ${resolve(path)}: ${messageOf(error)}`);
  }
}

function entriesOf(file: unknown): McpConnectorDefinition[] {
  // Beside the list, an editor's `$schema` is harmless. Any other field would be silently ignored.
  const fields = isObject(file) ? Object.entries(file).filter(([name]) => name !== '$schema') : [];
  const [name = '', wrapped] = fields.length === 1 ? fields.flat() : [];
  const list = String(name).toLowerCase() === 'connectors' ? wrapped : file;
  if (!Array.isArray(list)) {
    throw new Error(
      'file must be a list of { "name", "endpoint" }, or only { "connectors": list }.',
    );
  }
  const stray = list.findIndex((entry) => !isObject(entry));
  if (stray >= 0) throw new Error(`entry ${stray + 1} must be { "name", "endpoint" }.`);
  return readConnectors(list) as McpConnectorDefinition[];
}

/** Throws the module's own error, with each entry named as the file's author sees it. */
function check(connectors: McpConnectorDefinition[], settings: Configuration['settings']): void {
  const rules = new ServerRules(settings, new AddressGuard(settings));
  const entry = (index: number) => {
    const name: unknown = connectors[index]?.name;
    return `entry ${index + 1}${typeof name === 'string' ? ` ("${excerpt(name, 40)}")` : ''}`;
  };
  try {
    new ConnectorDefinitions(rules, { ...settings, connectors });
  } catch (error) {
    throw new Error(
      messageOf(error)
        .replace('Invalid McpModule options:', '')
        .replace(/ connectors\.(\d+)\./g, (_, index) => `\n  ${entry(Number(index))}: `),
    );
  }
}
