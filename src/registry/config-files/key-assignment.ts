import { Groups } from '../../core/common/collections';
import { Settings } from '../../core/options/settings';
import { configurationKeysOf } from '../servers/rules/configuration-key-rules';
import { originOf } from '../servers/rules/endpoint-rules';
import {
  type KeySpace,
  canNameKeys,
  isEnteredKey,
  keyPrefixOf,
  keyProblem,
} from '../servers/rules/key-space';
import type { McpServerDefinition, McpServerInput } from '../servers/server-definition';
import type { Credential, Draft } from './draft';

/** Gives each credential of an import a configuration key that no other server's shares. */
export class KeyAssignment {
  /** In lower case, since Windows ignores the case of variable names. */
  private readonly taken = new Set<string>();
  /** For the taken keys that end in a number, by the name before it. */
  private readonly highestNumber = new Map<string, number>();
  /** Where the stored servers send each key's value. */
  private readonly origins = new Groups<string | undefined>();

  constructor(
    private readonly tenantId: string,
    private readonly space: KeySpace & Pick<Settings, 'secretStore'>,
    stored: McpServerDefinition[],
  ) {
    for (const definition of stored) {
      this.reserve(definition);
      for (const { field, key } of configurationKeysOf(definition)) {
        this.origins.add(key.toLowerCase(), recipientOf(field, definition));
      }
    }
  }

  reserve(definition: Partial<McpServerDefinition>): void {
    for (const { key } of configurationKeysOf(definition)) {
      this.taken.add(key.toLowerCase());
      const [, base, number] = /^(.*\D)(\d{1,6})$/.exec(key.toLowerCase()) ?? [];
      if (!base) continue;
      this.highestNumber.set(base, Math.max(Number(number), this.highestNumber.get(base) ?? 0));
    }
  }

  /** A draft with its keys, and a hint for each. What `stored` names for a credential is kept. */
  complete(server: string, draft: Draft, stored?: McpServerDefinition) {
    // An entry without headers says nothing about those that an admin has added since.
    const kept = draft.definition.headers ? undefined : stored;
    const definition = {
      ...draft.definition,
      headers: { ...kept?.headers, ...draft.definition.headers },
      headerConfigurationKeys: Object.assign(emptyMap(), kept?.headerConfigurationKeys),
      queryConfigurationKeys: emptyMap(),
    } satisfies McpServerInput;
    const hints = new Map<string, string>();
    const notes: string[] = [];
    const mustEnter =
      this.space.secretStore !== undefined && !canNameKeys(this.tenantId, this.space);

    for (const credential of draft.credentials) {
      const { field, name, masked } = credential;
      const plain = masked ? valueIn(stored?.headers, name) : undefined;
      if (plain !== undefined) {
        definition.headers[name] = plain;
        continue;
      }
      const current = isMap(field) ? valueIn(stored?.[field], name) : stored?.[field];
      if (mustEnter && !current) {
        notes.push(`Its credential is left out. Enter ${hintFor(credential)}.`);
        continue;
      }
      const key = this.permitted(credential, draft) ?? current ?? this.fresh(server, name, hints);
      if (isMap(field)) definition[field][name] = key;
      else definition[field] = key;
      hints.set(key, hintFor(credential));
    }
    return { definition, hints, notes };
  }

  /**
   * The key that an exported file names, if it may be kept. Another tenant's key may not. Nor may one
   * that was entered or is used for another origin, since a file could then send a stored secret anywhere.
   */
  private permitted({ field, key }: Credential, { definition }: Draft): string | undefined {
    if (!key || isEnteredKey(key) || keyProblem(key, this.tenantId, this.space)) return undefined;
    const origins = this.origins.of(key.toLowerCase());
    return origins.size === 0 || origins.has(recipientOf(field, definition)) ? key : undefined;
  }

  /** Letters and digits alone, so that every shell can set its variable. */
  private fresh(server: string, name: string, siblings: Map<string, unknown>): string {
    const words = `${server} ${name}`.match(/[A-Za-z0-9]+/g) ?? ['Secret'];
    const capitalised = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1));
    const base = keyPrefixOf(this.tenantId, this.space) + capitalised.join('');
    // A lower number may be free because its server has moved, with the old host's secret still set.
    const highest = this.highestNumber.get(base.toLowerCase()) ?? 0;
    for (let number = highest + 1; ; number++) {
      const key = number === 1 ? base : `${base}${number}`;
      if (!this.taken.has(key.toLowerCase()) && !siblings.has(key)) return key;
    }
  }
}

/** Where a key's value goes. An OAuth client's goes to the provider, if the definition names one. */
function recipientOf(field: string, definition: Draft['definition']): string | undefined {
  const provider = [definition.oauthIssuer, definition.oauthTokenEndpoint];
  const goesToProvider = field.startsWith('oauth') && provider.some(Boolean);
  return goesToProvider
    ? JSON.stringify([originOf(definition), ...provider])
    : originOf(definition);
}

/** Without a prototype, so that `__proto__` is a name like any other. */
function emptyMap(): Record<string, string> {
  return Object.create(null) as Record<string, string>;
}

function isMap(field: string): field is `${'header' | 'query'}ConfigurationKeys` {
  return field.endsWith('Keys');
}

/** The name as written, or else in another letter case, as a header's may be. */
function valueIn(map: Record<string, string> = {}, name: string): string | undefined {
  if (Object.hasOwn(map, name)) return map[name];
  return Object.entries(map).find(([other]) => other.toLowerCase() === name.toLowerCase())?.[1];
}

function hintFor({ field, name, scheme }: Credential): string {
  if (field === 'queryConfigurationKeys') return `the value of the query parameter ${name}`;
  if (field === 'oauthClientSecretConfigurationKey') return 'the OAuth client secret';
  if (field === 'oauthPrivateKeyConfigurationKey') return 'the OAuth private key, as PEM';
  const rest = scheme?.toLowerCase() === 'basic' ? '<base64 of user:password>' : '<token>';
  return `the whole ${name} header${scheme ? `, as "${scheme} ${rest}"` : ''}`;
}
