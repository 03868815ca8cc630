import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { FieldProblem, describeProblems, invalidOptions } from '../../core/common/errors';
import { contentHash } from '../../core/common/json/json';
import { Settings } from '../../core/options/settings';
import { configurationKeysOf } from '../servers/rules/configuration-key-rules';
import { headerNameProblems } from '../servers/rules/header-rules';
import { connectorKeyProblem } from '../servers/rules/key-space';
import { oauthProblems } from '../servers/rules/oauth-rules';
import {
  ServerRules,
  captureProblems,
  inspectDefinition,
  isServerName,
} from '../servers/rules/server-rules';
import { namesClash } from '../servers/server-access';
import { FIELDS, McpServerDefinition, withDefaults } from '../servers/server-definition';
import { Server } from '../servers/server.entity';
import { Connector, McpConnectorDefinition, needsTenantsCredentials } from './connector';
import { IDENTITY_HEADERS } from './identity-headers';
import { sharedCopyOf } from './installation';

const NAME = { error: 'must be 1 to 40 letters, digits, _ or -' };
const TITLE = { error: 'must be one line of 1 to 200 characters' };
const HEADERS = { error: 'must be a list of at most 32 header names' };

const OWN_FIELDS = z.object({
  name: z.string(NAME).trim().refine(isServerName, NAME),
  title: z
    .string(TITLE)
    .trim()
    .regex(/^\P{Cc}{1,200}$/u, TITLE)
    .optional(),
  installed: z.boolean({ error: 'must be true or false' }).default(false),
  tenantHeaders: z.array(z.string(HEADERS).trim(), HEADERS).max(32, HEADERS).default([]),
  identityHeaders: IDENTITY_HEADERS.optional(),
});

/** The `connectors` option. A mistake in it stops the application at start-up. */
@Injectable()
export class ConnectorDefinitions {
  readonly byName = new Map<string, Connector>();
  /** The host's copies that are to be listed, by id. A connector that the host has switched off has none. */
  readonly sharedCopies = new Map<string, Server>();
  private readonly deployedAt = Date.now();

  constructor(
    private readonly rules: ServerRules,
    settings: Settings,
  ) {
    const problems = settings.connectors.flatMap((option, index) =>
      this.add(option, settings).map(({ field, message }) => ({
        field: `connectors.${index}.${field}`,
        message,
      })),
    );
    if (problems.length > 0) throw invalidOptions(describeProblems(problems));
  }

  /** The connector that a server was made from, unless it is no longer in the option. */
  of(server: Server): Connector | undefined {
    return server.connector ? this.byName.get(server.name) : undefined;
  }

  /** Adds one entry of the option, and returns what is wrong with it. */
  private add(option: McpConnectorDefinition, settings: Settings): FieldProblem[] {
    const { data: own, error } = OWN_FIELDS.safeParse(option);
    const fields = Object.entries(option).filter(
      ([field]) => !Object.hasOwn(OWN_FIELDS.shape, field),
    );
    const {
      changes: { entered = [], ...changes },
      problems,
    } = inspectDefinition(Object.fromEntries(fields));
    problems.push(
      ...(error?.issues ?? []).map(({ path, message }) => ({
        field: path.join('.'),
        message,
      })),
      ...entered.map(({ field }) => ({
        field,
        message: 'is for tenants; name a configuration key instead',
      })),
    );
    if (!own || problems.length > 0) return problems;

    const connector = this.build(own, withDefaults({ endpoint: '', ...changes }));
    problems.push(...this.problemsOf(connector, settings));
    this.byName.set(connector.name, connector);
    if (connector.sharedCopy && connector.definition.enabled)
      this.sharedCopies.set(connector.sharedCopy.id, connector.sharedCopy);
    return problems;
  }

  private build(own: z.output<typeof OWN_FIELDS>, definition: McpServerDefinition): Connector {
    const { name, title = name, installed, tenantHeaders, identityHeaders } = own;
    const route = routeOf(definition);
    const identity = typeof identityHeaders === 'function' ? 'function' : (identityHeaders ?? null);
    const reach = contentHash([route, tenantHeaders, identity]);
    const isShared = !identityHeaders && !needsTenantsCredentials({ definition, tenantHeaders });
    const { deployedAt } = this;
    const connector = {
      name,
      title,
      installed,
      tenantHeaders,
      identityHeaders,
      definition,
      reach,
      deployedAt,
      revision: contentHash([definition, reach]),
      sharedCopy: undefined,
    };
    return isShared
      ? { ...connector, sharedCopy: sharedCopyOf(connector, withDefaults(route)) }
      : connector;
  }

  private problemsOf(
    { name, definition, tenantHeaders, identityHeaders }: Connector,
    settings: Settings,
  ): FieldProblem[] {
    const { headers, headerConfigurationKeys, userHeaders, oauthEnabled } = definition;
    const headerNames = headerNameProblems({
      headers: [
        ...Object.keys({ ...headers, ...headerConfigurationKeys }),
        ...(oauthEnabled ? ['Authorization'] : []),
      ],
      userHeaders,
      tenantHeaders,
      identityHeaders: Object.keys(identityHeaders ?? {}),
    }).filter(({ field }) => /^(tenant|identity)Headers/.test(field));
    const keys = configurationKeysOf(definition).flatMap(({ field, key }) => {
      const message = connectorKeyProblem(key);
      return message ? { field, message } : [];
    });
    // What tenants will enter is a credential too, so it counts where the endpoint is checked.
    const address = this.rules.requestProblems({
      endpoint: definition.endpoint,
      userHeaders: tenantHeaders,
    });
    const own = this.rules.requestProblems(definition);
    const problems = [
      ...own,
      ...(own.length > 0 ? [] : address.filter(({ field }) => field === 'endpoint')),
      ...oauthProblems(definition),
      ...captureProblems(definition, settings),
      ...headerNames,
      ...keys,
    ];

    const other = [...this.byName.keys()].find((known) => namesClash(known, name));
    if (other)
      problems.push({ field: 'name', message: `could be mistaken for the connector "${other}"` });
    for (const [field, names] of Object.entries({ tenantHeaders, userHeaders })) {
      if (names.length > 0 && !settings.secretStore)
        problems.push({ field, message: 'needs the option secretStore' });
    }
    return problems;
  }
}

/** The fields of a definition that say how its server is reached. */
function routeOf(
  definition: McpServerDefinition,
): Partial<McpServerDefinition> & { endpoint: string } {
  const fields = Object.entries(definition).filter(
    ([field]) => FIELDS[field as keyof McpServerDefinition].changesDestination,
  );
  return { ...Object.fromEntries(fields), endpoint: definition.endpoint };
}
