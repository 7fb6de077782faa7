/** The fixes where no framework stands between the user and the API. */

import type { Cause } from '../../common/causes';
import { type Framework, UNMARKED } from './frameworks';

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
    action: 'replace',
    javascript:
      "input: [\n  { role: 'developer', content: [{ type: 'input_text', text: staticText, prompt_cache_breakpoint: { mode: 'explicit' } }] },\n  ...history,\n]",
    python:
      'input=[\n    {"role": "developer", "content": [{"type": "input_text", "text": static_text, "prompt_cache_breakpoint": {"mode": "explicit"}}]},\n    *history,\n]',
  },
  {
    causes: ['ttl-expired'],
    apis: ['anthropic'],
    action: 'replace',
    javascript: "cache_control: { type: 'ephemeral', ttl: '1h' }",
    python: '"cache_control": {"type": "ephemeral", "ttl": "1h"}',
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
    causes: ['cache-key'],
    apis: ['responses', 'chat'],
    action: 'replace',
    javascript: 'prompt_cache_key: conversationId',
    python: 'prompt_cache_key=conversation_id',
    done: /^cachesalt$/,
  },
  {
    causes: ['tools-reordered'],
    apis: ['anthropic', 'responses'],
    action: 'replace',
    javascript: 'tools: tools.toSorted((a, b) => a.name.localeCompare(b.name))',
    python: 'tools=sorted(tools, key=lambda tool: tool["name"])',
  },
  {
    causes: ['tools-reordered'],
    apis: ['chat'],
    action: 'replace',
    javascript: 'tools: tools.toSorted((a, b) => a.function.name.localeCompare(b.function.name))',
    python: 'tools=sorted(tools, key=lambda tool: tool["function"]["name"])',
  },
  {
    causes: ['tools-reordered'],
    apis: ['bedrock'],
    action: 'replace',
    javascript: 'tools: tools.toSorted((a, b) => a.toolSpec.name.localeCompare(b.toolSpec.name))',
    python: '"tools": sorted(tools, key=lambda tool: tool["toolSpec"]["name"])',
  },
];

/** The settings of agent tools, whose users own none of the code. */
export const toolSettings: Record<
  'claude-code' | 'codex',
  { name: string; language: string; settings: Partial<Record<Cause, string>> }
> = {
  'claude-code': {
    name: 'Claude Code (settings.json)',
    language: 'json',
    settings: {
      'ttl-expired': '"promptCacheTtl": "1h"',
      'tools-changed': '"env": { "ENABLE_TOOL_SEARCH": "true" }',
      'no-breakpoint': '"env": { "DISABLE_PROMPT_CACHING": "0" }',
    },
  },
  codex: {
    name: 'Codex (config.toml)',
    language: 'toml',
    settings: {
      'params-changed':
        '# One effort for the whole session, in plan mode too.\nmodel_reasoning_effort = "medium"\nplan_mode_reasoning_effort = "medium"',
    },
  },
};
