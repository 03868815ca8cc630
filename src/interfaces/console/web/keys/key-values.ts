import type { FieldProblem } from '../../../../core/common/errors';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { type ProviderValues, changesProvider } from '../servers/provider-values';
import { type Pair, filledIn } from '../ui/pairs-field';
import { type TypedKey, enteredNames, headerValueOf, isEntered, movesOrigin } from './entered-keys';
import type { KeyRow } from './key-rows-field';

/** Each field of entered keys, with the field of the definition that names them. */
const KEY_MAPS = {
  secretHeaders: 'headerConfigurationKeys',
  secretQuery: 'queryConfigurationKeys',
} as const;

export type KeyMap = keyof typeof KEY_MAPS;

/** A form's keys, with the fields that decide whether a stored one may be kept. */
export type KeyValues = ReturnType<typeof keyValuesOf> &
  ProviderValues & {
    endpoint: string;
    oauthEnabled: boolean;
    oauthClientId: string;
  };

/** The names of entered keys stay out of the form. They are taken from the stored server on saving. */
export function keyValuesOf(server?: McpServer) {
  const rows = (keys?: Record<string, string>) =>
    enteredNames(keys).map((name): KeyRow => ({ name, key: null, isStored: true }));
  const configured = (keys: Record<string, string> = {}): Pair[] =>
    Object.entries(keys).filter(([, key]) => !isEntered(key));
  const clientSecret = server?.oauthClientSecretConfigurationKey ?? '';
  return {
    secretHeaders: rows(server?.headerConfigurationKeys),
    secretQuery: rows(server?.queryConfigurationKeys),
    headerConfigurationKeys: configured(server?.headerConfigurationKeys),
    queryConfigurationKeys: configured(server?.queryConfigurationKeys),
    oauthClientSecret: { key: null as TypedKey | null, isStored: isEntered(clientSecret) },
    oauthClientSecretConfigurationKey: isEntered(clientSecret) ? '' : clientSecret,
  };
}

/** A client secret goes to an issuer, so it is tied to the whole endpoint, the provider and the client. */
export function changesClient(values: KeyValues, stored?: McpServer): boolean {
  return (
    values.endpoint.trim() !== stored?.endpoint ||
    values.oauthClientId.trim() !== (stored.oauthClientId ?? '') ||
    changesProvider(values, stored)
  );
}

/** The fields of a save or a test that are about keys, and what must be typed before either. */
export function keysOf(values: KeyValues, stored?: McpServer) {
  const headers = mapOf('secretHeaders', values, stored);
  const query = mapOf('secretQuery', values, stored);
  const client = clientSecretOf(values, stored);
  return {
    fields: {
      secretHeaders: headers.typed,
      headerConfigurationKeys: headers.named,
      secretQuery: query.typed,
      queryConfigurationKeys: query.named,
      oauthClientSecret: client.typed,
      oauthClientSecretConfigurationKey: client.named,
    },
    problems: [...headers.problems, ...query.problems, ...client.problems],
  };
}

function mapOf(map: KeyMap, values: KeyValues, stored?: McpServer) {
  const isHeader = map === 'secretHeaders';
  const fold = (name: string) => (isHeader ? name.trim().toLowerCase() : name.trim());
  const keepable = movesOrigin(stored, values.endpoint) ? undefined : stored?.[KEY_MAPS[map]];
  const named = filledIn(values[KEY_MAPS[map]]);
  const typed: Pair[] = [];
  const problems: FieldProblem[] = [];
  for (const [index, { name, key }] of values[map].entries()) {
    const refuse = (part: string, message: string) =>
      problems.push({ field: `${map}[${index}].${part}`, message });
    const value = key && (isHeader ? headerValueOf(name, key) : key.text.trim());
    const kept = key ? undefined : keepable?.[name];
    if (name.trim() === '') refuse('name', 'enter a name');
    else if ([...named, ...typed].some(([other]) => fold(other) === fold(name)))
      refuse('name', 'this name already has a key, here or as a configuration key');
    else if (value) typed.push([name, value]);
    else if (isEntered(kept)) named.push([name, kept]);
    else refuse('key', key ? 'enter the key' : 'enter the key again');
  }
  return { typed: Object.fromEntries(typed), named: Object.fromEntries(named), problems };
}

function clientSecretOf(values: KeyValues, stored?: McpServer) {
  const { key, isStored } = values.oauthClientSecret;
  const typed = (values.oauthEnabled && key?.text.trim()) || undefined;
  if (typed) return { typed, named: null, problems: [] };
  if (!isStored) return { named: values.oauthClientSecretConfigurationKey, problems: [] };
  const kept = stored?.oauthClientSecretConfigurationKey;
  const isKept = isEntered(kept) && !changesClient(values, stored) && !(key && values.oauthEnabled);
  const missing = { field: 'oauthClientSecret', message: 'enter the secret again, or remove it' };
  return { named: isKept ? kept : null, problems: !isKept && values.oauthEnabled ? [missing] : [] };
}

/** The form's field for one that the API names, which for an entered key is its row. */
export function formFieldOf(field: string, values: KeyValues): string {
  const { key, isStored } = values.oauthClientSecret;
  if (field === 'oauthClientSecretConfigurationKey' && (isStored || key?.text))
    return 'oauthClientSecret';
  for (const map of ['secretHeaders', 'secretQuery'] as const) {
    const row = values[map].findIndex(({ name }) =>
      [map, KEY_MAPS[map]].some((it) => field === `${it}.${name.trim()}`),
    );
    if (row >= 0) return `${map}[${row}].key`;
  }
  return field;
}
