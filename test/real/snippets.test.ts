import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, RULES, root } from '../cli/run';
import { startUpstream } from '../support/upstream.mjs';
import { closedAfter, project } from './hooks/harness';

const page = fs.readFileSync(path.join(root, 'docs/logging.md'), 'utf8');
const snippet = (heading) => new RegExp(`## ${heading}\\n[^]*?\`\`\`\\w+\\n([^]*?)\`\`\``).exec(page)[1];

const key = 'sk-test-0123456789abcdef';
const user = { role: 'user', content: 'Hello' };
const system = { role: 'system', content: [{ type: 'text', text: RULES, cache_control: { type: 'ephemeral' } }] };
const claude = JSON.stringify({ model: 'claude-opus-5-5', max_tokens: 9, system: system.content, messages: [user] });
const gpt = JSON.stringify({
  model: 'gpt-5',
  input: [
    { role: 'system', content: RULES.toUpperCase() },
    { ...user, content: 'Another task' },
  ],
});

/** Runs a script that calls each API once plainly and once streamed, and expects every second call to hit. */
async function check(runtime, name, script, calls) {
  const upstream = await closedAfter(startUpstream());
  const env = { ...upstream.env, ANTHROPIC_API_BASE: upstream.url, ANTHROPIC_API_KEY: key, OPENAI_API_KEY: key };
  const { cwd, program, plain } = project(
    runtime,
    { [name]: script },
    { ...env, LITELLM_LOCAL_MODEL_COST_MAP: 'True' },
  );
  fs.mkdirSync(path.join(cwd, '.cacheblame'));
  const ran = await plain([program, name]);
  expect(ran.code, ran.stderr).toBe(0);

  const { requests, skipped, problems } = await cliJson(['report', '--requests'], { cwd });
  expect(requests).toHaveLength(calls);
  expect(requests.map(({ usage }) => usage.cacheRead > 4000)).toEqual(requests.map((_, at) => at % 2 === 1));
  expect(requests.map(({ expectedRead }) => expectedRead > 4000)).toEqual(requests.map((_, at) => at % 2 === 1));
  expect([...skipped, ...problems]).toEqual([]);
  expect(fs.readFileSync(path.join(cwd, '.cacheblame/calls.jsonl'), 'utf8')).not.toContain(key);
}

test('the Node snippet logs both SDKs', () =>
  check(
    'Node 22',
    'main.mjs',
    `${snippet('Node')}
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
const apis = [[new Anthropic({ fetch: loggedFetch }).messages, ${claude}], [new OpenAI({ fetch: loggedFetch }).responses, ${gpt}]];
for (const [api, body] of apis) {
  await api.create(body);
  for await (const event of await api.create({ ...body, stream: true }));
}`,
    4,
  ));

test('the Python snippet logs both SDKs', () =>
  check(
    'Python 3.12',
    'main.py',
    `${snippet('Python')}
import anthropic, openai
claude = anthropic.Anthropic(http_client=anthropic.DefaultHttpxClient(event_hooks=HOOKS)).messages
gpt = openai.OpenAI(http_client=openai.DefaultHttpxClient(event_hooks=HOOKS)).responses
for api, body in [(claude, ${claude}), (gpt, ${gpt})]:
    api.create(**body)
    list(api.create(**body, stream=True))`,
    4,
  ));

test('the LiteLLM snippet logs what the provider was sent', () =>
  check(
    'Python 3.12',
    'main.py',
    `${snippet('LiteLLM')}
import asyncio
body = ${JSON.stringify({ model: 'anthropic/claude-opus-5-5', max_tokens: 9, messages: [system, user] })}
litellm.completion(**body)
list(litellm.completion(**body, stream=True))
body["messages"][0]["content"][0]["text"] = "Something else entirely. " * 1000
body["messages"][1]["content"] = "Another task"
async def main():
    await litellm.acompletion(**body)
    [chunk async for chunk in await litellm.acompletion(**body, stream=True)]
    await asyncio.sleep(2)  # The callbacks run in the background.
asyncio.run(main())`,
    4,
  ));
