/** A real VS Code: code-server with the packaged VSIX installed in a scratch profile, and Chromium to drive it. */

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { Workbench } from './workbench.mjs';

export const project = path.resolve(import.meta.dirname, '../../..');

/** How long a test waits for anything. Lower it to see a failure sooner. */
export const PATIENCE_MS = Number(process.env.EDITOR_TIMEOUT_MS ?? 60_000);

/** The editor keeps its defaults, but for what would use the network or draw where a test cannot read. */
const testSettings = {
  'workbench.startupEditor': 'none',
  'chat.disableAIFeatures': true,
  'editor.fontFamily': 'JetBrains Mono, Liberation Mono, monospace',
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'remote.autoForwardPortsSource': 'output',
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'typescript.tsserver.useSyntaxServer': 'always',
  'terminal.integrated.gpuAcceleration': 'off',
  // A view that is still loading takes the focus for a moment, which would close the palette under a test.
  'workbench.quickOpen.closeOnFocusLost': false,
};

/** Linux's default face is far wider than those of macOS and Windows, which these resemble. */
const fonts = `<fontconfig><alias>
  <family>sans-serif</family><prefer><family>Inter</family><family>Liberation Sans</family></prefer>
</alias></fontconfig>`;

function findProgram(name, variable) {
  const candidates = [
    process.env[variable],
    ...process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, name)),
  ];
  const found = candidates.find((file) => file && fs.existsSync(file));
  if (!found) throw new Error(`${name} is needed: put it on PATH, or name it in ${variable}.`);
  return found;
}

/** The editor takes a display language only from a language pack, so this registers an empty one. */
function addLanguage(data, locale) {
  const vscode = path.join(data, 'empty-pack.json');
  fs.writeFileSync(vscode, '{"contents":{}}');
  const pack = {
    hash: 'empty',
    label: locale,
    extensions: [{ extensionIdentifier: { id: 'test.pack' }, version: '1.0.0' }],
    translations: { vscode },
  };
  fs.writeFileSync(path.join(data, 'languagepacks.json'), JSON.stringify({ [locale]: pack }));
  return locale;
}

/** With `trust`, a new folder is untrusted. `extensions` are VSIX files to install beside ours. */
export async function startEditor({ trust = false, locale, extensions = [], scale = 1 } = {}) {
  const program = findProgram('code-server', 'CODE_SERVER');
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-editor-')));
  const [home, data, installed] = ['home', 'data', 'extensions'].map((name) => path.join(scratch, name));
  for (const folder of [home, path.join(data, 'User')]) fs.mkdirSync(folder, { recursive: true });
  // code-server needs the Node that stands beside it.
  const env = {
    HOME: home,
    PATH: path.dirname(program) + path.delimiter + process.env.PATH,
    EXTENSIONS_GALLERY: '{}',
  };
  const profile = ['--user-data-dir', data, '--extensions-dir', installed];
  const { name, version } = JSON.parse(fs.readFileSync(path.join(project, 'package.json'), 'utf8'));
  const packages = [path.join(project, `${name}-${version}.vsix`), ...extensions];
  await promisify(execFile)(program, [...profile, ...packages.flatMap((file) => ['--install-extension', file])], {
    env,
  });

  const flags = [
    '--auth',
    'none',
    '--bind-addr',
    '127.0.0.1:0',
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-proxy',
  ];
  if (!trust) flags.push('--disable-workspace-trust');
  if (locale) flags.push('--locale', addLanguage(data, locale));
  const server = spawn(program, [...profile, ...flags], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
  const kill = () =>
    server.exitCode === null && server.signalCode === null && process.kill(-Number(server.pid), 'SIGKILL');
  process.once('exit', kill);
  const address = await new Promise((resolve, reject) => {
    server.stdout.on('data', (text) => {
      const match = /http:\/\/127\.0\.0\.1:\d+/.exec(text);
      if (match) resolve(match[0]);
    });
    server.on('exit', (code) => reject(new Error(`code-server ended with ${code}`)));
  });
  fs.mkdirSync(path.join(home, '.config/fontconfig'), { recursive: true });
  fs.writeFileSync(path.join(home, '.config/fontconfig/fonts.conf'), fonts);
  // Windows share one profile, whose cache of compiled scripts makes all but the first start faster.
  const browser = await chromium.launchPersistentContext(path.join(scratch, 'browser'), {
    deviceScaleFactor: scale,
    timezoneId: 'UTC',
    locale: locale ?? 'en-US',
    permissions: ['clipboard-read', 'clipboard-write'],
    executablePath: findProgram('chromium', 'CHROMIUM'),
    env: { ...process.env, HOME: home },
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  browser.setDefaultTimeout(PATIENCE_MS);
  const setSettings = (settings) =>
    fs.writeFileSync(path.join(data, 'User/settings.json'), JSON.stringify({ ...testSettings, ...settings }));

  return {
    home,
    data,
    installed,
    pid: server.pid,
    setSettings,

    /** A new folder with these files in it, by relative path. */
    folder(files = {}, name = 'agent') {
      const folder = path.join(fs.mkdtempSync(path.join(scratch, 'w')), name);
      fs.mkdirSync(folder);
      for (const [file, content] of Object.entries(files)) {
        fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
        fs.writeFileSync(path.join(folder, file), content);
      }
      return folder;
    },

    /** A window on a folder, or on none. `settings` are the user's own. */
    async open(folder, { settings, width = 1440, height = 900 } = {}) {
      setSettings(settings);
      const page = await browser.newPage();
      await page.setViewportSize({ width, height });
      // The editor keeps its state in the browser, and each window starts with none.
      const tools = await browser.newCDPSession(page);
      await tools.send('Storage.clearDataForOrigin', { origin: address, storageTypes: 'indexeddb,local_storage' });
      const workbench = new Workbench(page, PATIENCE_MS);
      await workbench.page.goto(`${address}/?${folder ? `folder=${encodeURIComponent(folder)}` : 'ew=true'}`);
      await workbench.ready();
      return workbench;
    },

    async stop() {
      await browser.close();
      const ended = once(server, 'exit');
      if (kill()) await ended;
      fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
