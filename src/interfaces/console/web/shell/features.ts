import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { McpFeatures } from '../../../../core/http/features.controller';

export const FeaturesContext = createContext<McpFeatures>({
  enteredKeys: false,
  connectors: false,
  customServers: false,
  personalServers: false,
  apiKeys: false,
});

export const useFeatures = () => useContext(FeaturesContext);
