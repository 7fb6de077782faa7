/** Builds generated logs, billed by the independent cache in upstream-cache.mjs, and runs the engine on them. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { PromptCache } from './upstream-cache.mjs';
import { replies } from './upstream-replies.mjs';

const words =
  'order parcel depot route driver invoice refund label weight stock shelf crate delay customs pallet van'.split(' ');

/** About this many tokens of text, the same for the same seed. */
export function prose(seed, tokens) {
  let state = Array.from(String(seed)).reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) >>> 0, 7);
  let text = '';
  for (let count = 1; text.length < tokens * 4; count++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    text += words[state >>> 28] + (count % 36 === 0 ? '.\n' : count % 12 === 0 ? '. ' : ' ');
  }
  return text.trim();
}

export const mark = { cache_control: { type: 'ephemeral' } };
export const text = (words, more = {}) => ({ type: 'text', text: words, ...more });
export const user = (content) => ({ role: 'user', content });
export const assistant = (content) => ({ role: 'assistant', content });

export function tool(name, properties = { id: { type: 'string' }, limit: { type: 'number' } }) {
  return { name, description: prose(name, 300), input_schema: { type: 'object', properties } };
}

/** The messages of a conversation's nth request, counted from 0. The replies are those that `Traffic` gives. */
export function history(turn, { seed = 'a', size = 60 } = {}) {
  const messages = [user(prose(`${seed} question 0`, size))];
  for (let i = 1; i <= turn; i++)
    messages.push(assistant(prose(`${seed} reply ${i}`, size)), user(prose(`${seed} question ${i}`, size)));
  return messages;
}

export const SYSTEM = prose('system', 4000);

/** A well-built request for Claude, with a marker on the system prompt and an automatic one on the last block. */
export function claude(messages, { system = SYSTEM, ...more } = {}) {
  return {
    model: 'claude-sonnet-4-6',
    system: typeof system === 'string' ? [text(system, mark)] : system,
    messages,
    ...mark,
    ...more,
  };
}

export function chat(messages, { system = SYSTEM, ...more } = {}) {
  return {
    model: 'gpt-4.1',
    prompt_cache_key: 'shop',
    messages: [{ role: 'system', content: system }, ...messages],
    ...more,
  };
}

const urls = {
  anthropic: 'https://api.anthropic.com/v1/messages',
  chat: 'https://api.openai.com/v1/chat/completions',
  responses: 'https://api.openai.com/v1/responses',
  gemini: 'https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent',
};

export class Traffic {
  records = [];
  now = Date.parse('2027-01-01T09:00:00Z');
  cache = new PromptCache();

  /** Sends a request `after` seconds on. `billed` overrides counts, and `served` is what the cache is shown instead. */
  send(request, { after = 20, reply = 'Done.', billed = {}, served = request, response = {}, ...envelope } = {}) {
    this.now += after * 1000;
    const api = request.contents
      ? 'gemini'
      : request.input
        ? 'responses'
        : request.model.startsWith('claude')
          ? 'anthropic'
          : 'chat';
    const counts = { ...this.cache.serve(api, served, this.now), output: Math.ceil(reply.length / 4), ...billed };
    const { body } = replies[api]({ id: this.records.length, model: request.model, text: reply, ...counts }, request);
    this.records.push({
      timestamp: new Date(this.now).toISOString(),
      url: urls[api],
      status: 200,
      request,
      response: { ...body, ...response },
      ...envelope,
    });
    return this;
  }

  /** Logs a request that got an error, which no cache saw. */
  fail(request, envelope) {
    this.now += 1000;
    this.records.push({ timestamp: new Date(this.now).toISOString(), url: urls.anthropic, request, ...envelope });
    return this;
  }

  /** Sends `count` requests, each built from its number. */
  each(count, build, options = () => ({})) {
    for (let i = 0; i < count; i++) this.send(build(i), options(i));
    return this;
  }
}

export const toLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

export function scratchFile(name = 'log.jsonl') {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return path.join(folder, name);
}

export async function open(traffic, prices = {}) {
  const file = scratchFile();
  fs.writeFileSync(file, toLines(traffic.records ?? traffic));
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  engine.configure({ roots: [], prices });
  await engine.open([file], { follow: false });
  return engine;
}

export async function analyse(traffic, prices = {}) {
  return (await open(traffic, prices)).report({ requests: true });
}

/** Each finding as "line cause", with "?" after a note, and then its path and byte. */
export async function findings(traffic) {
  const report = await analyse(traffic);
  return report.findings.map(({ line, cause, severity, path, byte }) =>
    [line, cause + (severity === 'note' ? '?' : ''), path, byte].filter((part) => part !== undefined).join(' '),
  );
}

/** Each problem as its cause, with "?" and the reason after a note, and then its number of requests. */
export async function problems(traffic) {
  const report = await analyse(traffic);
  return report.problems.map(
    ({ cause, noteReason, requests }) => `${cause}${noteReason ? `?${noteReason}` : ''} x${requests}`,
  );
}
