/** llama.cpp closes connections that it has offered to keep, which once made a proxy fail some calls. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { outcomeOf } from '../../src/providers/response';
import { recording, scratch } from '../recorder/harness';
import { environment } from './environments.mjs';
import { writeTinyModel } from './tiny-model';

const PORT = '18485';

async function startLlama() {
  const home = scratch();
  const model = path.join(home, 'tiny.gguf');
  writeTinyModel(model, ['the', 'order', 'ships']);
  const args = ['--model', model, '--port', PORT, '--threads', '1', '--jinja'];
  const server = spawn(path.join(environment('llama-cpp').bin, 'llama-server'), args, {
    env: { HOME: home },
    stdio: 'ignore',
  });
  const url = `http://127.0.0.1:${PORT}`;
  await vi.waitFor(async () => expect((await fetch(`${url}/health`)).ok).toBe(true), { timeout: 60_000 });
  return { env: { ANTHROPIC_BASE_URL: url }, close: () => server.kill() && once(server, 'exit') };
}

test('calls to llama.cpp, one right after another, all pass the proxy and are logged with their usage', async () => {
  const { url, records } = await recording(startLlama());
  const messages = [{ role: 'user', content: 'the order' }];
  const calls = Object.entries({
    '/v1/chat/completions': { messages, max_tokens: 1 },
    '/v1/messages': { model: 'tiny', messages, max_tokens: 1 },
    '/v1/completions': { prompt: 'the order', max_tokens: 1 },
    '/completion': { prompt: 'the order', n_predict: 1 },
  });
  for (let round = 0; round < 50; round++) {
    for (const [route, body] of calls) {
      const response = await fetch(new URL(route, url), {
        method: 'POST',
        body: JSON.stringify({ ...body, stream: round % 5 > 0 }),
      });
      expect(response.status, await response.text()).toBe(200);
    }
  }
  expect(records().filter(({ response }) => outcomeOf(response).usage?.input > 0)).toHaveLength(200);
});
