/** Which snippet is chosen. `test/real/advice.test.ts` runs the snippets. */
import { expect, test } from 'vitest';
import { blameIn, hasTools, settingChange, withoutText } from './support';

const HOUR = 3_600_000;
const codeFor = async (source, query) => (await blameIn({ 'a.ts': source }, query)).fix?.code;

const sdk = 'client.responses.create({ model, input });';
const agent = "import { Agent } from '@openai/agents';\nnew Agent({ model, instructions });";

test.each([
  [sdk, 12, "prompt_cache_options: { ttl: '12h' }"],
  [sdk, 24, "prompt_cache_retention: '24h'"],
  [agent, 12, "modelSettings: { promptCacheOptions: { ttl: '12h' } }"],
  [agent, 24, "modelSettings: { promptCacheRetention: '24h' }"],
  [agent, 1, undefined],
])('the setting for a longer lifetime is the model’s own (%#)', async (source, hours, code) => {
  const cache = { writes: 'anywhere', longLifetimeMs: hours * HOUR };
  const expired = withoutText('ttl-expired', { api: 'responses', wantsLongerLifetime: true, cache });
  expect(await codeFor(source, expired)).toBe(code);
});

test.each([
  ['breakpoints-and-end', true],
  ['breakpoints', false],
  ['never', false],
])('OpenAI’s breakpoint is advised for a cache that is written at %s: %s', async (writes, isAdvised) => {
  const source = "import { generateText } from 'ai';\ngenerateText({ model, messages });";
  const code = await codeFor(source, withoutText('no-breakpoint', { api: 'chat', cache: { writes } }));
  expect(code?.includes('promptCacheBreakpoint') ?? false).toBe(isAdvised);
});

test('an agent tool’s setting is advised only where it helps', async () => {
  const claude = (tools) => ({ ...hasTools(tools, [...tools, 'pay']), agentTool: 'claude-code' });
  expect(await codeFor('', claude(['Read']))).toContain('ENABLE_TOOL_SEARCH');
  expect(await codeFor('', claude(['Read', 'ToolSearch']))).toBeUndefined();

  const codex = (name) => ({ ...settingChange('params-changed', name, 'a', 'b'), agentTool: 'codex' });
  expect(await codeFor('', codex('reasoning effort'))).toContain('model_reasoning_effort');
  expect(await codeFor('', codex('service tier'))).toBeUndefined();
});
