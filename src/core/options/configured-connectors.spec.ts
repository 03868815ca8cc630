import { ConfigService } from '@nestjs/config';
import { expect, it } from 'vitest';
import { readConfigurationSection } from './configuration-section';
import { resolveSettings } from './settings';

const settingsFrom = (Mcp: object, env = {}) =>
  resolveSettings(
    { database: { embedded: ':memory:' }, http: false },
    readConfigurationSection(new ConfigService({ Tracon: { Mcp } }), env),
  );

it('reads connectors from variables, and keeps the case of header names', () => {
  const settings = settingsFrom(
    {},
    {
      Tracon__Mcp__Connectors__10__Name: 'last',
      Tracon__Mcp__Connectors__2__Name: 'true',
      TRACON__MCP__CONNECTORS__2__OAUTHENABLED: ' False ',
      Tracon__Mcp__Connectors__2__Installed: 'TRUE',
      Tracon__Mcp__Connectors__2__Headers__logging: 'true',
      'Tracon__Mcp__Connectors__2__Headers__X-API-Version': '2',
      'Tracon__Mcp__Connectors__2__HEADERS__X-Other': 'b',
      'Tracon__Mcp__Connectors__2__IdentityHeaders__X-Tenant': 'TenantId',
      Tracon__Mcp__Connectors__2__TenantHeaders: 'X-Key, X-Account',
      Tracon__Mcp__Connectors__2__Access__Groups__0: 'cn=a,dc=b',
      Tracon__Mcp__CustomServers: 'false',
      Tracon__Mcp__PersonalServers: 'True',
    },
  );
  expect(settings).toMatchObject({ customServers: false, personalServers: true });
  expect(settings.connectors).toEqual([
    {
      name: 'true',
      oauthEnabled: false,
      installed: true,
      headers: { logging: 'true', 'X-API-Version': '2', 'X-Other': 'b' },
      identityHeaders: { 'X-Tenant': 'tenantId' },
      tenantHeaders: ['X-Key', 'X-Account'],
      access: { groups: ['cn=a,dc=b'] },
    },
    { name: 'last' },
  ]);
});

it('lets a variable change one field of a nested connector', () => {
  const Connectors = [
    { Name: 'crm', ENDPOINT: 'https://a.example', Headers: { A: '1' }, BlockedTools: ['x', 'y'] },
  ];
  const env = {
    Tracon__Mcp__Connectors__0__endpoint: 'https://b.example',
    Tracon__Mcp__Connectors__0__Headers__B: '2',
    Tracon__Mcp__Connectors__0__BlockedTools__0: 'z',
  };
  expect(settingsFrom({ Connectors }, env).connectors).toEqual([
    {
      name: 'crm',
      endpoint: 'https://b.example',
      headers: { A: '1', B: '2' },
      blockedTools: ['z'],
    },
  ]);
});

it.each(['Tracon__Mcp__Connectors', 'Tracon__Mcp__Connectors__crm__Endpoint'])(
  'refuses %s, which has no number',
  (variable) => {
    expect(() => settingsFrom({}, { [variable]: 'x' })).toThrow('connectors must be a list');
  },
);
