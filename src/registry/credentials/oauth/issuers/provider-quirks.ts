/** How a provider departs from the standards, where its metadata cannot tell us. */
export interface Quirks {
  /** This provider supports PKCE with S256, although its metadata does not say so. */
  unlistedPkce?: true;
  /**
   * At an alias such as `organizations`, this provider's metadata has a template in place of the
   * issuer's URL.
   */
  issuerAliases?: true;
  /** `prompt=consent` would stop a user whose administrator has consented for everyone. */
  noConsentPrompt?: true;
  /**
   * Parameters that this provider needs in the authorization URI before it issues a refresh token.
   */
  offlineParameters?: Record<string, string>;
  /** An assertion must name the endpoint that it is sent to, and not the issuer. */
  endpointAudience?: true;
  /** A refresh must name its scopes, by which this provider picks the token's audience. */
  scopeOnRefresh?: true;
}

/** Matched by the issuer's host. Most quirks relax a check, so a server must not be able to claim one. */
const PROVIDERS: [host: RegExp, Quirks][] = [
  [/^accounts\.google\.com$/, { offlineParameters: { access_type: 'offline', prompt: 'consent' } }],
  [
    /^login\.microsoftonline\.(com|us)$/,
    {
      unlistedPkce: true,
      issuerAliases: true,
      noConsentPrompt: true,
      endpointAudience: true,
      scopeOnRefresh: true,
    },
  ],
  [/^cognito-idp\.[a-z]{2}(-[a-z]+)+-\d\.amazonaws\.com$/, { unlistedPkce: true }],
  [/\.(okta|oktapreview|okta-emea)\.com$/, { endpointAudience: true }],
];

export function quirksOf(issuer: string): Quirks {
  const { host } = new URL(issuer);
  return PROVIDERS.find(([pattern]) => pattern.test(host))?.[1] ?? {};
}
