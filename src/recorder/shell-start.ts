/**
 * Starts a recording from inside a shell that is already running. The shell's profile may set a base URL, a key,
 * `NODE_OPTIONS` or `PYTHONPATH`, so only the shell knows the environment that its programs will have.
 */

import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { asObject, tryParse } from '../common/json';
import { quote } from './hooks/quote';
import type { Environment } from './upstreams';

export interface ShellStart {
  /** The line to type into the shell. It and the scripts that it runs are valid in POSIX shells and in fish. */
  line: string;
  close(): void;
}

/** The variables that the shell should export, and the lines that it should then print. */
export type OnShellEnvironment = (env: Environment) => Promise<{ variables: Record<string, string>; notes: string[] }>;

/**
 * Sends the shell's environment, and prints the answer. The environment holds keys, so it crosses a socket in a private
 * folder and is never written to a file.
 */
const ASK_RECORDER = `
  const [, address, NODE_OPTIONS] = process.argv;
  require("net").connect(address).end(JSON.stringify({ ...process.env, NODE_OPTIONS })).pipe(process.stdout)`;
/** The editor's own program runs as Node with this variable. A preload of the user's could print, so it is left out. */
const RUN_NODE = 'ELECTRON_RUN_AS_NODE=1 NODE_OPTIONS= "$@" "$NODE_OPTIONS"';

export async function awaitShell(onEnvironment: OnShellEnvironment): Promise<ShellStart> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-'));
  const address = path.join(folder, 'socket');
  const script = path.join(folder, 'record');
  const answer = quote(path.join(folder, 'variables'));
  const ask = ['/bin/sh', '-c', RUN_NODE, 'sh', process.execPath, '-e', ASK_RECORDER, address].map(quote).join(' ');
  fs.writeFileSync(script, `${ask} > ${answer} && . ${answer}\ncommand rm -rf ${quote(folder)}\n`);

  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    let sent = '';
    socket.setEncoding('utf8').on('error', () => socket.destroy());
    socket.on('data', (text: string) => (sent += text));
    socket.on('end', async () => {
      const { variables, notes } = await onEnvironment((asObject(tryParse(sent)) ?? {}) as Environment);
      const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}\n`);
      socket.end(`${exports.join('')}printf '%s\\n' ${notes.map(quote).join(' ')}\n`);
      server.close();
    });
  });
  await once(server.listen(address), 'listening');
  return {
    // With the space before it, many shells keep the line out of their history.
    line: ` . ${quote(script)}`,
    close() {
      server.close();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}
