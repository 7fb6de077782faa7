/**
 * Installs the command line outside the checkout, from `npm pack` and from a git URL (the last commit), and runs it.
 * The git install fetches the build's dependencies, so this needs a registry and is not part of `npm test`.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true }));
const npm = (cwd, ...args) => execFileSync('npm', [...args, '--no-audit', '--no-fund'], { cwd, encoding: 'utf8' });

const sample = path.join(scratch, 'sample');
fs.cpSync(path.join(root, 'media/sample'), sample, { recursive: true });
const tarball = npm(root, 'pack', '--silent', '--pack-destination', scratch).trim().split('\n').at(-1);

for (const from of [path.join(scratch, tarball), `git+${pathToFileURL(root).href}`]) {
  const project = fs.mkdtempSync(path.join(scratch, 'project-'));
  fs.writeFileSync(path.join(project, 'package.json'), '{"private": true}');
  npm(project, 'install', '--prefer-offline', from);

  const command = path.join(project, 'node_modules/.bin/cacheblame');
  const env = { PATH: process.env.PATH, HOME: project };
  const json = (...args) => JSON.parse(execFileSync(command, [...args, '--json'], { cwd: sample, env }));
  const [{ cause, source }] = json('report', '--workspace', '.').problems;
  assert.deepEqual([cause, source.file, source.confidence], ['volatile-time', 'prompt.mjs', 'high']);
  // With no log, this loads the tokenizer.
  assert.ok(json('sections', 'log-reader.mjs').sections[0].tokens > 0);
  console.log(`Installed from ${from} and blamed ${source.file}:${source.line}.`);
}
