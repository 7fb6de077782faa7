/** Packages the extension and opens the sample with it, in an editor profile of its own under .cache/. */
import { execSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const { name, version } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));
const vsix = path.join(root, `${name}-${version}.vsix`);
const home = path.join(root, '.cache', 'start');
const sample = path.join(home, 'sample');
const windows = process.platform === 'win32';
// With this variable, an editor's command would drive the window that this terminal is in.
const { VSCODE_IPC_HOOK_CLI: _hook, ...env } = process.env;

/** A new profile opens on the sample, and not on welcome pages and questions. */
const settings = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'security.workspace.trust.enabled': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
};

const editors = {
  code: { options: [], open: openDesktop },
  'code-server': { options: ['--config', path.join(home, 'code-server.yaml')], open: openInBrowser },
};

function onPath(command) {
  // The `code` of a remote window cannot take a profile.
  const folders = (env.PATH ?? env.Path ?? '').split(path.delimiter).filter((folder) => !folder.endsWith('remote-cli'));
  return folders.map((folder) => path.join(folder, windows ? `${command}.cmd` : command)).find(fs.existsSync);
}

/** Windows runs a .cmd file only through a shell, which needs paths quoted. */
function launch(how, program, args, options) {
  const [first, ...rest] = [program, ...args].map((word) => (windows ? `"${word}"` : word));
  // code-server needs the newer Node that is installed beside it; under Node 20 it starts, but runs no extension.
  const own = windows ? {} : { PATH: path.dirname(fs.realpathSync(program)) + path.delimiter + env.PATH };
  return how(first, rest, { shell: windows, stdio: 'inherit', ...options, env: { ...env, ...own, ...options?.env } });
}

function openDesktop(program, profile) {
  if (launch(spawnSync, program, [...profile, '--new-window', sample, path.join(sample, 'prompt.mjs')]).status !== 0)
    return false;
  console.log('\nThe sample is opening in VS Code.');
  return true;
}

function openInBrowser(program, profile) {
  const password = randomBytes(12).toString('hex');
  const serving = ['--auth', 'password', '--bind-addr', '127.0.0.1:0', '--disable-proxy'];
  const server = launch(
    spawn,
    program,
    [...profile, ...serving, '--disable-telemetry', '--disable-update-check', sample],
    {
      env: { PASSWORD: password, HASHED_PASSWORD: undefined },
      stdio: ['ignore', 'pipe', 'inherit'],
      detached: !windows,
    },
  );
  // The command may be a wrapper that passes on no signal, so its whole group is stopped.
  const stop = () => server.exitCode ?? server.signalCode ?? process.kill(windows ? server.pid : -server.pid);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, stop);
  return new Promise((resolve) => {
    server.on('exit', () => resolve(false));
    readline.createInterface({ input: server.stdout }).on('line', (line) => {
      const address = /server listening on (http\S+)/.exec(line)?.[1];
      if (!address) return;
      console.log(`\nOpen ${address} and log in with the password ${password}`);
      console.log('Ctrl+C stops the server.');
      resolve(true);
    });
  });
}

async function openInEditor() {
  for (const [command, { options, open }] of Object.entries(editors)) {
    const program = onPath(command);
    if (!program) continue;
    const own = (folder) => path.join(home, command, folder);
    if (!fs.existsSync(own('data/User'))) {
      fs.mkdirSync(own('data/User'), { recursive: true });
      fs.writeFileSync(own('data/User/settings.json'), JSON.stringify(settings, null, 2));
    }
    const profile = [...options, '--user-data-dir', own('data'), '--extensions-dir', own('extensions')];
    const installed = launch(spawnSync, program, [...profile, '--install-extension', vsix, '--force']).status === 0;
    if (installed && (await open(program, profile))) return true;
    console.error(`Could not open the sample in ${command}.`);
  }
  return false;
}

execSync('npm run package', { cwd: root, stdio: 'inherit' });
// A fresh copy, so that trying a fix leaves the checkout clean.
fs.mkdirSync(home, { recursive: true, mode: 0o700 });
fs.cpSync(path.join(root, 'media', 'sample'), sample, { recursive: true });

if (!(await openInEditor())) {
  console.log(
    '\nNo editor was opened (code or code-server on PATH would do), so here is the sample in the terminal.\n',
  );
  const report = [path.join(root, 'dist', 'cli.js'), 'report', '--workspace', '.'];
  process.exitCode = spawnSync(process.execPath, report, { cwd: sample, stdio: 'inherit' }).status ?? 1;
  console.log(`\nThe extension is ${vsix}\nInstall it with "Extensions: Install from VSIX…" in VS Code.`);
}
