// A throwaway PostgreSQL on a free loopback port.
// As a command, `node scripts/postgres.mjs -- CMD...` runs CMD with TEST_DATABASE_URL set to it.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** @param {string} program @param {string[]} args */
const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();

/** A port that was free a moment ago. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/** Spawn options for programs that refuse to run as root, as PostgreSQL and PgBouncer do. */
export function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined;
  return { uid: Number(output('id', '-u', 'nobody')), gid: Number(output('id', '-g', 'nobody')) };
}

function programFolder() {
  try {
    return output('pg_config', '--bindir');
  } catch (cause) {
    throw new Error('pg_config was not found. Install PostgreSQL: apt install postgresql', {
      cause,
    });
  }
}

/**
 * `halt` shuts the server down and keeps its data, `resume` starts it again on the same port, and
 * `stop` ends it and deletes the data. `halt` and `restart` take "immediate" to act like a crash.
 * Without `fsync` it is faster, and loses data only if the whole machine goes down.
 */
export async function startPostgres({ fsync = true } = {}) {
  const programs = programFolder();
  const user = unprivilegedUser();
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), 'mcp-postgres-'));
  if (user) chownSync(folder, user.uid, user.gid);
  const log = join(folder, 'server.log');
  const options = { ...user, cwd: folder, env: { PGDATA: join(folder, 'data') } };

  /** @param {string} program @param {string[]} args */
  const run = async (program, ...args) => {
    await promisify(execFile)(join(programs, program), args, options);
  };
  const halt = (mode = 'fast') => run('pg_ctl', 'stop', '--mode', mode);
  const resume = async () => {
    const settings = `-h 127.0.0.1 -p ${port} -c unix_socket_directories= -c max_connections=300 -c fsync=${fsync}`;
    await run('pg_ctl', 'start', '--log', log, '-o', settings).catch(() => {
      throw new Error(`PostgreSQL did not start:\n${readFileSync(log, 'utf8')}`);
    });
  };
  const remove = () => {
    process.off('exit', remove);
    try {
      const args = ['stop', '--mode', 'immediate'];
      execFileSync(join(programs, 'pg_ctl'), args, { ...options, stdio: 'ignore' });
    } catch {
      // It was halted, or never started.
    }
    rmSync(folder, { recursive: true, force: true });
  };
  // pg_ctl detaches the server, which would outlive a caller that fails before `stop`.
  process.on('exit', remove);

  await run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  await resume();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    halt,
    resume,
    restart: (mode = 'fast') => halt(mode).then(resume),
    stop: async () => remove(),
  };
}

/** @param {string[]} args */
async function main(args) {
  const [command, ...rest] = args[0] === '--' ? args.slice(1) : args;
  if (!command) {
    console.error('Usage: node scripts/postgres.mjs -- COMMAND [ARGUMENT...]');
    return 2;
  }
  const { url } = await startPostgres({ fsync: false });
  const env = { ...process.env, TEST_DATABASE_URL: url };
  const child = spawn(command, rest, { stdio: 'inherit', env });
  process.on('SIGINT', () => child.kill('SIGINT')).on('SIGTERM', () => child.kill('SIGTERM'));
  const [code] = await once(child, 'exit');
  return code ?? 1;
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  void main(process.argv.slice(2)).then((code) => process.exit(code));
}
