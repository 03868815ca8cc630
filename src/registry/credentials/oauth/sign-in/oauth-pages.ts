import { createHash } from 'node:crypto';
import type { McpOAuthAccess, McpOAuthOutcome } from './sign-in-finisher';

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 36rem; margin: 4rem auto; padding: 0 1rem; overflow-wrap: anywhere }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .25rem 1rem }
dt { font-weight: 600 } dd { margin: 0; unicode-bidi: isolate }
button { font: inherit; padding: .4rem 1rem; margin-right: .5rem }`;

const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');

/** These pages send no referrer, since their URL holds a code. They cannot be framed, or another site could steal the click that confirms. */
export function pageHeaders(returnTo?: string): Record<string, string> {
  // Browsers also apply `form-action` to the redirect that follows a form.
  const formTargets = ["'self'", ...(returnTo ? [new URL(returnTo).origin] : [])].join(' ');
  return {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; form-action ${formTargets}; frame-ancestors 'none'; base-uri 'none'`,
    'cache-control': 'no-store',
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  };
}

export function outcomePage(outcome: McpOAuthOutcome): string {
  if (outcome.status === 'failed') return failurePage(outcome.message);
  const details = describe(outcome.access);
  if (outcome.status !== 'confirmation_required') {
    return outcome.status === 'connected'
      ? page('Connected', `${details}<p>You can close this window.</p>`)
      : page('Not connected', '<p>No access was given. You can close this window.</p>');
  }
  // The answer travels in the query, so that it needs no body parser of the host's.
  const action = (answer: string) =>
    escape(
      `confirm?${new URLSearchParams({ confirmation: outcome.confirmation, answer }).toString()}`,
    );
  return page(
    'Give access to your account?',
    `<p>This sign-in was not started in this browser. If you go on, the account that you just
signed in with can be used as shown here. If someone else sent you the link, cancel.</p>
${details}
<form method="post" action="${action('cancel')}">
<button>Cancel</button><button formaction="${action('accept')}">Give access</button>
</form>`,
  );
}

export function failurePage(message: string): string {
  return page('The sign-in failed', `<p>${escape(message)}</p>`);
}

function describe(access: McpOAuthAccess): string {
  const isPersonal = access.grantOwner === 'User';
  const rows = Object.entries({
    Tenant: access.tenantId,
    'Started by': access.userId,
    'Usable by': isPersonal ? 'That user only' : 'Everyone in the tenant',
    Server: access.server,
    Address: access.endpoint,
    'Account at': access.issuer,
    Scopes: access.scopes.join(' ') || "The provider's default",
  });
  return `<dl>${rows.map(([term, text]) => `<dt>${term}</dt><dd>${escape(text)}</dd>`).join('')}</dl>`;
}

function page(title: string, body: string): string {
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${title}</title><style>${STYLE}</style>
<main><h1>${title}</h1>${body}</main></html>`;
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
