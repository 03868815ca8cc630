import { isObject } from '../../core/common/json/json';
import { changedFields } from '../servers/server-changes';
import {
  DEFAULTS,
  KEY_FIELDS,
  KEY_MAPS,
  MASK,
  type McpServerDefinition,
  PROVIDER_FIELDS,
  isSameProvider,
} from '../servers/server-definition';
import type { Draft } from './draft';
import type { McpImportChange } from './import-report';

/** A plain header may hold a credential too, and an OAuth client belongs to one issuer. */
const CREDENTIAL_FIELDS = [
  'headers',
  ...KEY_MAPS,
  ...KEY_FIELDS,
  'oauthClientId',
  ...PROVIDER_FIELDS,
] as const;
const MAPS: readonly string[] = ['headers', ...KEY_MAPS];

/** What a server keeps when an entry moves it to another origin: all but its credentials. */
export function withoutCredentials(stored: McpServerDefinition, draft: Draft): McpServerDefinition {
  const kept = {
    ...stored,
    ...Object.fromEntries(CREDENTIAL_FIELDS.map((field) => [field, DEFAULTS[field]])),
  };
  // The mode ClientCredentials is valid only with a client's secret or key.
  const bringsClient = draft.credentials.some(({ field }) => !MAPS.includes(field));
  if (!bringsClient) kept.oauthAuthorizationMode = DEFAULTS.oauthAuthorizationMode;
  return kept;
}

/** What a server keeps when an entry leaves it at its origin. A client's secret follows to no other provider. */
export function keptInPlace(stored: McpServerDefinition, draft: Draft): McpServerDefinition {
  if (isSameProvider(stored, { ...stored, ...draft.definition })) return stored;
  return { ...stored, ...Object.fromEntries(KEY_FIELDS.map((field) => [field, null])) };
}

/** Every difference, with one for each entry of a map. A plain header's value is never shown. */
export function changesBetween(
  before: McpServerDefinition,
  after: McpServerDefinition,
): McpImportChange[] {
  return changedFields(before, after).flatMap((field) => {
    const [from, to] = [before[field], after[field]];
    if (!isObject(from) || !isObject(to) || !MAPS.includes(field)) {
      return { field, before: from ?? null, after: to };
    }
    const [old, next] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
    const shown = (value: unknown) =>
      value === undefined ? null : field === 'headers' ? MASK : value;
    return [...new Set([...old.keys(), ...next.keys()])]
      .filter((name) => old.get(name) !== next.get(name))
      .map((name) => ({
        field: `${field}.${name}`,
        before: shown(old.get(name)),
        after: shown(next.get(name)),
      }));
  });
}

/** What an overwrite brings about that no changed field shows. */
export function consequencesOf(before: McpServerDefinition, after: McpServerDefinition): string[] {
  if (before.endpoint === after.endpoint) {
    const endsSignIns = before.oauthEnabled && !isSameProvider(before, after);
    return endsSignIns ? ['Its OAuth sign-ins are removed.'] : [];
  }
  const notes = ['Approvals and allow rules for the old address stop applying.'];
  if (before.oauthEnabled) notes.push('Its OAuth sign-ins are removed.');
  if (!before.requiresApproval && !after.requiresApproval) {
    notes.push('Its tools still run without approval, now at the new address.');
  }
  return notes;
}
