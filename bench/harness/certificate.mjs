import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeCertificate } from '../../scripts/distant-server.mjs';

/** The key and certificate of the distant servers. Every benchmark process trusts `PEM_FILE`. */
export const PEM = makeCertificate();

const folder = mkdtempSync(join(tmpdir(), 'mcp-bench-'));
export const PEM_FILE = join(folder, 'localhost.pem');
writeFileSync(PEM_FILE, PEM);
process.on('exit', () => rmSync(folder, { recursive: true }));
