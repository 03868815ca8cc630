import type { McpServer } from '../../../../registry/servers/server-definition';

export type ProviderValues = ReturnType<typeof providerValuesOf>;

/** The form's text for the fields about the OAuth provider. The API reads the text "false" as false. */
export function providerValuesOf(server?: McpServer) {
  return {
    oauthIssuer: server?.oauthIssuer ?? '',
    oauthAuthorizationEndpoint: server?.oauthAuthorizationEndpoint ?? '',
    oauthTokenEndpoint: server?.oauthTokenEndpoint ?? '',
    oauthResource: String(server?.oauthResource ?? ''),
  };
}

export function changesProvider(values: ProviderValues, stored?: McpServer): boolean {
  return Object.entries(providerValuesOf(stored)).some(
    ([field, text]) => values[field as keyof ProviderValues].trim() !== text,
  );
}
