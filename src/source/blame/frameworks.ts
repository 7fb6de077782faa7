/**
 * What the frameworks do to a prompt, as data. Each name was read in the framework's source. Names are compared without
 * case and underscores, so one row serves the Python and the JavaScript edition.
 */

import type { Cause } from '../../common/causes';
import type { ApiName, BlameQuery, Fix } from '../types';

/** Code to paste, by the family of the program's language. */
export interface Snippet extends Partial<Record<'javascript' | 'python', string>> {
  action: Fix['action'];
  /** Matches the plain name of a key or a call that shows that the program does this already. */
  done?: RegExp;
}

/** An option, a helper or a middleware that changes what is sent. */
export interface Option {
  /** Keys, or the names of functions and classes, separated by spaces. */
  names: string;
  causes: Cause[];
  /** Text that the framework writes because of the option. The changed string must hold it. */
  writes?: RegExp;
  /** The framework does this by default, and the name only turns the feature on. */
  byDefault?: true;
  /** The key of a template that the framework fills with whatever the option chooses. */
  fills?: string;
  /** The option keeps the newest messages, up to a limit. */
  isWindow?: true;
  /** The option has its effect when the option is turned off. */
  whenOff?: true;
  /** A constant cannot cause the change. */
  onlyComputed?: true;
  /** Without a fix of its own, the advice is to remove the option. */
  fix?: Snippet;
}

export interface Framework {
  name: string;
  /** The modules by which a program imports it. */
  modules: RegExp;
  options: Option[];
  /** The fixes that need no faulty option: for a cause, on some APIs. */
  fixes: (Snippet & { causes: Cause[]; apis: ApiName[]; when?: (query: BlameQuery) => boolean })[];
}

const DROPPED: Cause[] = ['history-truncated', 'history-edited'];
const TOOLS: Cause[] = ['tools-changed', 'tools-reordered'];
const SYSTEM: Cause[] = ['system-changed', 'volatile-time', 'volatile-id'];
const ROUTED: Cause[] = ['model-changed', 'upstream-changed'];
export const UNMARKED: Cause[] = ['no-breakpoint', 'breakpoint-misplaced', 'lookback-exceeded'];

export const hasOpenAiBreakpoints = ({ cache }: BlameQuery) => cache?.writes === 'breakpoints-and-end';
export const canLast =
  (hours: number) =>
  ({ cache }: BlameQuery) =>
    cache?.longLifetimeMs === hours * 3_600_000;

/** Mastra 1.85 loads little more than `maxTokens - atMaxRemoveTokens`, so its window slides from that size on. */
const MASTRA_HISTORY =
  '// The history stays whole up to this size. Start a new thread before it is reached.\nmessageHistory: { maxTokens: 150_000, atMaxRemoveTokens: 0 }';
const LITELLM_BREAKPOINTS =
  'cache_control_injection_points=[\n    {"location": "message", "role": "system"},\n    {"location": "message", "index": -1},\n]';

/** A framework that is built on another comes before it. */
export const frameworks: Framework[] = [
  {
    name: 'Mastra',
    modules: /^@mastra\//,
    options: [
      {
        names: 'workingMemory',
        causes: SYSTEM,
        writes: /working_memory/i,
        fix: {
          action: 'replace',
          javascript: 'workingMemory: { enabled: true, useStateSignals: true }',
          done: /^usestatesignals$/,
        },
      },
      {
        names: 'semanticRecall',
        causes: [...SYSTEM, ...DROPPED],
        fix: { action: 'replace', javascript: 'semanticRecall: false' },
      },
      { names: 'observationalMemory', causes: ['system-changed', ...DROPPED], byDefault: true },
      {
        names: 'lastMessages',
        isWindow: true,
        causes: DROPPED,
        fix: { action: 'replace', javascript: MASTRA_HISTORY, done: /^atmaxremovetokens$/ },
      },
      {
        names: 'messageHistory TokenLimiter TokenLimiterProcessor',
        isWindow: true,
        causes: DROPPED,
        fix: { action: 'replace', javascript: MASTRA_HISTORY, done: /^atmaxremovetokens$/ },
      },
      {
        names: 'Memory',
        isWindow: true,
        causes: ['history-truncated'],
        byDefault: true,
        fix: {
          action: 'add',
          javascript: `options: {\n${MASTRA_HISTORY.replace(/^/gm, '  ')},\n}`,
        },
      },
      { names: 'ToolCallFilter', causes: DROPPED },
      { names: 'ToolSearchProcessor SkillSearchProcessor activeTools', causes: TOOLS },
      { names: 'PIIDetector RegexFilterProcessor', causes: ['history-edited'], byDefault: true },
      { names: 'prepareStep', causes: [...DROPPED, ...TOOLS, ...ROUTED, 'params-changed'], byDefault: true },
      { names: 'ModelSelectionProcessor', causes: ROUTED },
      { names: 'UnicodeNormalizer', causes: ['whitespace'] },
    ],
    fixes: [
      {
        causes: UNMARKED,
        apis: ['anthropic'],
        action: 'add',
        javascript: "defaultOptions: { providerOptions: { anthropic: { cacheControl: { type: 'ephemeral' } } } }",
      },
    ],
  },
  {
    name: 'the OpenAI Agents SDK',
    modules: /^@openai\/agents|^agents(?:\.|$)/,
    options: [
      { names: 'isEnabled toolFilter', causes: TOOLS, onlyComputed: true },
      { names: 'ToolOutputTrimmer removeAllTools nestHandoffHistory', causes: DROPPED },
      { names: 'OpenAIResponsesCompactionSession', causes: DROPPED, byDefault: true },
      { names: 'SessionSettings', isWindow: true, causes: ['history-truncated'] },
      {
        names: 'callModelInputFilter sessionInputCallback inputFilter handoffInputFilter',
        causes: DROPPED,
        byDefault: true,
      },
      {
        names: 'toolChoice',
        causes: ['params-changed'],
        writes: /tool_choice/,
        fix: {
          action: 'replace',
          javascript: "modelSettings: { toolChoice: 'auto' }",
          python: 'model_settings=ModelSettings(tool_choice="auto")',
        },
      },
      {
        names: 'instructions',
        causes: ['never-cached'],
        fix: {
          action: 'replace',
          javascript:
            '// Leave `instructions` out of the agent, and start the input with the text.\nawait run(agent, [system(instructions), ...history]);',
          python:
            '# Leave `instructions` out of the agent, and start the input with the text.\nawait Runner.run(agent, [{"role": "developer", "content": instructions}, *history])',
        },
      },
    ],
    fixes: [
      {
        causes: ['ttl-expired'],
        apis: ['responses'],
        when: canLast(12),
        action: 'add',
        javascript: "modelSettings: { promptCacheOptions: { ttl: '12h' } }",
        python: 'model_settings=ModelSettings(extra_body={"prompt_cache_options": {"ttl": "12h"}})',
      },
      {
        causes: ['ttl-expired'],
        apis: ['responses', 'chat'],
        when: canLast(24),
        action: 'replace',
        javascript: "modelSettings: { promptCacheRetention: '24h' }",
        python: 'model_settings=ModelSettings(prompt_cache_retention="24h")',
      },
    ],
  },
  {
    name: 'the AI SDK',
    modules: /^ai$|^@ai-sdk\//,
    options: [
      { names: 'pruneMessages splitMessages', causes: DROPPED },
      {
        names: 'activeTools filterActiveTools',
        onlyComputed: true,
        causes: ['tools-changed'],
        fix: {
          action: 'replace',
          javascript:
            '// Send every tool on every step, and refuse a call in `execute` when the step does not allow it.\nactiveTools: undefined',
        },
      },
      { names: 'sendReasoning', causes: ['history-edited'], whenOff: true },
      { names: 'toolOrder', causes: ['tools-reordered'], onlyComputed: true },
      { names: 'prepareStep', causes: [...DROPPED, ...TOOLS, ...ROUTED, 'params-changed'], byDefault: true },
      { names: 'toolSearch', causes: ['tools-changed'], byDefault: true },
    ],
    fixes: [
      {
        causes: UNMARKED,
        apis: ['anthropic'],
        action: 'add',
        javascript: "providerOptions: { anthropic: { cacheControl: { type: 'ephemeral' } } }",
      },
      {
        causes: UNMARKED,
        apis: ['bedrock'],
        action: 'add',
        javascript: "// On the last message:\nproviderOptions: { bedrock: { cachePoint: { type: 'default' } } }",
      },
      {
        causes: [...UNMARKED, 'never-cached'],
        apis: ['responses', 'chat'],
        when: hasOpenAiBreakpoints,
        action: 'add',
        javascript:
          "instructions: {\n  role: 'system',\n  content: staticText,\n  providerOptions: { openai: { promptCacheBreakpoint: { mode: 'explicit' } } },\n}",
      },
      {
        causes: ['ttl-expired'],
        apis: ['anthropic'],
        action: 'replace',
        javascript: "cacheControl: { type: 'ephemeral', ttl: '1h' }",
        done: /^ttl$/,
      },
      {
        causes: ['ttl-expired'],
        apis: ['responses'],
        when: canLast(12),
        action: 'add',
        javascript: "providerOptions: { openai: { promptCacheOptions: { ttl: '12h' } } }",
      },
      {
        causes: ['cache-key'],
        apis: ['responses', 'chat'],
        action: 'replace',
        javascript: 'providerOptions: { openai: { promptCacheKey: conversationId } }',
      },
      {
        causes: ['tools-reordered'],
        apis: ['anthropic', 'responses', 'chat', 'gemini', 'bedrock'],
        action: 'add',
        javascript: 'toolOrder: Object.keys(tools).sort()',
        done: /^toolorder$/,
      },
    ],
  },
  {
    name: 'LangChain',
    modules: /^@?lang(?:chain|graph)|^deepagents/,
    options: [
      {
        names: 'trimMessages',
        isWindow: true,
        causes: DROPPED,
        fix: {
          action: 'replace',
          javascript:
            'middleware: [summarizationMiddleware({ model, trigger: { tokens: 100_000 }, keep: { messages: 20 } })]',
          python: 'middleware=[SummarizationMiddleware(model, trigger=("tokens", 100_000), keep=("messages", 20))]',
          done: /^summarizationmiddleware$/,
        },
      },
      { names: 'filterMessages RemoveMessage', causes: DROPPED },
      { names: 'nMessages ConversationBufferWindowMemory BufferWindowMemory', causes: DROPPED, isWindow: true },
      { names: 'exampleSelector', fills: 'examplePrompt', causes: ['system-changed', ...DROPPED] },
      { names: 'piiMiddleware piiRedactionMiddleware', causes: ['history-edited'], byDefault: true },
      { names: 'piiRedactionMiddleware', causes: ['volatile-id', 'history-edited'], writes: /\[REDACTED_\w+\]/ },
      { names: 'minMessagesToCache', causes: ['no-breakpoint'] },
      { names: 'enableCaching', causes: ['no-breakpoint'], whenOff: true },
      { names: 'mergeMessageRuns', causes: ['history-edited', 'breakpoint-misplaced'], byDefault: true },
      {
        names: 'ClearToolUsesEdit contextEditingMiddleware',
        causes: DROPPED,
        fix: {
          action: 'replace',
          javascript: 'new ClearToolUsesEdit({ trigger: { tokens: 100_000 } })',
          python: 'ClearToolUsesEdit(trigger=100_000, clear_at_least=50_000)',
        },
      },
      { names: 'summarizationMiddleware', causes: DROPPED, byDefault: true },
      { names: 'llmToolSelectorMiddleware', causes: TOOLS },
      {
        names: 'modelRouterMiddleware openAIModelRouterMiddleware modelFallbackMiddleware withFallbacks',
        causes: ROUTED,
      },
      { names: 'dynamicSystemPromptMiddleware', causes: SYSTEM, byDefault: true },
    ],
    fixes: [
      {
        causes: UNMARKED,
        apis: ['anthropic'],
        action: 'add',
        javascript: 'middleware: [anthropicPromptCachingMiddleware()]',
        python: '# Import it from langchain_anthropic.middleware.\nmiddleware=[AnthropicPromptCachingMiddleware()]',
        done: /^anthropicpromptcachingmiddleware$/,
      },
      {
        causes: UNMARKED,
        apis: ['bedrock'],
        action: 'add',
        javascript: 'middleware: [bedrockPromptCachingMiddleware()]',
        done: /^bedrockpromptcachingmiddleware$/,
      },
      {
        causes: ['ttl-expired'],
        apis: ['anthropic'],
        action: 'replace',
        javascript: "anthropicPromptCachingMiddleware({ ttl: '1h' })",
        python: 'AnthropicPromptCachingMiddleware(ttl="1h")',
        done: /^ttl$/,
      },
    ],
  },
  {
    name: 'Pydantic AI',
    modules: /^pydantic_ai/,
    options: [
      { names: 'ProcessHistory historyProcessors', causes: DROPPED, byDefault: true },
      {
        names: 'PrepareTools FilteredToolset PreparedToolset filtered prepared prepare',
        causes: TOOLS,
        byDefault: true,
      },
      { names: 'FallbackModel SelectModel', causes: ROUTED },
    ],
    fixes: [
      {
        causes: UNMARKED,
        apis: ['anthropic'],
        action: 'add',
        python: 'model_settings=AnthropicModelSettings(anthropic_cache=True)',
        done: /^anthropiccache$/,
      },
      {
        causes: UNMARKED,
        apis: ['bedrock'],
        action: 'add',
        python: 'model_settings=BedrockModelSettings(bedrock_cache_messages=True)',
        done: /^bedrockcachemessages$/,
      },
      {
        causes: ['ttl-expired'],
        apis: ['anthropic'],
        action: 'replace',
        python: 'model_settings=AnthropicModelSettings(anthropic_cache="1h")',
      },
      {
        causes: ['cache-key'],
        apis: ['responses', 'chat'],
        action: 'replace',
        python: 'model_settings=OpenAIResponsesModelSettings(openai_prompt_cache_key=conversation_id)',
      },
    ],
  },
  {
    name: 'LiteLLM',
    modules: /^litellm/,
    options: [
      {
        names: 'routingStrategy',
        causes: [...ROUTED, 'cache-key'],
        fix: { action: 'add', python: 'optional_pre_call_checks=["prompt_caching"]', done: /^optionalprecallchecks$/ },
      },
      {
        names: 'Router',
        causes: ROUTED,
        byDefault: true,
        fix: { action: 'add', python: 'optional_pre_call_checks=["prompt_caching"]', done: /^optionalprecallchecks$/ },
      },
      { names: 'complexityRouterConfig autoRouterConfig autoRouterConfigPath enableTagFiltering', causes: ROUTED },
      { names: 'trimMessages', causes: DROPPED, isWindow: true },
      {
        names: 'cacheControlInjectionPoints',
        causes: ['breakpoint-misplaced', 'lookback-exceeded'],
        fix: {
          action: 'replace',
          python: LITELLM_BREAKPOINTS,
        },
      },
    ],
    fixes: [
      {
        causes: UNMARKED,
        apis: ['anthropic', 'bedrock', 'chat'],
        action: 'add',
        python: LITELLM_BREAKPOINTS,
        done: /^cachecontrolinjectionpoints$/,
      },
    ],
  },
];
