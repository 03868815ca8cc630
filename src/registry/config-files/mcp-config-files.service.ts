import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { hasCode } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import { parseDto } from '../../core/common/validation';
import { Settings } from '../../core/options/settings';
import { requireRole } from '../../core/tenancy/roles';
import { ServerDirectory } from '../connectors/server-directory';
import { Secrets } from '../credentials/configuration/secrets';
import { OwnServers } from '../editing/own-servers';
import { ServerDefinitions } from '../editing/server-definitions';
import { maskedDefinition } from '../servers/present-server';
import { ServerRules } from '../servers/rules/server-rules';
import { isPersonal } from '../servers/server.entity';
import { AddressPreview } from './address-preview';
import { readConfigFile } from './config-file';
import { Skipped } from './draft';
import { droppedNotes } from './dropped-settings';
import { readEntry } from './entry-reader';
import { type McpConfigFile, exportServer } from './export-format';
import type { FileEntry } from './file-entry';
import { ImportOptions } from './import-options.dto';
import { ImportPlan, type ImportStep } from './import-plan';
import type { McpImportEntry, McpImportReport, McpImportedSecret } from './import-report';

const MAX_SOURCE_LENGTH = 100;
/** New servers that are saved at the same time share a transaction. */
const ENTRIES_AT_ONCE = 50;
const ENTRY_FAULTS = [
  'invalid_request',
  'conflict',
  'connector_locked',
  'precondition_failed',
  'limit_exceeded',
] as const;

/** Reads and writes the config files of MCP clients. */
@Injectable()
export class McpConfigFilesService {
  constructor(
    private readonly servers: ServerDefinitions,
    private readonly own: OwnServers,
    private readonly directory: ServerDirectory,
    private readonly rules: ServerRules,
    private readonly secrets: Secrets,
    private readonly addresses: AddressPreview,
    private readonly settings: Settings,
  ) {}

  /** Saves the remote servers in the text of a config file. One bad entry does not stop the rest. */
  async import(
    caller: McpCaller,
    file: string,
    options: ImportOptions = {},
  ): Promise<McpImportReport> {
    requireRole(caller, 'admin');
    const { dryRun = false, overwrite } = parseDto(ImportOptions, options);
    this.own.requireAllowed({ userId: '' });
    const fileEntries = readConfigFile(file);
    const stored = (await this.directory.list(caller.tenantId)).filter((it) => !isPersonal(it));
    const plan = new ImportPlan(caller.tenantId, stored, this.rules, this.settings);

    const entries: McpImportEntry[] = [];
    for (let start = 0; start < fileEntries.length; start += ENTRIES_AT_ONCE) {
      const started: Promise<McpImportEntry>[] = [];
      for (const entry of fileEntries.slice(start, start + ENTRIES_AT_ONCE)) {
        // Let other requests run. Entries that are not saved do no I/O, so a large file would block them.
        await setImmediate();
        const importing = this.importEntry(caller, entry, plan, { dryRun, overwrite });
        // A failure is thrown below, once no save is under way.
        importing.catch(() => {});
        started.push(importing);
      }
      await Promise.allSettled(started);
      entries.push(...(await Promise.all(started)));
    }
    return { dryRun, entries: dryRun ? await this.addresses.annotate(entries) : entries };
  }

  /** The tenant's own servers as a file that `import` reads back. Plain header values are `***`. */
  async export(caller: McpCaller): Promise<McpConfigFile> {
    requireRole(caller, 'admin');
    const all = await this.directory.list(caller.tenantId);
    const servers = all.filter((server) => !server.connector && !isPersonal(server));
    return {
      mcpServers: Object.fromEntries(
        servers.map((s) => [s.name, exportServer(maskedDefinition(caller, s))]),
      ),
    };
  }

  private async importEntry(
    caller: McpCaller,
    entry: FileEntry,
    plan: ImportPlan,
    { dryRun, overwrite }: ImportOptions,
  ): Promise<McpImportEntry> {
    // Some people name an entry after its URL, credentials and all.
    const source = excerpt(entry.name, MAX_SOURCE_LENGTH).replace(
      /^https?:\/\/(?:[^/]*@)?([^/?#]*).*/i,
      '$1',
    );
    const skipped = (reason: string | null, name: string | null = null): McpImportEntry => {
      return {
        source,
        name,
        outcome: 'skipped',
        reason,
        endpoint: null,
        secrets: [],
        changes: [],
        notes: [],
      };
    };
    try {
      const draft = readEntry(entry);
      const step = plan.add(source, draft, overwrite);
      const { name, outcome, reason, definition, version, changes } = step;
      if (outcome === 'skipped') return skipped(reason, name);
      if (!dryRun && outcome !== 'unchanged') {
        const unchangedSince = version ? { ifMatch: [version] } : { ifAbsent: true };
        await this.servers.save(caller, name, definition, unchangedSince);
      }
      const { endpoint } = definition;
      const secrets = await this.secretsOf(caller, step);
      const notes = [...step.notes, ...droppedNotes(draft.dropped)];
      return { source, name, outcome, reason, endpoint, secrets, changes, notes };
    } catch (error) {
      if (error instanceof Skipped || hasCode(error, ...ENTRY_FAULTS))
        return skipped(error.message);
      throw error;
    }
  }

  private async secretsOf(
    { tenantId }: McpCaller,
    { definition, hints }: ImportStep,
  ): Promise<McpImportedSecret[]> {
    const statuses = await this.secrets.statusesOf({
      tenantId,
      userId: '',
      connector: null,
      definition,
    });
    return statuses.map((status) => ({
      ...status,
      hint: hints.get(status.key) ?? 'the value that it had before',
    }));
  }
}
