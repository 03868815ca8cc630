import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../scripts/postgres.mjs';
import { until } from './measure.mjs';

/** nginx as a plain reverse proxy that keeps its connections and logs nothing. */
export async function startNginx(bench, upstreamHost) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-bench-'));
  bench.onCleanUp(() => rmSync(folder, { recursive: true, force: true }));
  const port = await freePort();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; keepalive_requests 1000000;
      ${temporary.map((name) => `${name}_temp_path ${name};`).join(' ')}
      upstream echo { server ${upstreamHost}; keepalive 64; keepalive_requests 1000000; }
      server {
        listen 127.0.0.1:${port};
        location / { proxy_pass http://echo; proxy_http_version 1.1; proxy_set_header Connection ""; }
      }
    }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { env });
  await once(child, 'spawn').catch(() => {
    throw new Error('This scenario needs nginx on the path. Debian has it as nginx-light.');
  });
  const exited = once(child, 'exit');
  bench.onCleanUp(() => (child.kill('SIGKILL'), exited));
  const origin = `http://127.0.0.1:${port}`;
  await until('nginx to start', () => fetch(origin).catch(() => false), { seconds: 10 });
  return { origin, pid: child.pid };
}
