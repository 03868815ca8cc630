import { Inject, Optional } from '@nestjs/common';
import { Settings } from '../options/settings';
import { McpController, Route } from './route';

/** The standalone server provides it, as true, to say that it has the routes for API keys. */
export const HAS_API_KEYS = Symbol('HAS_API_KEYS');

/** What the host's options allow, so that a page can offer only that. */
export interface McpFeatures {
  /** Whether there is a secret store, which `secretHeaders` and `userHeaders` need. */
  enteredKeys: boolean;
  /** Whether the gallery has any connector. */
  connectors: boolean;
  /** Whether an admin may add, test and import servers. */
  customServers: boolean;
  /** Whether an agent may add servers of their own. It is false without `customServers`. */
  personalServers: boolean;
  /** Whether an admin manages API keys under `api-keys`, which only the standalone server has. */
  apiKeys: boolean;
}

@McpController('features')
export class FeaturesController {
  constructor(
    private readonly settings: Settings,
    @Optional() @Inject(HAS_API_KEYS) private readonly hasApiKeys?: boolean,
  ) {}

  /** Show which optional features are on. */
  @Route('GET', '', 'reader')
  get(): McpFeatures {
    const { secretStore, connectors, customServers, personalServers } = this.settings;
    return {
      enteredKeys: secretStore !== undefined,
      connectors: connectors.length > 0,
      customServers,
      personalServers: customServers && personalServers,
      apiKeys: this.hasApiKeys === true,
    };
  }
}
