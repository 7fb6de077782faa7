import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { claude, history, prose, toLines, Traffic } from '../support/traffic';
import { CLOCK_SOURCE, clock, folderWith, project, recording, steadyPrompt } from './loop-support';
import { cliPath, write } from './run';

async function connect({ cwd }) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [cliPath, 'mcp'], cwd, env: { HOME: cwd } }),
  );
  onTestFinished(() => client.close());
  const ask = async (name, question = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: question });
    return (isError ? 'ERROR ' : '') + content[0].text;
  };
  return { client, ask };
}

test('an agent finds a problem, has it explained, and sees it fixed', async () => {
  const options = project([recording(1, clock)], { 'agent.py': CLOCK_SOURCE });
  const { client, ask } = await connect(options);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['list_problems', 'explain_problem', 'compare_runs', 'list_runs']);

  const list = await ask('list_problems');
  const [, key] = /^- (\S+) \[fault\] Clock in the system prompt at agent\.py:2 .*of spend/m.exec(list);
  const explained = await ask('explain_problem', { key });
  expect(explained).toContain('<new date or time>');
  expect(explained).toMatch(/\ncacheblame record --replay \.cacheblame\/0\.jsonl --fail-on-fault -- python agent\.py$/);
  expect(list + explained).not.toContain('09:00:1');

  write(options.cwd, 'agent.py', `import os\n${CLOCK_SOURCE}`);
  expect(await ask('explain_problem', { key })).toContain('agent.py:3');

  write(options.cwd, '.cacheblame/1.jsonl', recording(2, steadyPrompt));
  expect(await ask('compare_runs')).toContain(`- fixed: Clock in the system prompt (${key})`);
  expect(await ask('list_problems')).toMatch(/Fixed: Clock in the system prompt\. Nothing new\.\nNo faults\./);
  expect(await ask('list_problems', { run: 'previous' })).toContain(key);
  expect(await ask('list_runs')).toMatch(/- run2: .*\n- run1: /);
});

test('a long list comes in pages', async () => {
  const traffic = new Traffic();
  for (let agent = 0; agent < 13; agent++) {
    const system = (turn) =>
      `${prose(`start ${agent}`, 30)} 2026-12-01T09:00:1${turn}Z ${prose(`agent ${agent}`, 4000)}`;
    traffic.each(4, (turn) => claude(history(turn, { seed: `s${agent}` }), { system: system(turn) }));
  }
  const { ask } = await connect(folderWith({ 'a.jsonl': toLines(traffic.records) }));
  const pages = await Promise.all([1, 2, 3].map((page) => ask('list_problems', { logs: ['a.jsonl'], page })));
  expect(pages.map((text) => text.match(/^- /gm)?.length)).toEqual([10, 3, undefined]);
  expect(pages[0]).toContain('Page 1 of 2.');
  expect(pages[2]).toBe('ERROR There is no page 3. The last page is 2.');
});

test('a bad question gets its reason, and the server goes on', async () => {
  const options = folderWith({});
  const { ask } = await connect(options);
  expect(await ask('list_problems')).toMatch(/^ERROR [^]*cacheblame record --/);
  expect(await ask('list_problems', { logs: ['-'] })).toMatch(/^ERROR .*Name a file/);
  write(options.cwd, '.cacheblame/0.jsonl', recording(1, clock));
  expect(await ask('list_problems', { since: 'soon' })).toMatch(/^ERROR Give a date/);
  expect(await ask('explain_problem', { key: 'other' })).toMatch(/^ERROR .*no problem "other"/);
  expect(await ask('list_problems')).toContain('1 fault.');
});
