import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { cli, run, write } from '../../cli/run';
import { environment } from '../environments.mjs';

const [oldest, nodeSdks, pythonSdks] = ['oldest-runtimes', 'node-sdks', 'python-sdks'].map(environment);

export const runtimes = {
  'Node 20': { ...oldest, program: 'node' },
  'Node 22': { ...nodeSdks, program: 'node' },
  'Python 3.10': { ...oldest, program: 'python' },
  'Python 3.12': { ...pythonSdks, program: 'python' },
};

export async function closedAfter(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

export const hasLine = (list = '', line) =>
  list.split(',').some((range) => Number(range.split('-')[0]) <= line && line <= Number(range.split('-').at(-1)));

/** A folder with these files, whose name has a space, and ways to run a command there. */
export function project(runtime, files, variables = {}) {
  const { PATH, modules, program } = runtimes[runtime] ?? runtime;
  const cwd = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame 项目 ')));
  onTestFinished(() => fs.rmSync(cwd, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) write(cwd, name, content);
  if (program === 'node') fs.symlinkSync(modules, path.join(cwd, 'node_modules'));
  const options = { cwd, env: { PATH, NODE_PATH: oldest.modules, ...variables } };
  const logs = () =>
    fs
      .readdirSync(path.join(cwd, '.cacheblame'))
      .filter((name) => name.endsWith('.jsonl'))
      .map((name) => path.join(cwd, '.cacheblame', name));
  const seen = new Set();
  return {
    cwd,
    program,
    plain: ([command, ...args]) => run(command, args, options),
    /** Also returns the logs that this recording made, and their records. */
    async record(command, flags = []) {
      const ran = await cli(['record', ...flags, '--', ...command], options);
      const made = logs().filter((log) => !seen.has(log));
      for (const log of made) seen.add(log);
      const lines = made.flatMap((log) => fs.readFileSync(log, 'utf8').split('\n').filter(Boolean));
      return { ...ran, logs: made, records: lines.map((line) => JSON.parse(line)) };
    },
  };
}
