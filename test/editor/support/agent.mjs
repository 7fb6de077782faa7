/** A small agent's source, and the log that it would write. */

import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { PromptCache } from '../../support/upstream-cache.mjs';
import { replies } from '../../support/upstream-replies.mjs';

export const LOG = '.cacheblame/run.jsonl';
export const INTRO = '你是仓库助手 📦 and you answer briefly.\nThe warehouse clock reads ';

export const rules = Array.from(
  { length: 240 },
  (_, index) =>
    `Rule ${index + 1}: crates on shelf ${(index * 37) % 101} leave through door ${(index * 13) % 17} once counted.`,
).join('\n');

/** The clock enters the prompt on line 9, and is computed on line 7. */
export const promptSource = `from datetime import datetime

RULES = open("rules.md").read()


def system_prompt():
    now = datetime.now().strftime("%Y-%m-%d %H:%M:%S")
    return f"""你是仓库助手 📦 and you answer briefly.
The warehouse clock reads {now} at the loading dock.
{RULES}"""
`;

export const sources = { 'prompt.py': promptSource, 'rules.md': rules };

export const systemAt = (clock) => `${INTRO}2026-03-02 ${clock} at the loading dock.\n${rules}`;

/** One conversation with a provider that caches as Anthropic does. */
export class Agent {
  messages = [];
  /** Set this to write the log of a recording. */
  run;

  constructor({
    model = 'claude-sonnet-4-5',
    question = 'Where is crate',
    time = Date.parse('2026-03-02T09:00:00Z'),
    system = systemAt('09:00:00'),
  } = {}) {
    Object.assign(this, { model, question, time, system, cache: new PromptCache() });
  }

  /** The log line of the next request. A changed system prompt stays changed. */
  next({ system = this.system, afterMs = 20_000 } = {}) {
    this.system = system;
    this.time += afterMs;
    const number = this.messages.length / 2 + 1;
    const text = `${this.question} ${number}? ${'It was on the manifest this morning. '.repeat(12)}`;
    const marked = (content) => [{ type: 'text', text: content, cache_control: { type: 'ephemeral' } }];
    const request = {
      model: this.model,
      max_tokens: 200,
      system: marked(system),
      messages: [...this.messages, { role: 'user', content: marked(text) }],
    };
    const answer = `Crate ${number} is on its shelf.`;
    const counts = this.cache.serve('anthropic', request, this.time);
    const id = `${hash('sha1', this.question).slice(0, 6)}-${this.time}`;
    const response = replies.anthropic({ id, model: this.model, text: answer, output: 9, ...counts }, request).body;
    this.messages.push(
      { role: 'user', content: [{ type: 'text', text }] },
      { role: 'assistant', content: [{ type: 'text', text: answer }] },
    );
    const timestamp = new Date(this.time).toISOString();
    return `${JSON.stringify({ timestamp, url: 'https://api.anthropic.com/v1/messages', status: 200, run: this.run, request, response })}\n`;
  }

  healthy(count) {
    return Array.from({ length: count }, () => this.next()).join('');
  }

  ticking(...clocks) {
    return clocks.map((clock) => this.next({ system: systemAt(clock) })).join('');
  }
}

/** The agent's files with a log of six requests, of which the fourth and the sixth are broken by the clock. */
export function brokenAgent(agent = new Agent()) {
  return {
    ...sources,
    [LOG]: agent.healthy(3) + agent.ticking('09:07:30') + agent.healthy(1) + agent.ticking('09:08:10'),
  };
}

/** An agent that shares no prompt with the first, and so no cache. */
export function otherAgent(name, options) {
  return new Agent({ question: name, system: `You are ${name}.\n${rules.replaceAll('crates', name)}`, ...options });
}

/** A transcript as Claude Code writes it: the user's first words, then `count` replies. */
export function transcript(cwd, count, { id = 'session', prompt = 'Hello', ...more } = {}) {
  const at = (index) => ({
    sessionId: id,
    cwd,
    uuid: `${id}-${more.agentId}-${index}`,
    timestamp: new Date(1772442000000 + index * 20_000 + (more.agentId ? 5000 : 0)).toISOString(),
    ...more,
  });
  const reply = (index) => ({
    type: 'assistant',
    ...at(index),
    message: {
      id: `msg_${id}_${more.agentId}_${index}`,
      role: 'assistant',
      model: 'claude-sonnet-4-5',
      content: [{ type: 'text', text: 'Done.' }],
      usage: {
        input_tokens: 3,
        cache_creation_input_tokens: index ? 500 : 9500,
        cache_read_input_tokens: index && 9000 + 500 * index,
        output_tokens: 9,
      },
    },
  });
  const asked = { type: 'user', ...at(-1), message: { role: 'user', content: prompt } };
  return [asked, ...Array.from({ length: count }, (_, index) => reply(index))]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
}

export function append(folder, lines, file = LOG) {
  fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
  fs.appendFileSync(path.join(folder, file), lines);
}
