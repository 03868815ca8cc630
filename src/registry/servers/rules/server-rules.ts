import { Injectable } from '@nestjs/common';
import { type FieldProblem, invalid } from '../../../core/common/errors';
import { isObject } from '../../../core/common/json/json';
import { inspectDto } from '../../../core/common/validation';
import { Settings } from '../../../core/options/settings';
import { AddressGuard } from '../../../core/outbound/address-guard';
import { DEFAULTS, type McpServerDefinition } from '../server-definition';
import { ServerDefinitionDto } from '../server-definition.dto';
import { configurationKeyProblems } from './configuration-key-rules';
import { endpointProblems, parseEndpoint } from './endpoint-rules';
import { headerProblems } from './header-rules';
import { oauthProblems } from './oauth-rules';

const NAME = /^[A-Za-z0-9_-]{1,40}$/;
const MAPS = ['headers', 'headerConfigurationKeys', 'queryConfigurationKeys'] as const;

const OAUTH_KEYS = [
  'oauthClientSecretConfigurationKey',
  'oauthPrivateKeyConfigurationKey',
] as const;

export type Changes = Partial<McpServerDefinition>;

export function isServerName(name: unknown): name is string {
  return typeof name === 'string' && NAME.test(name);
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
    const { dto, problems } = inspectDto(ServerDefinitionDto, body);
    const changes = tidy(dto);
    for (const map of MAPS) {
      if (Object.keys(changes[map] ?? {}).length < Object.keys(dto[map] ?? {}).length) {
        problems.push({ field: map, message: 'has the same name twice, ignoring spaces' });
      }
    }
    if (problems.length > 0) throw invalid([...problems, ...this.problems(tenantId, changes)]);
    return changes;
  }

  /** What is wrong with the fields that are present. */
  problems(tenantId: string, definition: Changes): FieldProblem[] {
    return [
      ...endpointProblems(definition, this.guard),
      ...headerProblems(definition),
      ...configurationKeyProblems(definition, tenantId, this.settings),
    ];
  }

  /** The whole definition after a partial update. Credentials do not follow a move unasked. */
  merge(tenantId: string, changes: Changes, stored: McpServerDefinition): McpServerDefinition {
    const maps: readonly string[] = MAPS;
    // The maps are for `apply` to keep or refuse.
    const kept = Object.fromEntries(
      Object.entries(stored).filter(([field]) => !maps.includes(field)),
    );
    const carried = OAUTH_KEYS.filter((field) => stored[field] && changes[field] === undefined);
    const message = 'must be sent again, or as null, when the endpoint moves to another origin';
    const problems = movesOrigin(changes, stored)
      ? carried.map((field) => ({ field, message }))
      : [];
    return this.apply(tenantId, { ...kept, ...changes }, stored, problems);
  }

  /** The whole definition after a save. A map that is left out keeps its stored entries. */
  apply(
    tenantId: string,
    changes: Changes,
    stored?: McpServerDefinition,
    problems: FieldProblem[] = [],
  ): McpServerDefinition {
    const definition = { ...DEFAULTS, endpoint: '', ...changes };

    for (const map of MAPS) {
      if (!stored || changes[map] || Object.keys(stored[map]).length === 0) continue;
      if (movesOrigin(changes, stored)) {
        const message = 'must be sent again, or as {}, when the endpoint moves to another origin';
        problems.push({ field: map, message });
      } else {
        definition[map] = stored[map];
      }
    }
    problems.push(...this.problems(tenantId, definition), ...oauthProblems(definition));
    if (problems.length > 0) throw invalid(problems);
    return definition;
  }
}

function movesOrigin({ endpoint }: Changes, stored: McpServerDefinition): boolean {
  const origin = parseEndpoint(endpoint)?.origin;
  return origin !== undefined && origin !== new URL(stored.endpoint).origin;
}

/** Drops the spaces that come with pasted text, and reads an empty text as none. */
function tidy(dto: ServerDefinitionDto): Changes {
  const tidied = Object.entries(dto).map(([field, value]: [string, unknown]) => {
    if (Array.isArray(value)) return [field, value.map((item: string) => item.trim())];
    if (!isObject(value)) return [field, value === '' && field !== 'endpoint' ? null : value];
    const entries = Object.entries(value).map(([name, text]) => [name.trim(), String(text).trim()]);
    return [field, Object.fromEntries(entries)];
  });
  return Object.fromEntries(tidied) as Changes;
}
