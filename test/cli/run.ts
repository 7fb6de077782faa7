import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { PromptCache } from '../support/upstream-cache.mjs';
import { replies } from '../support/upstream-replies.mjs';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const cliPath = path.join(root, 'dist/cli.js');
export const sample = path.join(root, 'media/sample');

/** Runs a program in `cwd`, which is also its home, with no other environment than `env`. */
export async function run(program, args, { cwd, env = {}, input = '' }) {
  const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { stdout, stderr, code };
}

export const cli = (args, options) => run(process.execPath, [cliPath, ...args], options);

export async function cliJson(args, options) {
  const { stdout, stderr } = await cli([...args, '--json'], options);
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

export function write(folder, name, content) {
  fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  fs.writeFileSync(path.join(folder, name), content);
}

export const RULES = 'Answer briefly, and name the source of each figure that you give. '.repeat(300);

/** The log of one conversation, a turn for each system prompt, with simulated usage unless `answered` is false. */
export function conversation(systems, { answered = true, model = 'claude-opus-5-5', opening = 'Hello' } = {}) {
  const cache = new PromptCache();
  const messages = [];
  const lines = systems.map((system, turn) => {
    const time = Date.UTC(2026, 11, 1, 9, 0, 20 * turn);
    messages.push({ role: 'user', content: turn ? `Question ${turn}` : opening });
    const request = { model, max_tokens: 100, cache_control: { type: 'ephemeral' }, system, messages };
    const { body } = replies.anthropic({
      id: turn,
      model,
      text: 'OK',
      output: 1,
      ...cache.serve('anthropic', request, time),
    });
    const line = JSON.stringify({
      timestamp: new Date(time).toISOString(),
      request,
      response: answered ? body : undefined,
    });
    messages.push({ role: 'assistant', content: 'OK' });
    return `${line}\n`;
  });
  return lines.join('');
}

export const steady = Array(4).fill(RULES);
export const clocked = [1, 2, 3, 4].map((second) => `It is 2026-12-01T09:00:0${second}Z now. ${RULES}`);
