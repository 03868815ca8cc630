import { expect, it } from 'vitest';
import { type ClaimNames, callerFrom } from './token-claims';

const read = (claims: object, names: Partial<ClaimNames> = {}) =>
  callerFrom(
    { sub: 'ada', ...claims },
    { userClaim: 'sub', roleClaim: 'roles', groupsClaim: 'groups', ...names },
    'main',
  );

it.each([
  [{ roles: 'Agent' }, 'roles', 'agent'],
  [{ roles: ['reader', 'billing', 'operator', 7] }, 'roles', 'operator'],
  [{ scope: 'openid reader' }, 'scope', 'reader'],
  [{ realm_access: { roles: ['admin'] } }, 'realm_access.roles', 'admin'],
  [{ 'https://example.com/role': 'agent' }, 'https://example.com/role', 'agent'],
])('takes the highest role in %j', (claims, roleClaim, role) => {
  expect(read(claims, { roleClaim })).toEqual({ tenantId: 'main', userId: 'ada', role });
});

it.each([{}, { roles: ['billing admin'] }, { roles: 'administrator' }])(
  'finds no role in %j',
  (claims) => {
    expect(() => read(claims)).toThrow('names none of');
  },
);

it.each([undefined, '', ['a', 'b'], { id: 'a' }])('refuses the tenant claim %j', (org) => {
  expect(() => read({ roles: 'admin', org }, { tenantClaim: 'org' })).toThrow('"org" claim');
});

it('reads a numbered tenant and a toolset', () => {
  const names = { tenantClaim: 'org', toolsetClaim: 'toolset' };
  const caller = read({ roles: 'agent', org: 42, toolset: 'support' }, names);
  expect(caller).toMatchObject({ tenantId: '42', toolset: 'support' });
});

it.each([
  [{ groups: ['Finance', 'cn=a,dc=b', 7, null, {}] }, 'groups', ['Finance', 'cn=a,dc=b', '7']],
  [{ groups: 'Sales team' }, 'groups', ['Sales team']],
  [{ org: { teams: ['ops'] }, groups: ['other'] }, 'org.teams', ['ops']],
  [{ groups: { finance: true } }, 'groups', undefined],
  [{}, 'groups', undefined],
])('reads the groups in %j', (claims, groupsClaim, groups) => {
  expect(read({ roles: 'agent', ...claims }, { groupsClaim }).groups).toEqual(groups);
});
