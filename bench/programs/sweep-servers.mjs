import { callerOf, mcp } from '../harness/app.mjs';
import { api, get, remove, serviceOnly, unique } from './sweep-requests.mjs';

/** The operations that change servers. Each starts discovery in the background. */
export function serverChangesOn(app, { caller, url, definition, configFile }) {
  const [servers, connectors, credentials, oauth, mine, personal, files, tenants] = [
    mcp.McpServersService,
    mcp.McpConnectorsService,
    mcp.McpCredentialsService,
    mcp.McpOAuthService,
    mcp.McpMyServersService,
    mcp.McpPersonalServersService,
    mcp.McpConfigFilesService,
    mcp.McpTenantsService,
  ].map((service) => app.get(service));

  const keys = () => ({ headers: { 'X-Key': unique() } });
  const enterKeys = () => credentials.save(caller, 'keyed', keys());
  const install = () => connectors.install(caller, 'connector0');
  const saveMine = (name = 'scratch') => mine.save(caller, name, { endpoint: url(unique()) });
  const signIn = (path, name, target) => ({
    start: () => api('POST', `${path}/${name}/oauth/start`, {}, oauth, 'start', name, target),
    status: () => get(`${path}/${name}/oauth`, oauth, 'status', name, target),
    end: () => remove(`${path}/${name}/oauth`, oauth, 'disconnect', name, target),
  });
  const shared = signIn('mcp-servers', 'oauth', {});
  const own = signIn('my/mcp-servers', 'myoauth', { personal: true });
  // A tenant of its own, so that what is imported is new every time.
  const newcomer = callerOf(`${caller.tenantId}-newcomer`);
  const file = JSON.stringify(configFile);

  return {
    'List connectors': () => get('connectors', connectors, 'list'),
    'Install a connector': async () => {
      await install();
      await connectors.remove(caller, 'connector0');
      return api('PUT', 'connectors/connector0', {}, connectors, 'install', 'connector0');
    },
    'Remove a connector': () =>
      install().then(() => remove('connectors/connector0', connectors, 'remove', 'connector0')),

    'Get the status of entered keys': () =>
      get('mcp-servers/keyed/credentials', credentials, 'status', 'keyed'),
    'Enter keys': (body = keys()) =>
      api('PUT', 'mcp-servers/keyed/credentials', body, credentials, 'save', 'keyed', body),
    'Remove entered keys': () =>
      enterKeys().then(() =>
        remove('mcp-servers/keyed/credentials', credentials, 'remove', 'keyed'),
      ),
    'Get OAuth status': shared.status,
    'Start a sign-in': shared.start,
    'Disconnect, without a sign-in': shared.end,
    'Get the OAuth status of my server': own.status,
    'Disconnect my server, without a sign-in': own.end,

    'List my servers': () => get('my/mcp-servers', mine, 'list'),
    'Get my server': () => get('my/mcp-servers/mine', mine, 'get', 'mine'),
    'Test my server': () =>
      api('POST', 'my/mcp-servers/test', definition, mine, 'test', definition),
    'Refresh my server': () =>
      api('POST', 'my/mcp-servers/mine/refresh', {}, mine, 'refresh', 'mine'),
    'List my held tools': () => get('my/mcp-servers/mine/held-tools', mine, 'listHeld', 'mine'),
    'Accept my held tools': async () => {
      await mine.update(caller, 'mine', { endpoint: url(unique()) });
      await mine.refresh(caller, 'mine');
      const body = { versions: (await mine.listHeld(caller, 'mine')).map((tool) => tool.version) };
      return api(
        'POST',
        'my/mcp-servers/mine/held-tools/accept',
        body,
        mine,
        'accept',
        'mine',
        body,
      );
    },
    'Change my server': (body = { description: unique() }) =>
      api('PATCH', 'my/mcp-servers/mine', body, mine, 'update', 'mine', body),
    'Save my server': (name = unique()) =>
      api('PUT', `my/mcp-servers/${name}`, definition, mine, 'save', name, definition),
    'Delete my server': () =>
      saveMine().then(({ name }) => remove(`my/mcp-servers/${name}`, mine, 'remove', name)),
    'List personal servers': () => get('personal-servers', personal, 'list'),
    'Delete a personal server': () =>
      saveMine().then(({ id }) => remove(`personal-servers/${id}`, personal, 'remove', id)),
    'Disable a personal server': (body = { enabled: false }) =>
      mine
        .get(caller, 'mine')
        .then(({ id }) => personal.update(caller, id, { enabled: true }))
        .then(({ id }) =>
          api('PATCH', `personal-servers/${id}`, body, personal, 'update', id, body),
        ),

    'Change a server': (body = { description: unique() }) =>
      api('PATCH', 'mcp-servers/main', body, servers, 'update', 'main', body),
    'Save a server': (name = unique()) =>
      api('PUT', `mcp-servers/${name}`, definition, servers, 'save', name, definition),
    'Save a server with an entered key': (name = unique()) => {
      const body = { ...definition, secretHeaders: { 'X-Key': unique() } };
      return api('PUT', `mcp-servers/${name}`, body, servers, 'save', name, body);
    },
    'Delete a server': async (name = unique()) => {
      await servers.save(caller, name, definition);
      return remove(`mcp-servers/${name}`, servers, 'remove', name);
    },
    'Import servers': async () => {
      await tenants.remove(newcomer);
      const work = api('POST', 'mcp-servers/import', configFile, files, 'import', file);
      return { ...work, caller: newcomer };
    },
    'Remove a tenant that has only servers': async () => {
      await files.import(newcomer, file);
      await app.discovery.refresh(newcomer);
      return { ...serviceOnly(tenants, 'remove'), caller: newcomer };
    },
  };
}
