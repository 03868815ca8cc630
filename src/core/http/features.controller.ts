import { Settings } from '../options/settings';
import { McpController, Route } from './route';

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
}

@McpController('features')
export class FeaturesController {
  constructor(private readonly settings: Settings) {}

  /** Show which optional features are on. */
  @Route('GET', '', 'reader')
  get(): McpFeatures {
    const { secretStore, connectors, customServers, personalServers } = this.settings;
    return {
      enteredKeys: secretStore !== undefined,
      connectors: connectors.length > 0,
      customServers,
      personalServers: customServers && personalServers,
    };
  }
}
