import fs from 'node:fs';
import path from 'node:path';
import { agents, late } from './generators/agents.mjs';
import { chains, usageOnly, users } from './generators/production.mjs';
import { Random } from './generators/random.mjs';
import { instructed, questions, unrelated } from './generators/single.mjs';
import { transcripts } from './generators/transcripts.mjs';

const MB = 1e6;
const agent = (about, megabytes, options) => ({ about, bytes: megabytes * MB, generate: agents, ...options });
const sessions = { bytes: 500 * MB, generate: transcripts, sessionBytes: 2.5 * MB };
const inFiles = (about, options) => ({ about, ...sessions, filePerSession: true, ...options });

/** A workload ends at `bytes` or at `requests`. Its other fields are its generator's options. */
export const workloads = {
  agents: agent('Full Anthropic requests: 8 conversations at a time, 2% breaks', 1000),
  python: agent('The same requests, from Python’s `json.dumps`', 1000, { style: 'python' }),
  sorted: agent('The same, with sorted keys', 1000, { style: 'sorted' }),
  small: { about: 'Small requests with nothing in common', bytes: 200 * MB, generate: unrelated },
  transcript: { about: 'Claude Code transcripts, one file', ...sessions },
  transcripts: inFiles('Older transcripts, with usage only'),
  busy: inFiles('The same, with short results and bookkeeping', { isBusy: true, resultLength: [200, 4000] }),
  bulky: inFiles('The same, with tool results of up to 100,000 characters', { resultLength: [200, 100_000] }),
  rebuilt: inFiles('Claude Code transcripts with request records, in 200 files', { withRequests: true }),
  ten: { about: 'Ten requests', generate: agents, conversations: 1, requests: 10, fixedSize: true },
  chat: agent('OpenAI Chat Completions', 1000, { api: 'chat' }),
  responses: agent('OpenAI Responses', 1000, { api: 'responses' }),
  gemini: agent('Gemini', 1000, { api: 'gemini' }),
  streamed: agent('Streamed responses', 1000, { stream: true }),
  images: agent('Base64 images', 1000, { imageRate: 0.15, turns: [20, 60] }),
  chatty: agent('Long conversations of short messages', 1000, {
    turns: [200, 600],
    replyLength: [40, 400],
    resultLength: [40, 800],
  }),
  late: agent('Lines in the order in which calls end', 1000, { generate: late }),
  trace: agent('From claude-trace', 1000, { format: 'trace', stream: true }),
  litellm: agent('From LiteLLM', 1000, { format: 'litellm', api: 'chat' }),
  langfuse: agent('From Langfuse, with JSON in strings', 1000, { format: 'langfuse', api: 'chat' }),
  otlp: agent('OpenTelemetry spans, with JSON in strings', 1000, { format: 'otlp', api: 'chat' }),
  quoted: agent('Our record, with JSON in strings', 1000, { format: 'quoted' }),
  broken: agent('A clock breaks every request', 1000, { breakRate: 1, kinds: ['clock'], firstBreak: 1 }),
  window: agent('A sliding window', 1000, { breakRate: 1, kinds: ['slide'], firstBreak: 30 }),
  crowd: agent('300 conversations at once', 1000, { conversations: 300 }),
  split: agent('A file a conversation, overlapping in time', 1000, { filePerSession: true }),
  questions: { about: 'Questions about long documents', bytes: 1000 * MB, generate: questions },
  instructed: { about: 'Short questions under one long system text', bytes: 1000 * MB, generate: instructed },
  chain: {
    about: 'One chain of 10,000 stored responses',
    generate: chains,
    conversations: 1,
    requests: 10_000,
    textLength: 20,
  },
  chains: {
    about: '300 live chains of 100,000 tokens',
    generate: chains,
    conversations: 300,
    requests: 30_000,
    textLength: 4000,
  },
  million: { about: 'A million lines of usage only', generate: usageOnly, missRate: 0.02, requests: 1e6 },
  misses: {
    about: 'A million lines of usage only, nearly all misses',
    generate: usageOnly,
    missRate: 1,
    requests: 1e6,
  },
  users: { about: '50,000 users of one agent', generate: users, turns: 2, requests: 100_000 },
  named: {
    about: 'The same, with each user’s name before the shared text',
    generate: users,
    turns: 2,
    nameFirst: true,
    requests: 100_000,
  },
  breaks: { about: '100,000 requests that all break', generate: users, turns: 10, hasClock: true, requests: 100_000 },
  problems: {
    about: '20,000 agents that each break',
    generate: users,
    turns: 2,
    hasClock: true,
    ownRules: true,
    requests: 40_000,
  },
};

/**
 * Writes a workload to `target`, a file or, for a file per session, a folder. Returns the right answer: the totals, and
 * the `name:line` of the requests that must have a finding and of those that may.
 */
export function generate(name, target, { scale = 1, seed = 1 } = {}) {
  const workload = workloads[name];
  const [maxBytes, maxRequests] = [workload.bytes, workload.requests].map(
    (most) => (most ?? Infinity) * (workload.fixedSize ? 1 : scale),
  );
  const totals = { requests: 0, input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  const answer = { bytes: 0, totals, breaks: [], unclear: [] };
  const files = new Map();
  const flush = (file) => {
    fs.writeFileSync(file.path, file.pending.splice(0).join(''), { flag: file.flag });
    file.flag = 'a';
  };
  fs.mkdirSync(workload.filePerSession ? target : path.dirname(target), { recursive: true });

  for (const { line, session, usage, broke, earlierLines = 0 } of workload.generate(new Random(seed), {
    ...workload,
    scale,
  })) {
    const key = workload.filePerSession ? path.join(target, `${session}.jsonl`) : target;
    if (!files.has(key)) files.set(key, { path: key, flag: 'w', lines: 0, pending: [] });
    const file = files.get(key);
    if (file.pending.push(`${line}\n`) * line.length > MB / 4) flush(file);
    file.lines++;
    answer.bytes += Buffer.byteLength(line) + 1;
    if (!usage) continue;
    totals.requests++;
    for (const [count, value] of Object.entries(usage)) totals[count] += value;
    if (broke !== false)
      (broke ? answer.breaks : answer.unclear).push(`${path.basename(key)}:${file.lines - earlierLines}`);
    if (answer.bytes >= maxBytes || totals.requests >= maxRequests) break;
  }
  for (const file of files.values()) flush(file);
  return answer;
}
