// The package ships no types. This is the part that the tests use.
declare module 'oidc-provider' {
  import type { IncomingMessage, ServerResponse } from 'node:http';

  export interface Context {
    path: string;
    status: number;
    body: Record<string, unknown>;
    oidc?: { route: string; params?: Record<string, string | undefined> };
  }

  interface Token {
    accountId?: string;
    clientId: string;
    scope?: string;
    aud?: string;
    destroy(): Promise<void>;
  }

  interface Model<Found> {
    find(value: string): Promise<Found | undefined>;
  }

  export default class Provider {
    constructor(issuer: string, configuration: object);
    AccessToken: Model<Token>;
    RefreshToken: Model<Token>;
    ClientCredentials: Model<Token>;
    Grant: new (owner: { accountId: string; clientId: string }) => {
      addOIDCScope(scope: string): void;
      addResourceScope(resource: string, scope: string): void;
      save(): Promise<string>;
    };
    use(middleware: (context: Context, next: () => Promise<void>) => Promise<void>): void;
    callback(): (request: IncomingMessage, response: ServerResponse) => Promise<void>;
    interactionDetails(
      request: IncomingMessage,
      response: ServerResponse,
    ): Promise<{ params: Record<'client_id' | 'scope' | 'resource' | 'login_hint', string> }>;
    interactionFinished(
      request: IncomingMessage,
      response: ServerResponse,
      result: object,
    ): Promise<void>;
  }
}

declare module 'oidc-provider/lib/adapters/memory_adapter.js' {
  export function createMemoryAdapter(): (model: string) => object;
}
