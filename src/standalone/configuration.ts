import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ConfigService } from '@nestjs/config';
import { isObject } from '../core/common/json/json';
import { clusterIn } from '../core/database/embedded/cluster';
import { readConfigurationSection } from '../core/options/configuration-section';
import { isDatabaseStore } from '../core/options/secret-store-option';
import { type Settings, resolveSettings } from '../core/options/settings';
import { defaultKeyFolder } from './entered-keys/key-folders';
import { readKeyFile } from './key-file';

const LOCALHOST = ['localhost', '127.0.0.1', '::1'];

/** The flags that every command takes. */
export interface CommonFlags {
  dataDir: string;
  secretsDir?: string;
  allowLocalhost?: boolean;
  /** The path of a file of connectors. */
  connectors?: string;
}

export interface Configuration {
  /** The module's options from flags, variables and the key file, already checked. */
  settings: Pick<Settings, keyof Settings>;
  /** Holds the embedded database, the key file, entered keys and the running server's control socket. */
  dataDir: string;
  secretsDir?: string;
}

/** Throws on a bad option, before anything is opened or created. */
export async function readConfiguration(flags: CommonFlags): Promise<Configuration> {
  const section = readConfigurationSection(new ConfigService());
  const database = databaseFrom(section.database, flags);
  const folder = 'embedded' in database && database.embedded !== ':memory:' && database.embedded;
  const dataDir = resolve(folder || flags.dataDir);
  const { secretsDir } = flags;
  if (secretsDir && !existsSync(secretsDir)) {
    throw new Error(`The secrets folder ${resolve(secretsDir)} does not exist.`);
  }

  // The OAuth callback and the store "database" need an encryption key, which the server may be
  // about to create. So they are checked later, when the module starts.
  const { oauthCallbackBaseUri, secretStore: store, ...rest } = section;
  const isInDatabase = isDatabaseStore(store);
  const settings: Configuration['settings'] = resolveSettings(
    { database, http: false },
    { ...rest, secretStore: isInDatabase ? undefined : store },
  );
  const defaultStore = folder ? { folder: defaultKeyFolder(dataDir) } : undefined;
  const { encryptionKeys, allowedPrivateHosts } = settings;
  return {
    dataDir,
    secretsDir,
    settings: {
      ...settings,
      secretStore: isInDatabase ? 'database' : (settings.secretStore ?? defaultStore),
      oauthCallbackBaseUri: oauthCallbackBaseUri as string | undefined,
      encryptionKeys: encryptionKeys.length > 0 ? encryptionKeys : await readKeyFile(dataDir),
      allowedPrivateHosts: [...allowedPrivateHosts, ...(flags.allowLocalhost ? LOCALHOST : [])],
    },
  };
}

/** Adds the connectors of `--connectors`. Only the server and `import` need them. */
export async function withConnectorsFile(
  configuration: Configuration,
  { connectors: path }: CommonFlags,
): Promise<Configuration> {
  if (!path) return configuration;
  const { settings } = configuration;
  const { readConnectorsFile } = await import('./connectors-file');
  const connectors = [...settings.connectors, ...(await readConnectorsFile(path, settings))];
  return { ...configuration, settings: { ...settings, connectors } };
}

function databaseFrom(configured: unknown, { dataDir }: CommonFlags): Settings['database'] {
  const url = process.env.DATABASE_URL?.trim();
  if (url) return { ...(isObject(configured) && configured), ...postgresAt(url) };
  if (configured === undefined) return { embedded: dataDir };
  // Its fields are checked with the other options.
  if (isObject(configured)) return configured as Settings['database'];
  throw new Error(
    'Tracon__Mcp__Database takes no value of its own. Set DATABASE_URL, or a field such as ' +
      'Tracon__Mcp__Database__Url.',
  );
}

export function postgresAt(url: string): { url: string } {
  if (/^postgres(ql)?:\/\//i.test(url.trim())) return { url: url.trim() };
  throw new Error('DATABASE_URL must look like postgres://user:password@host:5432/database.');
}

/**
 * Throws if there is no embedded database here. A command run in the wrong folder would otherwise
 * create an empty one and report success.
 */
export function requireExisting(options: Settings['database']): void {
  if (!('embedded' in options) || existsSync(clusterIn(options.embedded))) return;
  throw new Error(
    `There is no embedded database in ${resolve(options.embedded)}. Check --data-dir and ` +
      'DATABASE_URL. A first start, or `migrate`, makes one.',
  );
}
