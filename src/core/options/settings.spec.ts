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

const vault = { url: 'https://vault.example.com:8200', token: 'hvs.planted' };

it.each([
  [{ env: { Tracon__Mcp__SecretStore: ' Database\r' } }, 'database'],
  [{ env: { TRACON__MCP__SECRETSTORE__FOLDER: './Keys ' } }, { folder: './Keys' }],
  [{ nested: { TRACON: { MCP: { SECRETSTORE: { FOLDER: '/Keys' } } } } }, { folder: '/Keys' }],
  [
    { code: { secretStore: { vault, folder: undefined } } },
    { vault: { ...vault, mount: 'secret' } },
  ],
  [
    {
      nested: {
        Tracon: { Mcp: { SecretStore: { Vault: { URL: 'http://old', Mount: '/A/kv/' } } } },
      },
      env: {
        Tracon__Mcp__SecretStore__Vault__Url: ` ${vault.url}/v1/`,
        tracon__mcp__secretstore__vault__token: `${vault.token}\n`,
      },
    },
    { vault: { ...vault, mount: 'A/kv' } },
  ],
])('reads the secret store from %j', (sources, secretStore) => {
  const encryptionKeys = [Buffer.alloc(32, 1).toString('base64')];
  const settings = settingsFrom({ ...sources, code: { ...sources.code, encryptionKeys } });
  expect(settings.secretStore).toEqual(secretStore);
  // The standalone server passes checked settings on as options.
  expect(resolveSettings(settings).secretStore).toEqual(secretStore);
});

it.each([
  ['database', 'encryptionKeys is required with secretStore: "database"'],
  ['./keys', 'secretStore must be { folder }, { vault }, "database"'],
  [{}, 'secretStore must be { folder }'],
  [null, 'secretStore must be { folder }'],
  [() => ({}), 'secretStore must be { folder }'],
  [{ folder: ' ' }, 'secretStore.folder must be the path of a folder'],
  [{ folder: 'keys', mode: 1 }, 'secretStore takes only folder, and not mode'],
  [{ folder: 'keys', vault }, 'secretStore takes only vault, and not folder'],
  [{ vault: vault.url }, 'secretStore.vault must be { url, mount, token }'],
  [
    { vault: { ...vault, path: 'kv' } },
    'secretStore.vault takes only url, mount, token, and not path',
  ],
  [{ vault: { ...vault, url: 'vault:8200' } }, 'secretStore.vault.url must be an http'],
  [
    { vault: { ...vault, url: 'https://a:hvs.planted@b' } },
    'secretStore.vault.url must have no user',
  ],
  [{ vault: { ...vault, mount: '../sys' } }, 'secretStore.vault.mount must be a path'],
  [{ vault: { url: vault.url } }, 'secretStore.vault.token must be a Vault token'],
  [
    { vault: { ...vault, token: 'hvs.planted\nx' } },
    'secretStore.vault.token must be a Vault token',
  ],
  [{ resolve() {} }, 'secretStore must have a method save() and a method remove()'],
])('refuses the secret store %j', (secretStore, message) => {
  const resolve = () => settingsFrom({ code: { secretStore } });
  expect(resolve).toThrow(`Invalid McpModule options: ${message}`);
  expect(resolve).not.toThrow('planted');
});
