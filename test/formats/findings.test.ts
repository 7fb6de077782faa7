import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { at, chatUsage, START } from './read-log';
import { transcript } from './transcript-lines';

const RULES = 'Answer in plain words, and check each claim against the files. '.repeat(400);
const system = (clock) => `The time is 10:0${clock}:00. ${RULES}`;

async function analyse(records) {
  const folder = mkdtempSync(join(tmpdir(), 'formats-'));
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => {
    engine.close();
    rmSync(folder, { recursive: true });
  });
  writeFileSync(join(folder, 'log.jsonl'), records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  await engine.open([folder], { follow: false });
  const { findings } = await engine.report({ requests: false });
  return { engine, findings };
}

const history = (turn) =>
  Array.from({ length: 2 * turn + 1 }, (_, i) => ({ role: i % 2 ? 'assistant' : 'user', content: `Message ${i}.` }));

/** A request with its records and its reply. */
function recorded({ reply }, turn, { tail = history(turn).map((_, i) => `h${i}`) } = {}) {
  return [
    { type: 'api-request-shape', shapeHash: `s${turn}`, shape: { system: [{ type: 'text', text: system(turn) }] } },
    ...history(turn).map((message, i) => ({ type: 'api-request-blob', hash: `h${i}`, message })),
    {
      type: 'api-request',
      id: `r${turn}`,
      timestamp: at(turn * 30),
      shapeHash: `s${turn}`,
      params: { model: 'claude-opus-5-5', betas: ['a', 'b'] },
      keep: 0,
      tail,
      cacheControl: [{ path: ['system', 0], value: { type: 'ephemeral' } }],
    },
    reply(turn, [10, 0, 6000, 5], { requestRef: `r${turn}`, timestamp: at(turn * 30 + 2) }),
  ];
}

test('Claude Code’s request records lead to the changed byte', async () => {
  const lines = transcript();
  const { engine, findings } = await analyse([0, 1].flatMap((turn) => recorded(lines, turn)));
  expect(findings).toMatchObject([{ cause: 'volatile-time', path: '/system/0/text', byte: 16 }]);
  const { after } = engine.diff(findings[0].turn);
  expect(after.text.slice(after.start - 4, after.start + 1)).toBe('10:01');
});

test('a request that is rebuilt a second time still has its betas', async () => {
  const lines = transcript();
  const { engine } = await analyse([0, 1, 2].flatMap((turn) => recorded(lines, turn)));
  const { before, after } = engine.diff(2, { against: 0 });
  for (const { text } of [before, after]) expect(text).toContain('anthropic-beta: a, b');
});

test('a request whose messages are not found has usage only', async () => {
  const lines = transcript();
  const { engine, findings } = await analyse([0, 1].flatMap((turn) => recorded(lines, turn, { tail: ['unknown'] })));
  expect([engine.overview().hasPrompts, engine.turn(1).hasPrompt]).toEqual([false, false]);
  expect(findings).toMatchObject([{ cause: 'unknown' }]);
});

test('spans with content lead to the changed byte', async () => {
  const spans = [0, 1].map((turn) => ({
    traceId: 't',
    spanId: `s${turn}`,
    startTimeUnixNano: `${START + turn * 30_000}000000`,
    attributes: {
      'gen_ai.request.model': 'gpt-5',
      'gen_ai.usage.input_tokens': 6000 + turn * 20,
      'gen_ai.usage.cache_read.input_tokens': 0,
      'gen_ai.system_instructions': system(turn),
      'gen_ai.input.messages': JSON.stringify(history(turn)),
    },
  }));
  const { findings } = await analyse([{ resourceSpans: [{ scopeSpans: [{ spans }] }] }]);
  expect(findings).toMatchObject([{ cause: 'volatile-time', byte: 16 }]);
});

test('what LiteLLM cut is no divergence', async () => {
  const rows = [0, 1].map((turn) => {
    const content = `${RULES.slice(0, 700 + turn)}... (litellm_truncated skipped ${20_000 + turn} chars) ...${turn}`;
    return {
      request_id: `r${turn}`,
      call_type: 'acompletion',
      startTime: at(turn * 30),
      model: 'gpt-5',
      metadata: { usage_object: chatUsage(6000 + turn * 20, 0, 5) },
      proxy_server_request: { messages: [{ role: 'system', content }, ...history(turn)] },
    };
  });
  const { findings } = await analyse(rows);
  expect(findings.map(({ cause, severity }) => [cause, severity])).toEqual([['unknown', 'note']]);
});
