/** Each setting that the product advises for an agent tool is given to the real tool, on loopback. */
import { expect, test } from 'vitest';
import { agentTools } from '../../src/source/blame/plain-fixes';
import { write } from '../cli/run';
import { scratch } from '../recorder/harness';
import { replies } from '../support/upstream-replies.mjs';
import { claudeReply, claudeVariables, codexVariables, run, standIn } from './agents';

const settingFor = (tool, cause, query = { texts: [] }) =>
  agentTools[tool].settings.find((one) => one.cause === cause && (one.when?.(query) ?? true)).code;

/** What Claude Code sends with a setting, as it hands a task to a subagent: its own first request, and the subagent's. */
async function claudeWith(setting, variables = {}) {
  const [{ url, sent }, HOME] = [await standIn('anthropic', claudeReply), scratch()];
  write(HOME, '.claude/settings.json', `{ ${setting} }`);
  const env = { ...claudeVariables(HOME, url), ...variables };
  await run('agents', ['claude', '-p', 'DELEGATE apples', '--allowedTools', 'Agent'], { cwd: scratch(), env });
  const opening = (words) => sent.find(({ messages }) => JSON.stringify(messages[0]).includes(words));
  return { main: opening('DELEGATE'), subagent: opening('Count the apples') };
}

/** The lifetimes of a request's breakpoints. */
function lifetimesOf(request) {
  const found = new Set();
  JSON.stringify(request, (key, value) => (key === 'cache_control' && found.add(value.ttl ?? '5m'), value));
  return [...found].join();
}

test.each([
  ['no setting', '', ['5m', '5m']],
  ['the setting for a session', settingFor('claude-code', 'ttl-expired'), ['1h', '5m']],
  ['the setting for a subagent', settingFor('claude-code', 'ttl-expired', { isSubagent: true }), ['5m', '1h']],
])('Claude Code’s lifetimes with %s', async (_, setting, lifetimes) => {
  const { main, subagent } = await claudeWith(setting);
  expect([main, subagent].map(lifetimesOf)).toEqual(lifetimes);
});

test('Claude Code caches again, although the shell turns that off', async () => {
  const off = { DISABLE_PROMPT_CACHING: '1' };
  expect(lifetimesOf((await claudeWith('', off)).main)).toBe('');
  expect(lifetimesOf((await claudeWith(settingFor('claude-code', 'no-breakpoint'), off)).main)).toBe('5m');
});

test('Claude Code searches for its tools, although the shell turns that off', async () => {
  const off = { ENABLE_TOOL_SEARCH: 'false' };
  const searches = async (setting) =>
    (await claudeWith(setting, off)).main.tools.some(({ name }) => name === 'ToolSearch');
  expect([await searches(''), await searches(settingFor('claude-code', 'tools-changed'))]).toEqual([false, true]);
});

test('Codex knows both settings of its effort', async () => {
  const { url, sent } = await standIn('responses', (_, counts) => replies.responses(counts));
  const setting = settingFor('codex', 'params-changed', { setting: { name: 'reasoning effort' } });
  const options = { cwd: scratch(), env: codexVariables(url, setting) };
  // In its strict mode, Codex refuses a key that it does not know.
  await run('agents', ['codex', 'exec', '--strict-config', '--skip-git-repo-check', 'Hello'], options);
  expect(sent[0].reasoning.effort).toBe('medium');
});
