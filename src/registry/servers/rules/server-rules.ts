import { Injectable } from '@nestjs/common';
import { type FieldProblem, invalid } from '../../../core/common/errors';
import { isObject } from '../../../core/common/json/json';
import { inspectDto } from '../../../core/common/validation';
import { Settings } from '../../../core/options/settings';
import { AddressGuard } from '../../../core/outbound/address-guard';
import { tidyApprovers } from '../../../core/tenancy/approvers';
import {
  DEFAULTS,
  KEY_FIELDS,
  KEY_MAPS,
  McpEnteredKeys,
  type McpServerDefinition,
  isSameProvider,
} from '../server-definition';
import { ServerDefinitionDto } from '../server-definition.dto';
import { PARAMETER_NAME, configurationKeyProblems } from './configuration-key-rules';
import { endpointProblems, parseEndpoint } from './endpoint-rules';
import {
  EnteredValue,
  asSent,
  borrowedKeyProblems,
  enteredKey,
  enteredValuesOf,
  keptClientSecret,
  replaces,
  valueProblem,
  withEnteredKeys,
} from './entered-values';
import { headerProblems } from './header-rules';
import { metaKeyProblems } from './meta-keys';
import { oauthProblems } from './oauth-rules';
import { foreignResourceProblems, providerProblems } from './provider-rules';

export const SERVER_NAME = /^[A-Za-z0-9_-]{1,40}$/;
const BAD_NAME = { field: 'name', message: 'must be 1 to 40 letters, digits, _ or -' };
const MAPS = ['headers', ...KEY_MAPS] as const;
const NEVER_NULL = ['endpoint', 'oauthClientSecret'];

/** The fields of a definition that a request gives. */
export type Changes = Partial<McpServerDefinition> & { entered?: EnteredValue[] };

/** A request to save, update or test a server, before any of it is checked. */
export interface DefinitionWrite {
  tenantId: string;
  /** Only a test may leave it out. */
  name: string | undefined;
  body: unknown;
  /** True for an update, which keeps the fields that the body leaves out. */
  isPartial: boolean;
}

export function isServerName(name: unknown): name is string {
  return typeof name === 'string' && SERVER_NAME.test(name);
}

/** Every rule about a definition: for the pipes, for the service, and for each connection. */
@Injectable()
export class ServerRules {
  constructor(
    private readonly settings: Settings,
    private readonly guard: AddressGuard,
  ) {}

  /** Reads a request body. If its shape is wrong, the error lists its other problems too. */
  read(tenantId: string, body: unknown): Changes {
    const { changes, problems } = inspectDefinition(body);
    if (problems.length > 0) throw invalid([...problems, ...this.problems(tenantId, changes)]);
    return changes;
  }

  /** Everything that is wrong with a write: its name, its shape, and the definition that it would leave. */
  problemsOfWrite(
    { tenantId, name, body, isPartial }: DefinitionWrite,
    stored?: McpServerDefinition,
  ): FieldProblem[] {
    const { changes, problems: malformed } = inspectDefinition(body);
    const problems = !isPartial
      ? this.replaced(tenantId, changes, stored).problems
      : stored
        ? this.merged(tenantId, changes, stored).problems
        : this.problems(tenantId, changes);
    // A malformed field is left out of `changes`, and must not be reported as missing too.
    const isNew = ({ field }: FieldProblem) => !malformed.some((known) => known.field === field);
    return [
      ...(isPartial || name === undefined || isServerName(name) ? [] : [BAD_NAME]),
      ...malformed,
      ...problems.filter(isNew),
    ];
  }

  /** What is wrong with the fields that are present. */
  problems(tenantId: string, definition: Changes): FieldProblem[] {
    return [
      ...this.requestProblems(definition),
      ...configurationKeyProblems(definition, tenantId, this.settings),
    ];
  }

  /** What is wrong with the address and the headers, whoever owns the keys. */
  requestProblems(definition: Changes): FieldProblem[] {
    const canEnterKeys = this.settings.secretStore !== undefined;
    return [
      ...endpointProblems(definition, this.guard, canEnterKeys),
      ...headerProblems(definition, canEnterKeys),
      ...providerProblems(definition, this.guard),
    ];
  }

  /** The whole definition after a save. A map that is left out keeps its stored entries. */
  apply(tenantId: string, changes: Changes, stored?: McpServerDefinition): McpServerDefinition {
    return validDefinition(this.replaced(tenantId, changes, stored));
  }

  /** The whole definition after an update. Credentials go to a new origin only if they are sent again. */
  merge(tenantId: string, changes: Changes, stored: McpServerDefinition): McpServerDefinition {
    return validDefinition(this.merged(tenantId, changes, stored));
  }

  private merged(tenantId: string, changes: Changes, stored: McpServerDefinition): Checked {
    const maps: readonly string[] = MAPS;
    // The maps are left out here, because `replaced` decides whether they may be kept.
    const kept = Object.fromEntries(
      Object.entries(stored).filter(([field]) => !maps.includes(field)),
    );
    const { definition, problems } = this.replaced(tenantId, { ...kept, ...changes }, stored);
    const moves = movesOrigin(changes, stored);
    if (!moves && isSameProvider(definition, stored)) return { definition, problems };
    const carried = KEY_FIELDS.filter(
      (field) =>
        stored[field] && changes[field] === undefined && definition[field] === stored[field],
    );
    const change = moves
      ? 'the endpoint moves to another origin'
      : 'the OAuth issuer, endpoints or resource change';
    const message = `must be sent again, or as null, when ${change}`;
    return { definition, problems: [...carried.map((field) => ({ field, message })), ...problems] };
  }

  private replaced(
    tenantId: string,
    { entered = [], ...changes }: Changes,
    stored?: McpServerDefinition,
  ): Checked {
    const given = { ...DEFAULTS, endpoint: '', ...keptClientSecret(changes, stored), ...changes };
    const problems: FieldProblem[] = [];

    for (const map of MAPS) {
      if (
        !stored ||
        changes[map] ||
        Object.keys(stored[map]).every((name) => replaces(entered, map, name))
      )
        continue;
      if (movesOrigin(changes, stored)) {
        const message = 'must be sent again, or as {}, when the endpoint moves to another origin';
        problems.push({ field: map, message });
      } else {
        given[map] = stored[map];
      }
    }
    const keyOf = (value: EnteredValue) =>
      enteredKey(value, tenantId, given.endpoint, this.settings);
    const definition = withEnteredKeys(given, entered, keyOf);
    const broken = [
      ...this.problems(tenantId, definition),
      ...oauthProblems(definition),
      ...foreignResourceProblems(definition),
      ...captureProblems(definition, this.settings),
    ];
    problems.push(
      ...broken.map((problem) => asSent(problem, entered)),
      ...borrowedKeyProblems(definition, stored, entered.map(keyOf)),
    );
    return { definition, problems };
  }
}

interface Checked {
  definition: McpServerDefinition;
  problems: FieldProblem[];
}

function validDefinition({ definition, problems }: Checked): McpServerDefinition {
  if (problems.length > 0) throw invalid(problems);
  return definition;
}

/** The well-formed fields of a request body, and what is wrong with the shape of the others. */
export function inspectDefinition(body: unknown): { changes: Changes; problems: FieldProblem[] } {
  const { dto, problems } = inspectDto(ServerDefinitionDto, body);
  const tidied = tidy(dto);
  for (const map of [...MAPS, 'secretHeaders', 'secretQuery'] as const) {
    if (Object.keys(tidied[map] ?? {}).length < Object.keys(dto[map] ?? {}).length) {
      problems.push({ field: map, message: 'has the same name twice, ignoring spaces' });
    }
  }
  problems.push(...metaKeyProblems(tidied.forwardMeta));
  const { secretHeaders, secretQuery, oauthClientSecret, ...fields } = tidied;
  const entered = enteredValuesOf({ secretHeaders, secretQuery, oauthClientSecret });
  for (const value of entered) {
    const message = valueProblem(value);
    // An invalid name is not repeated, since it may be a whole pasted header with its secret.
    const field = PARAMETER_NAME.test(value.name) ? `${value.field}.${value.name}` : value.field;
    if (message) problems.push({ field, message });
  }
  return { changes: entered.length > 0 ? { ...fields, entered } : fields, problems };
}

function movesOrigin({ endpoint }: Changes, stored: McpServerDefinition): boolean {
  const origin = parseEndpoint(endpoint)?.origin;
  return origin !== undefined && origin !== new URL(stored.endpoint).origin;
}

/** Drops the spaces that come with pasted text, and reads an empty text as none. */
function tidy(dto: ServerDefinitionDto): Partial<McpServerDefinition> & McpEnteredKeys {
  const trimmed = (list: string[] = []) => list.map((item) => item.trim());
  const tidied = Object.entries(dto).map(([field, value]: [string, unknown]) => {
    if (Array.isArray(value)) return [field, trimmed(value)];
    if (field === 'approvers' && dto.approvers) return [field, tidyApprovers(dto.approvers)];
    if (field === 'oauthResource' && typeof value === 'string') {
      // A form or a variable can give `false` only as text.
      return [field, /^\s*false\s*$/i.test(value) ? false : value.trim() || null];
    }
    if (field === 'access' && dto.access) {
      const { users, groups } = dto.access;
      return [
        field,
        { users: [...new Set(trimmed(users))], groups: [...new Set(trimmed(groups))] },
      ];
    }
    if (!isObject(value))
      return [field, value === '' && !NEVER_NULL.includes(field) ? null : value];
    const entries = Object.entries(value).map(([name, text]) => [name.trim(), String(text).trim()]);
    return [field, Object.fromEntries(entries)];
  });
  return Object.fromEntries(tidied) as Partial<McpServerDefinition>;
}

export function captureProblems(
  { capturePayloads }: Changes,
  { encryptionKeys }: Settings,
): FieldProblem[] {
  if (!capturePayloads || encryptionKeys.length > 0) return [];
  return [
    {
      field: 'capturePayloads',
      message: 'needs the option encryptionKeys, since payloads are stored encrypted',
    },
  ];
}
