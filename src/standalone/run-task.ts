import { setTimeout } from 'node:timers/promises';
import { SECOND } from '../core/common/duration';
import { FolderInUseError } from '../core/database/embedded/folder-lock';
import { variablesOf } from '../core/options/configuration-section';
import type { TaskInput, TaskName, TaskResult } from './administration';
import {
  type CommonFlags,
  type Configuration,
  readConfiguration,
  requireExisting,
  withConnectorsFile,
} from './configuration';
import { askServer } from './control-channel';

/** The folder may be held by a server that is starting or stopping, or by another command. */
const MAX_WAIT = 60 * SECOND;
const RETRY_INTERVAL = 250;

/** Runs a task in the server that holds the embedded database, or else in this process. */
export async function runTask<Name extends TaskName>(
  flags: CommonFlags,
  name: Name,
  input: TaskInput<Name>,
): Promise<TaskResult<Name>> {
  const configuration = await readConfiguration(flags);
  const { dataDir, settings } = configuration;
  for (const deadline = Date.now() + MAX_WAIT; ; await setTimeout(RETRY_INTERVAL)) {
    const answer = 'embedded' in settings.database && (await askServer(dataDir, name, input));
    if (answer) return answer.result;
    requireExisting(settings.database);
    try {
      return await runHere(await configurationFor(name, configuration, flags), name, input);
    } catch (error) {
      if (!(error instanceof FolderInUseError) || Date.now() > deadline) throw error;
    }
  }
}

/** Only an import looks at connectors, so a mistake in them never keeps a leaked key from being revoked. */
async function configurationFor(name: TaskName, configuration: Configuration, flags: CommonFlags) {
  if (name === 'import') return withConnectorsFile(configuration, flags);
  return { ...configuration, settings: { ...configuration.settings, connectors: [] } };
}

/** A task may make the schema in an empty database. It never upgrades one, since that cannot be undone. */
async function migrationsFor({ database, migrations }: Configuration['settings']) {
  const { withDatabase } = await import('./connect');
  const { schemaVersion } = await import('../core/database/migrator');
  return (await withDatabase(database, schemaVersion)) === 0 ? migrations : 'verify';
}

async function runHere<Name extends TaskName>(
  configuration: Configuration,
  name: Name,
  input: TaskInput<Name>,
): Promise<TaskResult<Name>> {
  const { NestFactory } = await import('@nestjs/core');
  const { Administration } = await import('./administration');
  const { AddressPreview } = await import('../registry/config-files/address-preview');
  const { Revocation } = await import('../registry/credentials/oauth/grants/revocation');
  const { PeriodicTasks } = await import('../core/schedule/periodic-tasks');
  const { standaloneModule } = await import('./standalone.module');
  // A command signs nobody in, and a callback would need the key that the server's first start makes.
  // The variable must go too, since the module falls back to it for an option that is undefined.
  for (const variable of variablesOf('oauthCallbackBaseUri')) delete process.env[variable];
  // A command connects to no MCP server, so it claims no discovery work either.
  const options = { http: false, enabled: false, oauthCallbackBaseUri: undefined };
  const migrations = await migrationsFor(configuration.settings);
  const module = await standaloneModule(configuration, { ...options, migrations });
  const context = await NestFactory.createApplicationContext(module, {
    logger: false,
    abortOnError: false,
  });
  try {
    // A command cannot see the options in a host's code, so its retention could delete too much.
    context.get(PeriodicTasks).stopAll();
    // An import's preview must say what the server would do, so it follows the configured `enabled`.
    context.get(AddressPreview).looksUpNames = configuration.settings.enabled;
    // A sign-in that a command removes is gone from the database, so the server cannot revoke it later.
    const revocation = context.get(Revocation);
    revocation.contactsIssuers = configuration.settings.enabled;
    revocation.logger = { warn: (message: string) => console.error(`warning: ${message}`) };
    return await context.get(Administration).run(name, input);
  } finally {
    await context.close();
  }
}
