import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { resolveLogs } from '../src/extension/log-paths';

const read = (file) => fs.readFileSync(new URL(`../${file}`, import.meta.url), 'utf8');
const readJson = (file) => JSON.parse(read(file));
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const sorted = (items) => [...new Set<string>(items)].sort();
const sourceOf = (...folders) =>
  folders
    .flatMap((folder) =>
      fs
        .readdirSync(new URL(`../src/${folder}`, import.meta.url), { recursive: true })
        .map((name) => `src/${folder}/${String(name)}`),
    )
    .filter((file) => /\.tsx?$/.test(file))
    .map(read)
    .join('\n');

const { contributes } = readJson('package.json');
const english = readJson('package.nls.json');

describe('docs/editor.md', () => {
  const rowsUnder = (heading) => {
    const section = read('docs/editor.md').split(`## ${heading}\n`)[1].split('\n## ')[0];
    return captures(section, /^\| (.*) \|$/gm)
      .slice(2)
      .map((row) => row.split(' | ').map((cell) => cell.trim()));
  };

  test('lists every command', () => {
    const titles = contributes.commands.map(({ title }) => english[title.slice(1, -1)]);
    expect(sorted(rowsUnder('Commands').map(([name]) => name))).toEqual(sorted(titles));
  });

  test('lists every setting with its default', () => {
    const settings = Object.entries(contributes.configuration.properties).map(([id, setting]) => [
      `\`${id}\``,
      `\`${JSON.stringify(setting.default)}\``,
    ]);
    expect(rowsUnder('Settings').map((row) => row.slice(0, 2))).toEqual(settings);
  });
});

test('every command that the manifest or a link names is registered', () => {
  const table = /const commands:[^]*?\n {2}\};/.exec(read('src/extension/main.ts'))[0];
  const named = [
    ...contributes.commands.map(({ command }) => command.replace('cacheblame.', '')),
    ...captures(read('package.nls.json'), /command:cacheblame\.(\w+)/g),
    ...captures(sourceOf('extension'), /'cacheblame\.((?:show|select|explain|copy|replay)\w*)'/g),
  ];
  expect(sorted(captures(table, /^ {4}(\w+)[:,]/gm))).toEqual(sorted(named));
});

describe('the Chinese translation', () => {
  const placeholders = (text) => sorted(captures(text, /(\{\d\}|command:[\w.]+)/g));
  const expectInStep = (originals, translated) => {
    expect(sorted(Object.keys(translated))).toEqual(sorted(Object.keys(originals)));
    for (const [key, text] of Object.entries(originals))
      expect(placeholders(translated[key]), key).toEqual(placeholders(text));
  };

  test('has every string of the manifest', () => {
    expect(sorted(Object.keys(english))).toEqual(sorted(captures(read('package.json'), /"%([\w.]+)%"/g)));
    expectInStep(english, readJson('package.nls.zh-cn.json'));
  });

  test('has every string of the source', () => {
    const source = sourceOf('wording', 'extension', 'webview');
    const strings = captures(source, /\bt\(\s*'([^'\\]*)'/g);
    expect(strings.length, 'each call of t() starts with a plain literal').toBe(source.match(/\bt\(/g).length);
    expectInStep(
      Object.fromEntries(strings.map((text) => [text, text])),
      readJson('media/l10n/bundle.l10n.zh-cn.json'),
    );
  });
});

describe('cacheblame.logs', () => {
  test.each([
    '../secret.jsonl',
    '/etc/*.jsonl',
    '~/.logs',
    'a/../../b',
    '{..,a}/x.jsonl',
    'a/{b,../..}/x',
    '../project-2/x',
  ])('a workspace cannot name %s, but the user can', (name) => {
    const root = '/home/someone/project';
    expect(resolveLogs([{ root, byUser: [], byWorkspace: [name] }])).toEqual({
      sources: [],
      ignored: [{ name, reason: 'outside' }],
    });
    expect(resolveLogs([{ root, byUser: [name], byWorkspace: [] }]).sources).toHaveLength(1);
  });

  test('relative paths start at each folder, and need one', () => {
    const named = { byUser: ['logs', '/var/a.jsonl'], byWorkspace: [] };
    expect(resolveLogs(['/a', '/b'].map((root) => ({ root, ...named }))).sources).toEqual([
      '/a/logs',
      '/var/a.jsonl',
      '/b/logs',
    ]);
    expect(resolveLogs([named])).toEqual({
      sources: ['/var/a.jsonl'],
      ignored: [{ name: 'logs', reason: 'no-folder' }],
    });
  });

  test('takes exclusions and the editor’s variables', () => {
    const byWorkspace = ['${workspaceFolder}/logs', '!logs/old/**', '${workspaceFolder:b}/x', '${nothing}/y'];
    const named = [
      { root: '/a', byUser: [], byWorkspace },
      { root: '/b', byUser: [], byWorkspace: [] },
    ];
    expect(resolveLogs(named)).toEqual({
      sources: ['/a/logs', '!/a/logs/old/**', '/b/x'],
      ignored: [{ name: '${nothing}/y', reason: 'unknown-variable' }],
    });
  });
});
