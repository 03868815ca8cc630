// Linux namespaces in which a program can reach nothing but loopback.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';

// The user namespace makes root unnecessary. The one for processes ends whatever a client leaves running.
const UNSHARE = ['--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child'];
const WITH_LOOPBACK = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"', 'sh'];

const unshare = (command, options) =>
  spawnSync('unshare', [...UNSHARE, ...WITH_LOOPBACK, ...command], options);

/** Undefined if this machine can make the namespaces. */
export function whyNoIsolation() {
  const { status, error, stderr } = unshare(['true'], { encoding: 'utf8' });
  return status === 0 ? undefined : (error?.message ?? (stderr.trim() || 'unshare failed'));
}

/** Returns the command's exit code. */
export function runIsolated(...command) {
  return unshare(command, { stdio: 'inherit' }).status ?? 1;
}

export function assertIsolated() {
  const names = Object.keys(networkInterfaces()).join();
  assert(names === 'lo', 'Clients run only where there is no network. Use `npm run test:clients`.');
}
