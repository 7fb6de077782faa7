/** The fixes where no framework stands between the user and the API. */

import type { Cause } from '../../common/causes';
import type { BlameQuery } from '../types';
import { canLast, type Framework, hasOpenAiBreakpoints, UNMARKED } from './frameworks';

/** The fixes for a program that uses a vendor's SDK or plain HTTP, whose keys are those of the API. */
export const apiFixes: Framework['fixes'] = [
  {
    causes: UNMARKED,
    apis: ['anthropic'],
    action: 'add',
    javascript:
      "// Beside `model`. The API then moves a breakpoint to the end of each request.\ncache_control: { type: 'ephemeral' }",
    python:
      '# Beside `model`. The API then moves a breakpoint to the end of each request.\ncache_control={"type": "ephemeral"}',
    done: /^request cachecontrol$/,
  },
  {
    causes: UNMARKED,
    apis: ['bedrock'],
    action: 'replace',
    javascript:
      "const last = messages.at(-1);\nconst marked = messages.with(-1, { ...last, content: [...last.content, { cachePoint: { type: 'default' } }] });",
    python:
      '*earlier, last = messages\nmarked = [*earlier, {**last, "content": [*last["content"], {"cachePoint": {"type": "default"}}]}]',
  },
  {
    causes: [...UNMARKED, 'never-cached'],
    apis: ['responses'],
    when: hasOpenAiBreakpoints,
    action: 'replace',
    javascript:
      "// Leave `instructions` out, and start the input with the text.\ninput: [\n  { role: 'developer', content: [{ type: 'input_text', text: staticText, prompt_cache_breakpoint: { mode: 'explicit' } }] },\n  ...history,\n]",
    python:
      '# Leave `instructions` out, and start the input with the text.\ninput=[\n    {"role": "developer", "content": [{"type": "input_text", "text": static_text, "prompt_cache_breakpoint": {"mode": "explicit"}}]},\n    *history,\n]',
  },
  {
    causes: ['ttl-expired'],
    apis: ['anthropic'],
    action: 'replace',
    javascript: "// At every breakpoint:\ncache_control: { type: 'ephemeral', ttl: '1h' }",
    python: '# The value of every `cache_control`:\n{"type": "ephemeral", "ttl": "1h"}',
    done: /^ttl$/,
  },
  {
    causes: ['ttl-expired'],
    apis: ['bedrock'],
    action: 'replace',
    javascript: "cachePoint: { type: 'default', ttl: '1h' }",
    python: '"cachePoint": {"type": "default", "ttl": "1h"}',
    done: /^ttl$/,
  },
  {
    causes: ['ttl-expired'],
    apis: ['responses'],
    when: canLast(12),
    action: 'add',
    javascript: "prompt_cache_options: { ttl: '12h' }",
    python: 'extra_body={"prompt_cache_options": {"ttl": "12h"}}',
  },
  {
    causes: ['ttl-expired'],
    apis: ['responses', 'chat'],
    when: canLast(24),
    action: 'replace',
    javascript: "prompt_cache_retention: '24h'",
    python: 'prompt_cache_retention="24h"',
  },
  {
    causes: ['cache-key'],
    apis: ['responses', 'chat'],
    action: 'replace',
    javascript: 'prompt_cache_key: conversationId',
    python: 'prompt_cache_key=conversation_id',
    done: /^cachesalt$/,
  },
  {
    causes: ['tools-reordered'],
    apis: ['anthropic', 'responses', 'chat', 'bedrock'],
    action: 'add',
    // A provider's own tool, such as web search, may have no name to sort by.
    javascript:
      '// Sort last, but before you mark a tool with a breakpoint.\ntools.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));',
    python: '# Sort last, but before you mark a tool with a breakpoint.\ntools.sort(key=str)',
  },
];

interface AgentTool {
  name: string;
  language: string;
  /** The first that fits is advised. */
  settings: { cause: Cause; when?: (query: BlameQuery) => boolean; code: string }[];
}

/** The settings of agent tools, whose users own none of the code. */
export const agentTools: Record<NonNullable<BlameQuery['agentTool']>, AgentTool> = {
  'claude-code': {
    name: 'Claude Code (settings.json)',
    language: 'json',
    settings: [
      { cause: 'ttl-expired', when: ({ isSubagent }) => isSubagent === true, code: '"subagentPromptCacheTtl": "1h"' },
      { cause: 'ttl-expired', code: '"promptCacheTtl": "1h"' },
      {
        cause: 'tools-changed',
        when: ({ texts }) => !texts.some(({ tier, text }) => tier === 'tools' && text === 'ToolSearch'),
        code: '"env": { "ENABLE_TOOL_SEARCH": "true" }',
      },
      { cause: 'no-breakpoint', code: '"env": { "DISABLE_PROMPT_CACHING": "0" }' },
    ],
  },
  codex: {
    name: 'Codex (config.toml)',
    language: 'toml',
    settings: [
      {
        cause: 'params-changed',
        when: ({ setting }) => /effort/.test(setting?.name ?? ''),
        code: '# One effort for the whole session, in plan mode too. Put this above the first [table].\nmodel_reasoning_effort = "medium"\nplan_mode_reasoning_effort = "medium"',
      },
    ],
  },
};
