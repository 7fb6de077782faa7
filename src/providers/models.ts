/** How each vendor's cache behaves, as data. docs/providers.md gives the same figures. */

import type { JsonObject } from '../common/json';
import type { Api } from './apis';
import type { Endpoint } from './endpoints';
import { isOpenModel, tableName } from './model-name';
import type { Rules, SettingRule, TokenRules } from './rules';
import { cacheKey, salts, setting, templateSettings, thinkingSettings, toolChoice } from './settings';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const tokens = (ratio: number, tools: number, toolPreamble: number, perToolUse = 0): TokenRules => ({
  ratio,
  tools,
  toolPreamble,
  perBlock: 4,
  perToolUse,
});

/** A lifetime that the vendor publishes. */
const lasting = (lifetimeMs: number) => ({ lifetimeMs, maxLifetimeMs: lifetimeMs, assumptions: [] });

/** What chooses the machine or the company that a gateway sends a call to. */
const routing = [
  setting('perhaps', ['/provider']),
  { ...setting('perhaps', ['/session_id']), header: 'x-grok-conv-id', cause: 'cache-key' as const },
];

/** An automatic cache about which nothing is published. */
export const automatic: Rules = {
  writes: 'anywhere',
  minimum: 1024,
  step: 16,
  lookback: 20,
  lifetimeMs: 10 * MINUTE,
  maxLifetimeMs: DAY,
  assumptions: ['lifetime', 'minimum', 'step', 'order'],
  writeFactor: 1,
  longWriteFactor: 1,
  settings: [
    ...salts,
    cacheKey,
    ...thinkingSettings,
    ...templateSettings,
    ...routing,
    toolChoice('perhaps'),
    setting('perhaps', ['/response_format', '/text/format'], '{"type":"text"}'),
    setting('perhaps', ['/enable_search'], 'false'),
  ],
  tokens: tokens(1.02, 1.1, 100),
};

type Defaults = Pick<SettingRule, 'defaults' | 'likelyDefaults'>;

const THINKING_OFF: Defaults = { defaults: ['{"type":"disabled"}'] };
/** From Opus 5 on, thinking is on by default. Anthropic does not say whether naming that keeps the cache. */
const THINKING_ON: Defaults = { defaults: [], likelyDefaults: ['{"type":"adaptive"}'] };

function claudeSettings(effort: Defaults, thinking: Defaults): SettingRule[] {
  return [
    // Anthropic's pages disagree on whether this field is in the key, or only its beta header.
    setting('perhaps', ['/speed'], 'standard'),
    setting('system', ['/output_config/format', '/output_format', '/response_format', '/outputConfig/textFormat']),
    toolChoice('messages'),
    { ...setting('messages', ['/thinking', '/additionalModelRequestFields/thinking', '/reasoning']), ...thinking },
    {
      ...setting('messages', [
        '/output_config/effort',
        '/additionalModelRequestFields/output_config/effort',
        '/reasoning_effort',
      ]),
      ...effort,
    },
    setting('perhaps', ['/inference_geo'], 'global'),
    setting('perhaps', ['/mcp_servers']),
    setting('perhaps', ['/container/skills']),
    ...routing,
  ];
}

const claude: Rules = {
  ...automatic,
  ...lasting(5 * MINUTE),
  writes: 'breakpoints',
  minimum: 512,
  step: 1,
  joinsToolRuns: true,
  longLifetimeMs: HOUR,
  writeFactor: 1.25,
  longWriteFactor: 2,
  readFactor: 0.1,
  keysOnBetas: true,
  settings: claudeSettings({ defaults: ['high'] }, THINKING_OFF),
  tokens: { ...tokens(1.47, 1.52, 320, 25), toolChoice: 100 },
};
const newClaude = {
  ...claude,
  settings: claudeSettings({ defaults: [], likelyDefaults: ['medium', 'high'] }, THINKING_ON),
};
const olderClaude = { ...claude, minimum: 1024, tokens: { ...tokens(1.12, 1.2, 510, 20), toolChoice: 280 } };
const claude3 = { ...olderClaude, dropsThinking: true, tokens: { ...olderClaude.tokens, toolPreamble: 310 } };

/** OpenAI does not say whether naming the default effort keeps the cache. */
const gptSettings = (...likelyDefaults: string[]) => [
  cacheKey,
  { ...setting('tools', ['/reasoning/effort', '/reasoning_effort']), likelyDefaults },
  setting('tools', ['/text/format', '/response_format'], '{"type":"text"}'),
  setting('tools', ['/text/verbosity', '/verbosity'], 'medium'),
  setting('tools', ['/parallel_tool_calls'], 'true'),
  setting('tools', ['/service_tier'], 'auto', 'default'),
  setting('perhaps', ['/reasoning/context'], 'auto'),
  setting('perhaps', ['/prompt/id']),
  setting('perhaps', ['/prompt/version']),
  setting('perhaps', ['/prompt/variables']),
  toolChoice('perhaps'),
  ...routing,
];

const inMemory = { lifetimeMs: 5 * MINUTE, maxLifetimeMs: HOUR };
const retained = { lifetimeMs: 30 * MINUTE, maxLifetimeMs: DAY };

function gptRetention({ prompt_cache_retention: retention }: JsonObject): Partial<Rules> | undefined {
  if (retention === '24h') return retained;
  return retention === 'in_memory' || retention === 'in-memory' ? { ...inMemory, longLifetimeMs: DAY } : undefined;
}

const gpt4: Rules = {
  ...automatic,
  ...inMemory,
  assumptions: ['lifetime'],
  step: 128,
  routesByKey: true,
  cachesReply: true,
  settings: gptSettings('medium'),
  forRequest: gptRetention,
  tokens: tokens(1, 0.79, 10, 6),
};
const gpt5: Rules = { ...gpt4, ...retained, dropsThinking: true, assumptions: ['lifetime', 'minimum'] };
const gpt51 = { ...gpt5, settings: gptSettings('none', 'medium') };
const gpt56: Rules = {
  ...automatic,
  ...lasting(30 * MINUTE),
  writes: 'breakpoints-and-end',
  step: 1,
  lookback: 21,
  joinsToolRuns: true,
  longLifetimeMs: 12 * HOUR,
  writeFactor: 1.25,
  longWriteFactor: 2.5,
  settings: gpt4.settings,
  tokens: gpt4.tokens,
};
const uncached: Rules = { ...automatic, writes: 'never', neverBecause: 'model', assumptions: [] };

const geminiConfig = (name: string, snakeName: string) =>
  setting('perhaps', [
    `/generationConfig/${name}`,
    `/generationConfig/${snakeName}`,
    `/generation_config/${snakeName}`,
    `/config/${name}`,
    `/config/${snakeName}`,
    `/request/generationConfig/${name}`,
  ]);

const gemini: Rules = {
  ...automatic,
  assumptions: ['lifetime', 'step', 'order'],
  minimum: 4096,
  step: 256,
  usualStep: 1024,
  systemFirst: true,
  settings: [
    setting('perhaps', ['/toolConfig', '/tool_config', '/config/toolConfig', '/generation_config/tool_choice']),
    geminiConfig('thinkingConfig', 'thinking_config'),
    geminiConfig('mediaResolution', 'media_resolution'),
    geminiConfig('responseSchema', 'response_schema'),
    geminiConfig('responseJsonSchema', 'response_json_schema'),
    setting('perhaps', ['/generation_config/thinking_level', '/reasoning_effort', '/reasoning']),
    setting('perhaps', ['/response_format']),
    ...routing,
  ],
  tokens: tokens(1.03, 1, 0),
};
const gemini4 = { ...gemini, uncachedTail: 2050 };

const deepSeek: Rules = {
  ...automatic,
  minimum: 64,
  step: 64,
  lifetimeMs: 2 * HOUR,
  maxLifetimeMs: 7 * DAY,
  assumptions: ['lifetime', 'minimum', 'step'],
  systemFirst: true,
  cachesReply: true,
  wholeUnits: true,
  tokens: tokens(1.05, 1.25, 250, 18),
};
const kimi: Rules = {
  ...automatic,
  ...lasting(5 * MINUTE),
  assumptions: ['minimum', 'step', 'order'],
  minimum: 256,
  step: 256,
  longLifetimeMs: HOUR,
  longWriteFactor: 2,
};
const qwen: Rules = {
  ...automatic,
  minimum: 256,
  assumptions: ['lifetime', 'step', 'order'],
  systemFirst: true,
  readFactor: 0.2,
  settings: [...automatic.settings, { ...setting('tools', []), header: 'x-dashscope-session-cache' }],
  tokens: tokens(1.02, 1.25, 110),
  withBreakpoints: {
    ...lasting(5 * MINUTE),
    writes: 'breakpoints',
    minimum: 1024,
    step: 1,
    writeFactor: 1.25,
    readFactor: 0.1,
  },
};
const nova: Rules = {
  ...automatic,
  ...lasting(5 * MINUTE),
  writes: 'breakpoints',
  minimum: 1000,
  step: 1,
  settings: [toolChoice('tools')],
  tokens: tokens(1.25, 1.3, 330, 10),
};
const groq: Rules = { ...automatic, minimum: 128, step: 128, lifetimeMs: 2 * HOUR };

/** The rules of a model's family, for a model that is not listed. */
const unlisted = (rules: Rules): Rules => ({ ...rules, assumptions: ['family'] });

/** A company that serves models. */
interface Operator {
  /** The price library's name for it. */
  name: string;
  hosts: RegExp;
  /** The other names that gateways' logs have for it. */
  aliases?: string[];
}

/** A company that also makes models, and caches them by rules of its own. */
export interface Vendor extends Operator {
  /** The names of its models, as `tableName` spells them. */
  makes: RegExp;
  /**
   * Set if anyone can run its models. Only names that match belong to the vendor's own API: other names get the
   * vendor's rules only on the vendor's host or through a gateway.
   */
  ownApiNames?: RegExp;
  /** The first pattern that matches wins, and the last one matches all. */
  models: [RegExp, Rules][];
}

const ANY = /^/;

const vendors: Vendor[] = [
  {
    name: 'anthropic',
    hosts: /(^|\.)anthropic\.com$/,
    makes: /\bclaude(\b|\d)|^(opus|sonnet|haiku|fable|mythos)(-\d|-preview|$)/,
    models: [
      [/(opus|haiku)-5-5/, { ...claude, settings: claudeSettings({ defaults: ['medium'] }, THINKING_ON) }],
      [
        /sonnet-5-5|opus-5(?!-\d\b)|(fable|mythos)-5(-[12]\b|(?!-\d\b))/,
        { ...claude, settings: claudeSettings({ defaults: ['high'] }, THINKING_ON) },
      ],
      [/opus-4-8|sonnet-5(?!-\d\b)/, { ...claude, minimum: 1024 }],
      [/opus-4-7|mythos-preview/, { ...claude, minimum: 2048, tokens: { ...claude.tokens, toolPreamble: 675 } }],
      [/opus-4-[56]|4-[56]-opus/, { ...olderClaude, minimum: 4096 }],
      [/haiku-4-5|4-5-haiku/, { ...olderClaude, minimum: 4096, dropsThinking: true }],
      [/sonnet-4-6|4-6-sonnet/, olderClaude],
      [/3(-5)?-haiku|haiku-3/, { ...claude3, minimum: 2048 }],
      [/claude-3/, claude3],
      [/(opus|sonnet)-[34]|claude-[34]/, { ...olderClaude, dropsThinking: true }],
      [ANY, unlisted(newClaude)],
    ],
  },
  {
    name: 'openai',
    hosts: /(^|\.)(openai|chatgpt)\.com$/,
    makes: /\b(chat)?gpt-[3-9]|^o[134]\b|^codex-mini/,
    models: [
      [/gpt-35|gpt-3-5|gpt-4(-turbo|-32k|-\d{4}|$)/, uncached],
      [/gpt-4-1\b/, { ...gpt4, ...retained }],
      [/gpt-4/, gpt4],
      [/^o[134]\b|codex-mini/, { ...gpt5, ...inMemory }],
      [/gpt-5-[123]\b/, gpt51],
      [/gpt-5-4\b/, { ...gpt51, step: 512 }],
      [/gpt-5-5\b/, { ...gpt5, step: 2048 }],
      [/gpt-5(?!-[6-9]\b)/, gpt5],
      [/gpt-6-[23]\b/, { ...gpt56, instructionsLast: true }],
      [/gpt-5-6\b|gpt-6(?!-[4-9]\b)/, gpt56],
      [ANY, unlisted({ ...gpt56, instructionsLast: true })],
    ],
  },
  {
    name: 'google',
    hosts: /\.googleapis\.com$/,
    aliases: ['gemini', 'vertex_ai', 'vertex_ai_beta', 'google-vertex'],
    makes: /\bgemini\b/,
    models: [
      [/gemini-2/, { ...gemini, minimum: 2048 }],
      [/gemini-3/, gemini],
      [/gemini-4/, gemini4],
      [ANY, unlisted(gemini)],
    ],
  },
  {
    name: 'x-ai',
    hosts: /(^|\.)x\.ai$/,
    aliases: ['xai'],
    makes: /\bgrok\b/,
    models: [[ANY, { ...automatic, minimum: 128, step: 64, tokens: tokens(1.02, 1.1, 200) }]],
  },
  {
    name: 'aws',
    hosts: /(^|\.)bedrock[^.]*\..*(amazonaws\.com|api\.aws)$/,
    aliases: ['bedrock', 'bedrock_converse', 'amazon-bedrock'],
    makes: /^nova-(\d|micro|lite|pro|premier)/,
    models: [[ANY, nova]],
  },
  {
    name: 'deepseek',
    hosts: /(^|\.)deepseek\.com$/,
    makes: /^deepseek/,
    ownApiNames: /^deepseek-(chat|reasoner|flash)$/,
    models: [[ANY, deepSeek]],
  },
  {
    name: 'moonshotai',
    hosts: /(^|\.)(moonshot\.(ai|cn)|kimi\.com)$/,
    aliases: ['moonshot'],
    makes: /^(kimi|moonshot)/,
    ownApiNames: /^moonshot-|-(latest|preview|highspeed|for-coding)$/,
    models: [[ANY, kimi]],
  },
  {
    name: 'alibaba',
    hosts: /\.aliyuncs\.com$/,
    aliases: ['dashscope'],
    makes: /^qwen/,
    ownApiNames: /-(max|plus|turbo|long)\b|^qwen[\d-]*-flash/,
    models: [[ANY, qwen]],
  },
  {
    name: 'mistral',
    hosts: /(^|\.)mistral\.ai$/,
    makes: /^(mi|code|dev|magi|mini)stral|^pixtral/,
    ownApiNames: /-latest$/,
    models: [[ANY, { ...automatic, minimum: 64, step: 64, readFactor: 0.1, systemFirst: true, cachesReply: true }]],
  },
];

const operators: Operator[] = [
  ...vendors,
  { name: 'azure', hosts: /\.azure\.(com|us|cn)$|\.microsoft\.com$/, aliases: ['azure_ai'] },
  { name: 'openrouter', hosts: /(^|\.)openrouter\.ai$/ },
  { name: 'groq', hosts: /(^|\.)groq\.com$/ },
  { name: 'together', hosts: /(^|\.)together\.(xyz|ai)$/, aliases: ['together_ai'] },
  { name: 'fireworks', hosts: /(^|\.)fireworks\.ai$/, aliases: ['fireworks_ai'] },
  { name: 'cerebras', hosts: /(^|\.)cerebras\.ai$/ },
  { name: 'deepinfra', hosts: /(^|\.)deepinfra\.com$/ },
];

/** LiteLLM calls every server that copies OpenAI's API `openai`, so the log's name counts only without a host. */
export function operatorOf(host: string, provider: string): string | undefined {
  return operators.find(({ name, hosts, aliases }) =>
    host ? hosts.test(host) : name === provider || aliases?.includes(provider),
  )?.name;
}

/** The vendor whose own service answers for this model at this endpoint, as far as the two names show. */
export function vendorOf(model: string, { operator, isPrivate }: Endpoint, viaGateway: boolean): Vendor | undefined {
  const name = tableName(model);
  const maker = vendors.find(
    ({ name: vendor, makes }) => (operator === vendor || !isOpenModel(model)) && makes.test(name),
  );
  if (!maker?.ownApiNames || maker.ownApiNames.test(name) || operator === maker.name) return maker;
  // Another company that hosts an open model caches it by rules of its own.
  return operator === 'openrouter' || (!operator && (viaGateway || !isPrivate)) ? maker : undefined;
}

const families: Record<Api['family'], Rules> = {
  claude: unlisted(newClaude),
  gemini: unlisted(gemini),
  generic: unlisted({ ...automatic, systemFirst: true, cachesReply: true }),
};

/** Where a cloud's minimum differs from the vendor's: the host, the models, and the minimum there. */
const cloudMinimums: [RegExp, RegExp, number][] = [
  [/bedrock/, /opus-4-7/, 4096],
  [/aiplatform/, /gemini-3-(flash|1-pro)-preview/, 6144],
];

/** The rules of a model that a company serves. */
export function hostedRules(
  model: string,
  vendor: Vendor | undefined,
  endpoint: Endpoint,
  family: Api['family'],
): Rules {
  const { operator, host } = endpoint;
  const name = tableName(model);
  const listed = vendor?.models.find(([pattern]) => pattern.test(name))?.[1];
  // An open model is not Claude, even where it is served in the shape of Claude's API.
  const rules = listed ?? (operator === 'groq' ? groq : families[isOpenModel(model) ? 'generic' : family]);
  if (operator === 'anthropic' && endpoint.isChatCompletions)
    return { ...rules, writes: 'never', neverBecause: 'endpoint' };
  if (operator !== 'aws' && operator !== 'google') return rules;
  const minimum = cloudMinimums.find(([hosts, names]) => hosts.test(host) && names.test(name))?.[2] ?? rules.minimum;
  return { ...rules, minimum, joinsToolRuns: false };
}
