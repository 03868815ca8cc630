import { hash, randomBytes } from 'node:crypto';
import type { FieldProblem } from '../../../core/common/errors';
import {
  KEY_MAPS,
  MASK,
  type McpEnteredKeys,
  type McpServerDefinition,
  isSameProvider,
} from '../server-definition';
import { configurationKeysOf } from './configuration-key-rules';
import { originOf } from './endpoint-rules';
import { HEADER_VALUE } from './header-rules';
import { type KeySpace, enteredMarkOf, isEnteredKey } from './key-space';

/** Each write-only field, with the field of the definition that names its keys. */
const NAMED_IN = {
  secretHeaders: 'headerConfigurationKeys',
  secretQuery: 'queryConfigurationKeys',
  oauthClientSecret: 'oauthClientSecretConfigurationKey',
} as const;

/** A value on its way to the secret store. */
export interface EnteredValue {
  field: keyof typeof NAMED_IN;
  /** The header or parameter. It is empty for a client secret. */
  name: string;
  value: string;
  /** Makes its key unlike any other. No key is ever overwritten, so a failed save cannot damage a stored value. */
  id: string;
}

export function enteredValuesOf({
  secretHeaders = {},
  secretQuery = {},
  oauthClientSecret,
}: McpEnteredKeys): EnteredValue[] {
  const of = (field: EnteredValue['field'], values: Record<string, string>) =>
    Object.entries(values).map(([name, value]) => ({
      field,
      name,
      value,
      id: randomBytes(16).toString('hex'),
    }));
  return [
    ...of('secretHeaders', secretHeaders),
    ...of('secretQuery', secretQuery),
    ...of('oauthClientSecret', oauthClientSecret === undefined ? {} : { '': oauthClientSecret }),
  ];
}

/** The key for a value. It ends in a hash of the one origin to which the value may be sent. */
export function enteredKey(
  { id }: EnteredValue,
  tenantId: string,
  endpoint: string,
  space: KeySpace,
): string {
  return (
    space.allowedConfigurationPrefix.slice(0, -1) +
    enteredMarkOf(tenantId) +
    id +
    originMark(endpoint)
  );
}

export function isEnteredFor(key: string, endpoint: string): boolean {
  return isEnteredKey(key) && key.endsWith(originMark(endpoint));
}

function originMark(endpoint: string): string {
  return hash('sha256', originOf({ endpoint }) ?? '').slice(0, 16);
}

/** Whether a value takes the place of this entry of a map. Only headers ignore letter case. */
export function replaces(entered: EnteredValue[], map: string, name: string): boolean {
  const fold = (text: string) => (map === 'queryConfigurationKeys' ? text : text.toLowerCase());
  return entered.some((it) => NAMED_IN[it.field] === map && fold(it.name) === fold(name));
}

/** The definition with each value's key in place of whatever it named there. */
export function withEnteredKeys(
  definition: McpServerDefinition,
  entered: EnteredValue[],
  keyOf: (value: EnteredValue) => string,
): McpServerDefinition {
  const next = { ...definition };
  for (const map of KEY_MAPS) {
    next[map] = Object.fromEntries([
      ...Object.entries(definition[map]).filter(([name]) => !replaces(entered, map, name)),
      ...entered
        .filter(({ field }) => NAMED_IN[field] === map)
        .map((it) => [it.name, keyOf(it)] as const),
    ]);
  }
  const clientSecret = entered.find(({ field }) => field === 'oauthClientSecret');
  if (clientSecret) next.oauthClientSecretConfigurationKey = keyOf(clientSecret);
  return next;
}

/** Why a value cannot be stored, if it cannot. */
export function valueProblem({ field, value }: EnteredValue): string | undefined {
  if (value === '') return 'must not be empty; leave it out to keep the stored value';
  if (value === MASK)
    return `is the mask ${MASK}; send the real value, or leave it out to keep the stored one`;
  return field !== 'secretHeaders' || HEADER_VALUE.test(value)
    ? undefined
    : 'must be one line of printable Latin-1 text';
}

/** Names the field that was sent, where a problem is with an entry that we made from it. */
export function asSent({ field, message }: FieldProblem, entered: EnteredValue[]): FieldProblem {
  const cause = entered.find((it) =>
    [NAMED_IN[it.field], `${NAMED_IN[it.field]}.${it.name}`].includes(field),
  );
  return { field: cause ? field.replace(NAMED_IN[cause.field], cause.field) : field, message };
}

/** An entered client secret is never read back, so a save that leaves it out keeps it. */
export function keptClientSecret(
  changes: Partial<McpServerDefinition>,
  stored: McpServerDefinition | undefined,
): Partial<McpServerDefinition> {
  const key = stored?.oauthClientSecretConfigurationKey ?? '';
  const isKept =
    isEnteredKey(key) && isSameClient(changes, stored) && !changes.oauthPrivateKeyConfigurationKey;
  return isKept ? { oauthClientSecretConfigurationKey: key } : {};
}

/**
 * A client secret goes to the issuer, which another endpoint of the same origin may not share. The
 * provider's fields say where it goes too, and what the tokens that it gets are good for.
 */
function isSameClient(next: Partial<McpServerDefinition>, stored?: McpServerDefinition): boolean {
  return (
    next.endpoint === stored?.endpoint &&
    next.oauthClientId === stored?.oauthClientId &&
    isSameProvider(next, stored ?? {})
  );
}

/**
 * An entered key stays where it was entered: on the same server, in the same header, for the same
 * origin. Anywhere else, whoever names it could have its value sent to them or shown to them.
 */
export function borrowedKeyProblems(
  definition: McpServerDefinition,
  stored: McpServerDefinition | undefined,
  fresh: string[],
): FieldProblem[] {
  const places = new Map(
    configurationKeysOf(stored ?? {}).map(({ field, key }) => [key, field.toLowerCase()]),
  );
  return configurationKeysOf(definition).flatMap(({ field, key }) => {
    if (!isEnteredKey(key) || fresh.includes(key)) return [];
    const isInPlace =
      places.get(key) === field.toLowerCase() && isEnteredFor(key, definition.endpoint);
    if (isInPlace && (isSameClient(definition, stored) || field !== NAMED_IN.oauthClientSecret))
      return [];
    return {
      field,
      message:
        'names a key that was entered for another server, address or use; enter the key again',
    };
  });
}
