import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { closedAfter } from '../recorder/harness';
import { startServer, startUpstream } from '../support/upstream.mjs';
import { countOf, eventually, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();
const KEY = 'hush-0123456789abcdef';

const files = {
  'agent.mjs': `
    const body = JSON.stringify({ model: 'claude-opus-5-5', messages: [{ role: 'user', content: 'Key: ' + process.env.TEAM_KEY }] });
    for (let left = process.argv[2] ?? 1; left > 0; left--)
      await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body }).then((reply) => reply.text());`,
  'unhooked.sh': `curl -s "$ANTHROPIC_BASE_URL/v1/messages" -d '{"model":"claude-opus-5-5","messages":[{"role":"user","content":"Hi"}]}'`,
  'preload.cjs': `require('fs').writeFileSync('preloaded', '')`,
};

const withVariables = (env) => ({ 'terminal.integrated.env.linux': env, 'terminal.integrated.env.osx': env });

async function record(folder, settings, greeting = /Run your agent here/) {
  const window = await editor.open(folder, { settings });
  // The palette leaves the command out until the workspace's trust is known, while a button waits for that.
  await window.openTimeline();
  await window.page
    .locator('.part.panel')
    .getByRole('button', { name: 'Record in New Terminal', disabled: false })
    .click();
  const terminal = window.page.locator('.terminal-editor .xterm');
  await textOf(terminal).toMatch(greeting);
  const type = async (line) => {
    await terminal.click();
    await window.page.keyboard.type(`${line}\n`);
  };
  return { window, terminal, type, status: window.page.locator('.statusbar-item', { hasText: 'Recording' }) };
}

function logIn(folder) {
  const logs = path.join(folder, '.cacheblame');
  return path.join(
    logs,
    fs.readdirSync(logs).find((name) => name.endsWith('.jsonl')),
  );
}

test('a profile may export a base URL, a key and NODE_OPTIONS', async () => {
  const upstream = await closedAfter(startUpstream());
  const folder = editor.folder(files);
  // The editor reads the profile for its own environment too, which would hide the fault.
  const profile = path.join(editor.home, '.bashrc');
  fs.writeFileSync(
    profile,
    `[ -n "$VSCODE_RESOLVING_ENVIRONMENT" ] || export ANTHROPIC_BASE_URL=${upstream.url} TEAM_KEY=${KEY} NODE_OPTIONS='--require ./preload.cjs'\n`,
  );
  onTestFinished(() => fs.rmSync(profile));
  const { window, terminal, type, status } = await record(folder, {
    'terminal.integrated.defaultProfile.linux': 'bash',
  });
  await textOf(terminal).toContain('ANTHROPIC_BASE_URL leads to');

  await type('rm -f preloaded; node agent.mjs; sh unhooked.sh');
  await textOf(status).toContain('Recording: 2 requests');
  await countOf(window.timeline.bars).toBeGreaterThan(0);
  expect(String(upstream.received[0].body)).toContain(KEY);
  expect(fs.readFileSync(logIn(folder), 'utf8')).not.toContain(KEY);
  expect(fs.existsSync(path.join(folder, 'preloaded'))).toBe(true);
});

test.each(['bash', 'elvish'])('terminal settings may use ${env:NAME}, in %s', async (name) => {
  const upstream = await closedAfter(startUpstream());
  const folder = editor.folder(files);
  // Under the name of a shell that cannot run our script, Bash gets its variables before it starts.
  fs.symlinkSync('/bin/bash', path.join(folder, name));
  const { window, type } = await record(folder, {
    ...withVariables({ ANTHROPIC_BASE_URL: `\${env:NOT_SET}${upstream.url}` }),
    'terminal.integrated.profiles.linux': { mine: { path: path.join(folder, name) } },
    'terminal.integrated.defaultProfile.linux': 'mine',
  });
  await type('sh unhooked.sh');
  await countOf(window.timeline.bars).toBe(1);
});

test('failed calls are shown, and so is a log that can no longer be written', async () => {
  const upstream = await closedAfter(startServer((_request, response) => response.writeHead(401).end('{}')));
  const folder = editor.folder(files);
  const { window, type, status } = await record(folder, withVariables(upstream.env));
  await type('node agent.mjs 3');
  await textOf(status).toContain('Recording: 3 requests, 3 failed');
  await textOf(window.notifications).toContain('model call failed: HTTP 401 from 127.0.0.1');

  const log = logIn(folder);
  fs.rmSync(log);
  fs.mkdirSync(log);
  await type('node agent.mjs');
  await textOf(window.notifications).toContain('The log cannot be written');
  await eventually(() => upstream.received.length).toBe(4);
});

test('a folder where no log can be made is reported before any call', async () => {
  const { window } = await record(editor.folder({ '.cacheblame': 'a file' }), {}, /cannot record in this terminal/);
  await textOf(window.notifications).toContain('cannot record in this terminal');
});

test('a reload says that it has ended the recording, and closing the terminal says nothing', async () => {
  const { window, type, status } = await record(editor.folder(files));
  await window.reload();
  await textOf(window.notifications).toContain('The recording ended');

  await window.notifications.getByRole('button', { name: 'Record in New Terminal' }).click();
  await countOf(status).toBe(1);
  await type('exit');
  await countOf(status).toBe(0);
  await window.reload();
  await window.openTimeline();
  expect(await window.notifications.count()).toBe(0);
});
