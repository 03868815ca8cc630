import { contentHash } from '../../core/common/json/json';
import type { Settings } from '../../core/options/settings';
import { originOf, parseEndpoint } from '../servers/rules/endpoint-rules';
import { type ServerRules, isServerName } from '../servers/rules/server-rules';
import { changedFields } from '../servers/server-changes';
import type { McpServerDefinition } from '../servers/server-definition';
import type { Server } from '../servers/server.entity';
import { type Draft, Skipped } from './draft';
import { changesBetween, consequencesOf, keptInPlace, withoutCredentials } from './import-changes';
import type { McpImportChange, McpImportOutcome } from './import-report';
import { KeyAssignment } from './key-assignment';
import { ServerNames } from './server-names';

export interface ImportStep {
  name: string;
  outcome: McpImportOutcome;
  reason: string | null;
  definition: McpServerDefinition;
  /** For each configuration key, a description of the value that it must hold. */
  hints: Map<string, string>;
  changes: McpImportChange[];
  notes: string[];
  /** The version of the server that the step replaces. */
  version?: number;
}

/** Decides what each entry of one file becomes. It saves nothing, so a dry run reads the same. */
export class ImportPlan {
  private readonly stored: Map<string, Server>;
  private readonly names: ServerNames;
  private readonly connectorCount: number;
  private readonly keys: KeyAssignment;
  /** The names that earlier entries of the file took. */
  private readonly claimed = new Map<string, { hash: string; step: ImportStep }>();

  constructor(
    private readonly tenantId: string,
    servers: Server[],
    private readonly rules: ServerRules,
    private readonly settings: Settings,
  ) {
    this.stored = new Map(servers.map((server) => [server.name, server]));
    this.names = new ServerNames(this.stored.keys());
    this.connectorCount = servers.filter((server) => server.connector).length;
    this.keys = new KeyAssignment(
      tenantId,
      settings,
      servers.map((server) => server.definition),
    );
  }

  /** Throws what a save of this entry would throw. */
  add(source: string, draft: Draft, overwrite = false): ImportStep {
    // Entries that differ only in what is dropped describe the same server.
    const hash = contentHash([source, { ...draft, dropped: undefined }]);
    const name = this.nameFor(source, draft, hash);
    const repeated = this.claimed.get(name)?.step;
    if (repeated) {
      const outcome = repeated.outcome === 'skipped' ? 'skipped' : 'unchanged';
      return { ...repeated, outcome, changes: [], reason: 'It repeats an earlier entry.' };
    }
    const step = this.stepFor(source, name, draft, overwrite);
    this.claimed.set(name, { hash, step });
    this.names.add(name);
    this.keys.reserve(step.definition);
    return step;
  }

  private nameFor(source: string, { definition: { endpoint } }: Draft, hash: string): string {
    return this.names.choose(source, parseEndpoint(endpoint)?.hostname ?? '', (name, numbered) => {
      const claim = this.claimed.get(name);
      if (claim) return claim.hash === hash;
      // A number that we made up must not lead to somebody else's server.
      return !numbered || (this.stored.get(name)?.definition.endpoint ?? endpoint) === endpoint;
    });
  }

  private stepFor(source: string, name: string, draft: Draft, overwrite: boolean): ImportStep {
    const stored = this.stored.get(name);
    if (stored?.connector)
      throw new Skipped('A connector of this name is installed. Give the entry another name.');
    // Where the file is silent the stored settings stay, but no credential follows to another origin.
    const isSameOrigin = originOf(stored?.definition) === originOf(draft.definition);
    const kept =
      stored && (isSameOrigin ? keptInPlace : withoutCredentials)(stored.definition, draft);
    const { definition: stated, hints, notes: missing } = this.keys.complete(name, draft, kept);
    const fields = this.rules.read(this.tenantId, { ...kept, ...stated });
    const definition = this.rules.apply(this.tenantId, fields, isSameOrigin ? kept : undefined);
    const notes = [...draft.notes, ...missing];
    const step = {
      name,
      definition,
      hints,
      notes,
      changes: [],
      version: stored?.version,
      reason: null,
    };

    if (!stored) return { ...step, ...this.addition(source, name) };
    const differing = changedFields(stored.definition, definition);
    if (differing.length === 0) return { ...step, outcome: 'unchanged' };
    if (overwrite) {
      return {
        ...step,
        outcome: 'updated',
        changes: changesBetween(stored.definition, definition),
        notes: [...notes, ...consequencesOf(stored.definition, definition)],
      };
    }
    const reason = `A server of this name exists and differs in ${differing.join(', ')}. Import with overwrite to replace it.`;
    return { ...step, outcome: 'skipped', reason };
  }

  private addition(source: string, name: string): Pick<ImportStep, 'outcome' | 'reason'> {
    if (this.names.count - this.connectorCount >= this.settings.maxServersPerTenant) {
      throw new Skipped('The tenant has as many servers as maxServersPerTenant allows.');
    }
    if (name === source) return { outcome: 'added', reason: null };
    const reason = isServerName(source)
      ? "Its name, or its tools' names, could be mistaken for another server's."
      : 'A name is 1 to 40 letters, digits, _ or -.';
    return { outcome: 'renamed', reason };
  }
}
