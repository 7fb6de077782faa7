/** Runs a command with loopback as its only network, so that no real SDK or agent can reach its vendor. Linux only. */
import { spawnSync } from 'node:child_process';

const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
const shell = ['sh', '-c', 'ip link set lo up && exec "$@"', '-', ...process.argv.slice(2)];
const { status, error } = spawnSync('unshare', [...asRoot, '--net', ...shell], { stdio: 'inherit' });
if (error) throw error;
process.exitCode = status ?? 1;
