/** Pastes the product's advice into small programs, and runs them against a provider on loopback. */
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { frameworks, type Snippet } from '../../../src/source/blame/frameworks';
import { apiFixes } from '../../../src/source/blame/plain-fixes';
import { run, write } from '../../cli/run';
import { scratch } from '../../recorder/harness';
import { startServer, startUpstream } from '../../support/upstream.mjs';
import { closedAfter } from '../hooks/harness';

export type Case = [snippet: Snippet, program: string, check: (sent: object[]) => void];

const named = (name) => frameworks.find((framework) => framework.name.includes(name))!;

/** The snippet of a framework, or of `API`, for a cause. */
export function fix(name, cause, api) {
  const fixes = name === 'API' ? apiFixes : named(name).fixes;
  return fixes.find(({ causes, apis }) => causes.includes(cause) && apis.includes(api));
}

/** The snippet that replaces an option of a framework. */
export const option = (name, key) => named(name).options.find(({ names }) => names.split(' ').includes(key))!.fix;

export const allSnippets = [
  ...apiFixes.map((snippet) => ({ name: 'API', snippet })),
  ...frameworks.flatMap(({ name, fixes, options }) =>
    [...fixes, ...options.flatMap(({ fix }) => fix ?? [])].map((snippet) => ({ name, snippet })),
  ),
];

const CONVERSE = JSON.stringify({
  output: { message: { role: 'assistant', content: [{ text: 'OK' }] } },
  stopReason: 'end_turn',
  usage: { inputTokens: 9, outputTokens: 1, totalTokens: 10 },
  metrics: { latencyMs: 1 },
});

/** The bodies that a program sends, with `code` in the place of `PASTE`. Each also has its `url`. */
export async function sentBy({ PATH, modules }, [command, file], program, code, variables = {}) {
  const upstream = await closedAfter(startUpstream());
  const bedrock = await closedAfter(
    startServer((_, response) => response.writeHead(200, { 'content-type': 'application/json' }).end(CONVERSE)),
  );
  const cwd = scratch();
  write(
    cwd,
    file,
    program.replace('PASTE', () => code),
  );
  if (command === 'node') fs.symlinkSync(modules, path.join(cwd, 'node_modules'));
  const env = {
    PATH,
    ...upstream.env,
    UPSTREAM: upstream.url,
    ANTHROPIC_API_BASE: upstream.url,
    AWS_BEDROCK_RUNTIME_ENDPOINT: bedrock.url,
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: bedrock.url,
    ANTHROPIC_API_KEY: 'dummy',
    OPENAI_API_KEY: 'dummy',
    AWS_ACCESS_KEY_ID: 'dummy',
    AWS_SECRET_ACCESS_KEY: 'dummy',
    AWS_DEFAULT_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    OPENAI_AGENTS_DISABLE_TRACING: '1',
    MASTRA_TELEMETRY_DISABLED: '1',
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
    DO_NOT_TRACK: '1',
    ...variables,
  };
  const ran = await run(command, [file], { cwd, env });
  expect(ran.code, ran.stderr.slice(-1500)).toBe(0);
  const sent = [...upstream.received, ...bedrock.received].map(({ url, body }) => ({ ...JSON.parse(body), url }));
  expect(sent).not.toEqual([]);
  return sent;
}

/** A check that the last request has these fields. */
export const has = (fields) => (sent) => expect(sent.at(-1)).toMatchObject(fields);

/** The breakpoint that covers the whole request: the automatic one, or that on the last block. */
export const endsWithBreakpoint = (ttl?) => (sent) => {
  const { cache_control: automatic, messages } = sent.at(-1);
  const last = messages.at(-1).content.at(-1);
  const breakpoint = automatic ?? last.cache_control ?? last.cachePoint;
  expect(breakpoint?.type).toMatch(/^(?:ephemeral|default)$/);
  expect(breakpoint.ttl ?? '5m').toBe(ttl ?? '5m');
};

/** The static text opens the input, where it can be cached, and not `instructions`. */
export const opensInput = (isMarked) => (sent) => {
  const { instructions, input } = sent.at(-1);
  expect(instructions ?? undefined).toBeUndefined();
  expect(input[0].role).toMatch(/^(?:developer|system)$/);
  expect(JSON.stringify(input[0])).toContain('Be brief.');
  if (isMarked) expect(input[0].content[0].prompt_cache_breakpoint).toEqual({ mode: 'explicit' });
};

export const sameTools = (sent) => {
  const [first, second] = sent.map((body) => JSON.stringify(body.tools ?? body.toolConfig));
  expect(first).toMatch(/find.*pay|pay.*find/);
  expect(second).toBe(first);
};

function cutsIn(sent) {
  const prompts = sent.map(({ messages }) => JSON.stringify(messages).slice(0, -1));
  return prompts.filter((prompt, i) => i > 0 && !prompt.startsWith(prompts[i - 1])).length;
}

export const neverCut = (sent) => expect(cutsIn(sent)).toBe(0);

/** The history is cut, but so seldom that most requests only add to the one before. */
export const seldomCut = (sent) => {
  expect(cutsIn(sent)).toBeGreaterThan(0);
  expect(cutsIn(sent)).toBeLessThanOrEqual(sent.length / 8);
};
