/** How each provider's cache behaves, as data. docs/causes.md says which figures are assumptions. */

import type { Cause } from '../common/causes';

export type Tier = 'tools' | 'system' | 'messages';

/** A request field that is part of the cache key. */
export interface SettingRule {
  /** The first that the request has is used. */
  pointers: string[];
  /** The first tier that a change loses. Where that is not published, it only explains a miss that nothing else does. */
  loses: Tier | 'perhaps';
  cause: Cause;
  /** Values, as text, that mean the same as leaving it out. */
  defaults: string[];
}

/** How a model's token count relates to an o200k count of the same request. */
export interface TokenRules {
  /** Tokens per o200k token, in text and in the JSON of tool definitions. */
  ratio: number;
  tools: number;
  /** The hidden prompt that any tool brings. */
  toolPreamble: number;
  /** The part of it that says how to choose a tool, which comes after the system prompt. */
  toolChoice?: number;
  /** The wrapping of a text block, and of a tool call or its result. */
  perBlock: number;
  perToolUse: number;
}

/** A rule that the provider does not publish. `family` means all of them, as the model is not listed. */
export type Assumption = 'family' | 'lifetime' | 'minimum' | 'step' | 'order';

export interface Rules {
  /**
   * Where entries are written: only at markers, at markers and the prompt's end, anywhere along the prefix, or
   * nowhere.
   */
  writes: 'markers' | 'markers-and-end' | 'anywhere' | 'never';
  /** Why nothing is cached: the model has no cache, or this endpoint does not use it. */
  neverBecause?: 'model' | 'endpoint';
  minimum: number;
  /** Reads are whole multiples of this. */
  step: number;
  /** The coarser step that reads are seen to take, where none is published. It is used only to predict. */
  usualStep?: number;
  /** How many positions a breakpoint searches, its own included. */
  lookback: number;
  /** A run of tool calls, or of results, is one position. */
  joinsToolRuns?: boolean;
  /** How long an idle entry lasts at least, or usually. */
  lifetimeMs: number;
  /** An entry that was idle for longer is surely gone. Between the two lifetimes, expiry is a guess. */
  maxLifetimeMs: number;
  longLifetimeMs?: number;
  /** What a write costs, as a multiple of the input price, where the price list does not say. */
  writeFactor: number;
  longWriteFactor: number;
  systemFirst?: boolean;
  /** Responses' `instructions` are rendered after the input, and never cached. */
  instructionsLast?: boolean;
  /** The server drops earlier thinking at each new user turn. */
  dropsThinking?: boolean;
  /** The reply is cached as it is generated. */
  cachesReply?: boolean;
  /** A shared prefix is readable only once a request has ended there, or two have parted there. */
  wholeUnits?: boolean;
  /** Without `prompt_cache_key`, requests may land on different machines. */
  routesByKey?: boolean;
  /** Beta headers and the presence of images are in the key. */
  keysOnBetas?: boolean;
  settings: SettingRule[];
  /** Other rules for a request that carries markers. */
  whenMarked?: Partial<Rules>;
  tokens: TokenRules;
  /** The model is not listed, so these are its family's rules. */
  assumed?: boolean;
  assumptions: readonly Assumption[];
  /** The user runs the server. Entries are evicted for room and never by age, and tokens have no price. */
  selfHosted?: boolean;
  /** The last tokens of a prompt, which the server computes again even when all of the prompt is cached. */
  recomputes?: number;
  /** A request that adds fewer tokens than this to its parent does not read this many of the parent's last tokens. */
  uncachedTail?: number;
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

function setting(loses: SettingRule['loses'], pointers: string[], ...defaults: string[]): SettingRule {
  return { loses, pointers, defaults, cause: pointers[0] === '/prompt_cache_key' ? 'cache-key' : 'params-changed' };
}

const toolChoice = (loses: SettingRule['loses']) =>
  setting(loses, ['/tool_choice', '/toolConfig/toolChoice'], 'auto', '{"type":"auto"}', '{"auto":{}}');

const tokens = (ratio: number, tools: number, toolPreamble: number, perToolUse = 0): TokenRules => ({
  ratio,
  tools,
  toolPreamble,
  perBlock: 4,
  perToolUse,
});

const generic: Rules = {
  writes: 'anywhere',
  minimum: 1024,
  step: 16,
  lookback: 20,
  lifetimeMs: 10 * MINUTE,
  maxLifetimeMs: 24 * HOUR,
  assumptions: ['lifetime'],
  writeFactor: 1,
  longWriteFactor: 1,
  settings: [
    setting('tools', ['/cache_salt']),
    setting('tools', ['/prompt_cache_key']),
    setting('perhaps', ['/thinking', '/reasoning', '/reasoning_effort', '/enable_thinking']),
    toolChoice('perhaps'),
  ],
  tokens: tokens(1.02, 1.1, 100),
};

const claude: Rules = {
  ...generic,
  writes: 'markers',
  minimum: 512,
  step: 1,
  joinsToolRuns: true,
  lifetimeMs: 5 * MINUTE,
  maxLifetimeMs: 5 * MINUTE,
  assumptions: [],
  longLifetimeMs: HOUR,
  writeFactor: 1.25,
  longWriteFactor: 2,
  keysOnBetas: true,
  settings: [
    setting('system', ['/speed'], 'standard'),
    setting('system', ['/output_config/format', '/output_format', '/response_format']),
    toolChoice('messages'),
    setting('messages', ['/thinking', '/additionalModelRequestFields/thinking', '/reasoning'], '{"type":"disabled"}'),
    setting('messages', ['/output_config/effort', '/reasoning_effort'], 'high'),
  ],
  tokens: { ...tokens(1.47, 1.52, 320, 25), toolChoice: 100 },
};
const olderClaude = { ...claude, minimum: 1024, tokens: { ...tokens(1.12, 1.2, 510, 20), toolChoice: 280 } };

const claude3 = { ...olderClaude, dropsThinking: true, tokens: { ...olderClaude.tokens, toolPreamble: 310 } };

const gpt: Rules = {
  ...generic,
  step: 128,
  lifetimeMs: 5 * MINUTE,
  routesByKey: true,
  tokens: tokens(1, 0.79, 10, 6),
  cachesReply: true,
  settings: [
    setting('tools', ['/prompt_cache_key']),
    setting('tools', ['/reasoning/effort', '/reasoning_effort']),
    setting('tools', ['/text/format', '/response_format'], '{"type":"text"}'),
    setting('tools', ['/text/verbosity', '/verbosity'], 'medium'),
    setting('tools', ['/parallel_tool_calls'], 'true'),
    setting('tools', ['/service_tier'], 'auto', 'default'),
    toolChoice('perhaps'),
  ],
};
const reasoningGpt = { ...gpt, dropsThinking: true };
const markedGpt: Rules = {
  ...generic,
  writes: 'markers-and-end',
  step: 1,
  lookback: 21,
  joinsToolRuns: true,
  lifetimeMs: 30 * MINUTE,
  maxLifetimeMs: 30 * MINUTE,
  assumptions: [],
  longLifetimeMs: 12 * HOUR,
  writeFactor: 1.25,
  longWriteFactor: 2.5,
  settings: gpt.settings,
  tokens: gpt.tokens,
};

const gemini: Rules = {
  ...generic,
  minimum: 4096,
  step: 256,
  usualStep: 1024,
  systemFirst: true,
  settings: [
    setting('perhaps', ['/toolConfig', '/tool_config']),
    setting('perhaps', ['/generationConfig/thinkingConfig']),
  ],
  tokens: tokens(1.03, 1, 0),
};

/** The first pattern that matches the model's name wins. Names have `-` for `.`, so that gateways' spellings match. */
const models: [RegExp, Rules][] = [
  [/(opus|sonnet|haiku)-5-5|opus-5(?!-\d\b)|(fable|mythos)-5(-[12]\b|(?!-\d\b))/, claude],
  [/opus-4-8|sonnet-5(?!-\d\b)/, { ...claude, minimum: 1024 }],
  [/opus-4-7|mythos-preview/, { ...claude, minimum: 2048, tokens: { ...claude.tokens, toolPreamble: 675 } }],
  [/opus-4-[56]|4-[56]-opus/, { ...olderClaude, minimum: 4096 }],
  [/haiku-4-5|4-5-haiku/, { ...olderClaude, minimum: 4096, dropsThinking: true }],
  [/sonnet-4-6|4-6-sonnet/, olderClaude],
  [/3(-5)?-haiku|haiku-3/, { ...claude3, minimum: 2048 }],
  [/claude-3/, claude3],
  [/(opus|sonnet)-[34]|claude-[34]/, { ...olderClaude, dropsThinking: true }],
  [/claude|opus|sonnet|haiku|fable|mythos/, { ...claude, assumed: true }],

  [/gpt-oss/, { ...generic, minimum: 128, step: 128, lifetimeMs: 2 * HOUR }],
  [/gpt-35|gpt-3-5|gpt-4(-turbo|-32k|-\d{4}|$)/, { ...generic, writes: 'never' }],
  [/gpt-4/, gpt],
  [/gpt-5-4\b/, { ...reasoningGpt, step: 512 }],
  [/gpt-5-5\b/, { ...reasoningGpt, step: 2048, lifetimeMs: 30 * MINUTE }],
  [/gpt-5(?!-[6-9]\b)|\bo[134]\b|codex-mini/, reasoningGpt],
  [/gpt-6-[23]\b/, { ...markedGpt, instructionsLast: true }],
  [/gpt-5-6\b|gpt-6(?!-[4-9]\b)/, markedGpt],
  [/gpt-\d/, { ...markedGpt, instructionsLast: true, assumed: true }],

  [/gemini-2/, { ...gemini, minimum: 2048 }],
  [/gemini-[34]/, gemini],
  [/gemini/, { ...gemini, assumed: true }],

  [
    /deepseek/,
    {
      ...generic,
      minimum: 64,
      step: 64,
      lifetimeMs: 2 * HOUR,
      systemFirst: true,
      cachesReply: true,
      wholeUnits: true,
      tokens: tokens(1.05, 1.25, 250, 18),
    },
  ],
  [
    /kimi|moonshot/,
    { ...generic, minimum: 256, step: 256, lifetimeMs: 5 * MINUTE, longLifetimeMs: HOUR, longWriteFactor: 2 },
  ],
  [
    /qwen/,
    {
      ...generic,
      minimum: 256,
      systemFirst: true,
      tokens: tokens(1.02, 1.25, 110),
      whenMarked: { writes: 'markers', minimum: 1024, step: 1, lifetimeMs: 5 * MINUTE, writeFactor: 1.25 },
    },
  ],
  [/grok/, { ...generic, minimum: 128, step: 64, tokens: tokens(1.02, 1.1, 200) }],
  [
    /nova-/,
    {
      ...generic,
      writes: 'markers',
      minimum: 1000,
      step: 1,
      lifetimeMs: 5 * MINUTE,
      settings: [toolChoice('tools')],
      tokens: tokens(1.25, 1.3, 330, 10),
    },
  ],
];

const families = { claude, gemini, generic: { ...generic, systemFirst: true, cachesReply: true } };

export function rulesFor(model: string, host: string, family: keyof typeof families): Rules {
  const name = model.toLowerCase().replaceAll('.', '-');
  const rules = models.find(([pattern]) => pattern.test(name))?.[1] ?? { ...families[family], assumed: true };
  const marked: Rules = rules.assumed ? { ...rules, assumptions: ['family'] } : rules;
  return /bedrock|googleapis/.test(host) ? { ...marked, joinsToolRuns: false } : marked;
}

/** The lifetime that a request's own options ask for. */
export function withRetention(rules: Rules, retention: unknown): Rules {
  if (retention === '24h' && rules.routesByKey) return { ...rules, lifetimeMs: 30 * MINUTE };
  const inMemory = retention === 'in_memory' || retention === 'in-memory';
  return inMemory && rules.routesByKey ? { ...rules, longLifetimeMs: 24 * HOUR } : rules;
}
