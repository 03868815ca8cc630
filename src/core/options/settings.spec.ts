import { ConfigService } from '@nestjs/config';
import { expect, it } from 'vitest';
import { readConfigurationSection } from './configuration-section';
import { resolveSettings } from './settings';

const base = { database: { embedded: ':memory:' }, http: false };
const settingsFrom = ({ code = {}, nested = {}, env = {} }) =>
  resolveSettings({ ...base, ...code }, readConfigurationSection(new ConfigService(nested), env));

it('has the documented defaults', () => {
  expect(resolveSettings(base)).toMatchObject({
    enabled: true,
    routePrefix: 'mcp',
    refreshInterval: 300_000,
    connectionTimeout: 30_000,
    staleToolRetention: 900_000,
    toolCallTimeout: 60_000,
    maxToolsPerServer: 100,
    maxResourceBytesPerResource: 65_536,
    maxResourceBytesTotal: 262_144,
    maxResponseBytes: 16 * 2 ** 20,
    allowedConfigurationPrefix: 'Tracon:McpSecrets:',
    defaultTenantId: 'default',
    allowedPrivateHosts: [],
  });
});

it('takes code over the environment over nested configuration', () => {
  const settings = settingsFrom({
    code: { refreshInterval: '1m', maxToolsPerServer: undefined },
    nested: {
      Tracon: { Mcp: { RefreshInterval: 1, MaxToolsPerServer: 2, ConnectionTimeout: '3s' } },
    },
    env: { Tracon__Mcp__RefreshInterval: '00:00:09', Tracon__Mcp__MaxToolsPerServer: '7' },
  });
  expect(settings).toMatchObject({
    refreshInterval: 60_000,
    maxToolsPerServer: 7,
    connectionTimeout: 3000,
  });
});

it('reads the environment as people type it', () => {
  const key = Buffer.alloc(32, 1).toString('base64');
  const env = {
    TRACON__MCP__ENABLED: ' False\r',
    Tracon__Mcp__AllowedPrivateHosts: 'a.internal, 127.0.0.0/8',
    Tracon__Mcp__OAuthCallbackBaseUri: 'https://app.example.com/',
    Tracon__Mcp__EncryptionKeys__0: key,
    Tracon__Mcp__Database__Url: 'postgres://localhost/app',
    Tracon__Mcp__Proxy: '',
    Tracon__McpSecrets__Token: 'not an option',
  };
  expect(settingsFrom({ env, code: { database: undefined } })).toMatchObject({
    enabled: false,
    allowedPrivateHosts: ['a.internal', '127.0.0.0/8'],
    oauthCallbackBaseUri: 'https://app.example.com',
    encryptionKeys: [key],
    database: { url: 'postgres://localhost/app' },
  });
});

it('accepts the ends of each range', () => {
  for (const code of [
    { connectionTimeout: 1 },
    { connectionTimeout: 2 ** 32 - 2 },
    { staleToolRetention: 0 },
  ]) {
    expect(settingsFrom({ code })).toMatchObject(code);
  }
});

it.each([
  [{ connectionTimeout: 0 }, 'connectionTimeout'],
  [{ connectionTimeout: '50d' }, 'connectionTimeout'],
  [{ staleToolRetention: -1 }, 'staleToolRetention'],
  [{ refreshInterval: 'often' }, 'refreshInterval'],
  [{ maxToolsPerServer: 1.5 }, 'maxToolsPerServer'],
  [{ enabled: 'yes' }, 'enabled'],
  [{ refreshIntervall: 5 }, 'refreshIntervall'],
  [{ database: undefined }, 'database'],
  [{ database: { url: undefined } }, 'database'],
  [{ database: { url: 'postgres://localhost', synchronize: true } }, 'database'],
  [{ database: { url: 'postgres://localhost', entityPrefix: 'shop_' } }, 'database'],
  [{ database: { url: 'postgres://localhost/app', database: 'other' } }, 'database'],
  [{ http: true }, 'resolveCaller'],
  [{ oauthCallbackBaseUri: 'https://app.example.com' }, 'encryptionKeys'],
  [{ allowedOrigins: ['app.example.com'] }, 'allowedOrigins.0'],
  [{ allowedConfigurationPrefix: '' }, 'allowedConfigurationPrefix'],
])('refuses %j and names the option', (code, name) => {
  expect(() => settingsFrom({ code })).toThrow(`Invalid McpModule options: ${name} `);
});

it('names an unknown variable, and never repeats a bad key', () => {
  const env = { Tracon__Mcp__Refresh: '1m', Tracon__Mcp__EncryptionKeys: 'too-short-secret' };
  expect(() => settingsFrom({ env })).toThrow(
    /Refresh is not a known option.*encryptionKeys.0 must/,
  );
  expect(() => settingsFrom({ env })).not.toThrow(/too-short-secret/);
});

it('adds variables to a nested database, and reads its flags and numbers', () => {
  const read = (env) =>
    settingsFrom({
      code: { database: undefined },
      nested: { Tracon: { Mcp: { Database: { Host: 'db', Port: '6432' } } } },
      env,
    }).database;
  expect(
    read({ Tracon__Mcp__Database__Password: '1234', Tracon__Mcp__Database__Ssl: 'False' }),
  ).toEqual({ host: 'db', port: 6432, password: '1234', ssl: false });
  expect(
    read({ Tracon__Mcp__Database__Ssl__Ca: 'pem', Tracon__Mcp__Database__PoolSize: '20' }),
  ).toMatchObject({ ssl: { ca: 'pem' }, poolSize: 20 });
});

it.each([{ url: 'postgres://localhost/app' }, { embedded: './data' }])(
  'takes the database %j beside an unset other kind',
  (set) => {
    const database = { url: undefined, embedded: undefined, ...set };
    expect(settingsFrom({ code: { database } }).database).toStrictEqual(set);
  },
);
