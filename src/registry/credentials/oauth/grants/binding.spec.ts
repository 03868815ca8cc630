import { expect, it } from 'vitest';
import { contentHash } from '../../../../core/common/json/json';
import { withDefaults } from '../../../servers/server-definition';
import type { Server } from '../../../servers/server.entity';
import { bindingOf } from './binding';

it('keeps the binding that stored sign-ins have, while no field about the provider is set', () => {
  const endpoint = 'https://mcp.test/mcp';
  const server = { definition: withDefaults({ endpoint, oauthEnabled: true }) } as Server;
  expect(bindingOf(server)).toBe(
    contentHash([endpoint, true, 'AuthorizationCode', 'Tenant', null]),
  );
});
