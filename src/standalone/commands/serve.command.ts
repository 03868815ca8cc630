import { type Command, InvalidArgumentError } from 'commander';
import type { OidcOptions } from '../access/token-verifier';
import type { ServeFlags } from '../server/server-options';
import { setting } from './shared';

type OidcFlags = Record<'oidcUserClaim' | 'oidcRoleClaim' | 'oidcGroupsClaim', string> &
  Partial<Record<`oidc${'Issuer' | 'Audience' | 'TenantClaim' | 'ToolsetClaim'}`, string>>;

export function addServeCommand(program: Command): void {
  const serve = program
    .command('serve', { isDefault: true })
    .description('run the server (the default)')
    .option('--demo', 'also start a sample MCP server and sample connectors')
    // `serve` is the default command, so a mistyped command arrives here as an argument.
    .allowExcessArguments()
    .action(async (_, command: Command) => {
      const [unknown] = command.args;
      if (unknown) command.error(`error: unknown command '${unknown}'`);
      const flags = command.optsWithGlobals<ServeFlags & OidcFlags>();
      const oidc = oidcOptions(flags, command);
      await (await import('../server/serve')).serve({ ...flags, oidc });
    });

  const settings = [
    setting('--host <address>', 'the address to listen on', '127.0.0.1'),
    setting('--port <number>', 'the port to listen on', 3000).argParser(parsePort),
    setting('--log-format <format>', 'text or json', 'text').argParser(parseLogFormat),
    setting('--oidc-issuer <url>', 'also accept JWTs from this issuer').argParser(parseIssuer),
    setting('--oidc-audience <audience>', 'the audience that those tokens must name'),
    setting('--oidc-tenant-claim <name>', 'the claim with the tenant (default: one tenant)'),
    setting('--oidc-role-claim <name>', 'the claim with the role, or a list of roles', 'roles'),
    setting('--oidc-user-claim <name>', 'the claim with the user', 'sub'),
    setting('--oidc-groups-claim <name>', 'the claim with a group, or a list of groups', 'groups'),
    setting('--oidc-toolset-claim <name>', 'a claim that confines the caller to a toolset'),
  ];
  for (const option of settings) serve.addOption(option);
}

function oidcOptions(flags: OidcFlags, command: Command): OidcOptions | undefined {
  const { oidcIssuer: issuer, oidcAudience: audience } = flags;
  if (!issuer && !audience) return undefined;
  if (!issuer || !audience) {
    command.error(
      'error: OIDC_ISSUER and OIDC_AUDIENCE are needed together, or a token meant for any other ' +
        'application would be accepted.',
    );
  }
  return {
    issuer,
    audience,
    tenantClaim: flags.oidcTenantClaim,
    userClaim: flags.oidcUserClaim,
    roleClaim: flags.oidcRoleClaim,
    groupsClaim: flags.oidcGroupsClaim,
    toolsetClaim: flags.oidcToolsetClaim,
  };
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a number from 1 to 65535, or 0 for any free port.');
}

function parseLogFormat(text: string): string {
  const format = text.trim().toLowerCase();
  if (format === 'text' || format === 'json') return format;
  throw new InvalidArgumentError('It must be text or json.');
}

function parseIssuer(text: string): string {
  const url = text.trim();
  const isSafe = /^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/.test(url);
  if (isSafe && URL.canParse(url)) return url;
  throw new InvalidArgumentError('It must be an https URL, or an http one on localhost.');
}
