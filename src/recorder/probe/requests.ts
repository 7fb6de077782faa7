/** How the probe writes one prompt for each API. */

import { type Environment, sdks } from '../upstreams';

export interface ProbePrompt {
  tools: string[];
  system: string;
  /** The user's turns. Each but the last has been answered with "OK". */
  turns: string[];
}

interface ProbeApi {
  sdk: (typeof sdks)[keyof typeof sdks];
  path: (model: string) => string;
  keyVariable: string;
  /** Empty where the environment has no key, as a local server may need none. */
  credentials: (env: Environment) => Record<string, string>;
  body: (model: string, prompt: ProbePrompt) => object;
}

export const MAX_OUTPUT = 256;

const schema = { type: 'object', properties: { item: { type: 'string' } } };
const describe = (name: string) => ({ name, description: `Unused. Never call ${name}.` });
const header = (name: string, value: string | undefined) => (value ? { [name]: value } : {});
const bearer = (key: string | undefined) => header('authorization', key && `Bearer ${key}`);
const marked = (text: string) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];

/** Alternating turns, with `last` applied to the newest. */
function dialogue(turns: string[], last: (text: string) => unknown = (text) => text) {
  return turns.flatMap((text, at) =>
    at === turns.length - 1
      ? [{ role: 'user', content: last(text) }]
      : [
          { role: 'user', content: text },
          { role: 'assistant', content: 'OK' },
        ],
  );
}

/** Some endpoints refuse an empty list. */
function some<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

export const probeApis = {
  anthropic: {
    sdk: sdks.anthropic,
    path: () => '/v1/messages',
    keyVariable: 'ANTHROPIC_API_KEY',
    credentials: (env) => ({ ...header('x-api-key', env.ANTHROPIC_API_KEY), ...bearer(env.ANTHROPIC_AUTH_TOKEN) }),
    body: (model, { tools, system, turns }) => ({
      model,
      max_tokens: MAX_OUTPUT,
      tools: some(tools.map((name) => ({ ...describe(name), input_schema: schema }))),
      system: marked(system),
      messages: dialogue(turns, marked),
    }),
  },
  chat: {
    sdk: sdks.openai,
    path: () => '/chat/completions',
    keyVariable: 'OPENAI_API_KEY',
    credentials: (env) => bearer(env.OPENAI_API_KEY),
    body: (model, { tools, system, turns }) => {
      // Behind a gateway, Claude still caches only up to a marker.
      const mark = /claude/i.test(model) ? marked : (text: string) => text;
      return {
        model,
        [/^(gpt-|o\d)/.test(model) ? 'max_completion_tokens' : 'max_tokens']: MAX_OUTPUT,
        tools: some(tools.map((name) => ({ type: 'function', function: { ...describe(name), parameters: schema } }))),
        messages: [{ role: 'system', content: mark(system) }, ...dialogue(turns, mark)],
      };
    },
  },
  responses: {
    sdk: sdks.openai,
    path: () => '/responses',
    keyVariable: 'OPENAI_API_KEY',
    credentials: (env) => bearer(env.OPENAI_API_KEY),
    body: (model, { tools, system, turns }) => ({
      model,
      max_output_tokens: MAX_OUTPUT,
      store: false,
      tools: some(tools.map((name) => ({ type: 'function', ...describe(name), parameters: schema, strict: false }))),
      // Not `instructions`, which newer models never cache.
      input: [{ role: 'developer', content: system }, ...dialogue(turns)],
    }),
  },
  gemini: {
    sdk: sdks.gemini,
    path: (model) => `/v1beta/models/${encodeURIComponent(model.replace(/^models\//, ''))}:generateContent`,
    keyVariable: 'GEMINI_API_KEY',
    credentials: (env) => header('x-goog-api-key', env.GOOGLE_API_KEY ?? env.GEMINI_API_KEY),
    body: (_model, { tools, system, turns }) => ({
      generationConfig: { maxOutputTokens: MAX_OUTPUT },
      tools: some(tools) && [
        { functionDeclarations: tools.map((name) => ({ ...describe(name), parameters: schema })) },
      ],
      systemInstruction: { parts: [{ text: system }] },
      contents: dialogue(turns).map(({ role, content }) => ({
        role: role === 'user' ? role : 'model',
        parts: [{ text: content }],
      })),
    }),
  },
} satisfies Record<string, ProbeApi>;

export type ProbeApiName = keyof typeof probeApis;

/** Names with a vendor's prefix, like any unknown name, belong to a gateway that speaks Chat Completions. */
export function probeApiFor(model: string): ProbeApiName {
  if (model.startsWith('claude')) return 'anthropic';
  if (/^(models\/)?gemini/.test(model)) return 'gemini';
  return /^(gpt-\d|o\d)/.test(model) ? 'responses' : 'chat';
}
