/** Loaded on first use, so that a host without OAuth servers never pays for it. */
export function loadSdk() {
  return import('@modelcontextprotocol/client');
}
