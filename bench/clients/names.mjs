import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

function withVersion(name, folder = '../..') {
  const path = new URL(`${folder}/node_modules/${name}/package.json`, import.meta.url);
  return `${name} ${JSON.parse(readFileSync(path, 'utf8')).version}`;
}

/** The peers that do not run on Node 20 have a package of their own, which is installed on demand. */
function newerPeers() {
  if (parseInt(process.versions.node) < 22) return {};
  const cwd = new URL('node-22/', import.meta.url);
  if (!existsSync(new URL('node_modules', cwd))) execSync('npm ci --ignore-scripts', { cwd });
  return {
    'node-22/ai-sdk': withVersion('@ai-sdk/mcp', 'node-22'),
    'node-22/mastra': withVersion('@mastra/mcp', 'node-22'),
  };
}

/** The files beside this one. Each exports `connect(server)`, which returns `{ toolCount, echo }`. */
export const CLIENT_NAMES = {
  ours: 'nestjs-mcp-catalog',
  'sdk-1': withVersion('@modelcontextprotocol/sdk'),
  'sdk-2': withVersion('@modelcontextprotocol/client'),
  'ai-sdk': withVersion('@ai-sdk/mcp'),
  langchain: withVersion('@langchain/mcp-adapters'),
  ...newerPeers(),
};
