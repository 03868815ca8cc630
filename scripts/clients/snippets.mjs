// The clients' settings, as the docs give them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const PAGE = new URL('../../docs/gateway.md', import.meta.url);

/** The origin that a reader replaces with their own. */
export const EXAMPLE_ORIGIN = 'https://app.example.com';

/** The code block under a line such as "Codex, in `~/.codex/config.toml`:", and the file named there. */
export function documentedSnippet(client) {
  const pattern = new RegExp(`^${client}(?:, in \`(.+)\`)?:\\n\\n\`{3}\\w+\\n([^]*?)\`{3}`, 'm');
  const [, file, text] = pattern.exec(readFileSync(PAGE, 'utf8')) ?? [];
  assert(text, `docs/gateway.md has no snippet for ${client}.`);
  return { file, text };
}
