import { describe, expect, test } from 'vitest';
import { assistant, chat, claude, history, SYSTEM, toLines, tool, Traffic, user } from '../support/traffic';
import { CLOCK_SOURCE, clock, folderWith, project, recording } from './loop-support';
import { cli } from './run';

/** Several kinds of break, each in a private value. Every private text holds "zq". */
function privateLog() {
  const opened = (turn, name) => [
    user(`I am ${name}zq, and I need help.`),
    ...history(turn, { seed: name, size: 1500 }).slice(1),
  ];
  const called = (turn) => [
    user('Look zqBo up.'),
    assistant([{ type: 'tool_use', id: 't1', name: 'find', input: { 'zq@example.com': `zqvalue ${turn}` } }]),
    user([{ type: 'tool_result', tool_use_id: 't1', content: `Found. ${SYSTEM}` }]),
    ...history(turn, { seed: 'c' }).slice(1),
  ];
  const traffic = new Traffic()
    .each(5, (turn) =>
      claude(opened(turn, 'Ann'), { system: `zqlead Customer: zq${turn}@example.com zqtrail\n${SYSTEM}` }),
    )
    .each(5, (turn) =>
      claude(opened(turn, 'Bo'), { system: `Two. ${SYSTEM}`, tools: [tool('find'), tool(`zq_tool_${turn}`)] }),
    )
    .each(5, (turn) => claude(called(turn), { system: 'Three.' }))
    .each(
      5,
      (turn) => chat(opened(turn, 'Cy'), { prompt_cache_key: `zquser${turn}` }),
      () => ({ billed: { read: 0 } }),
    );
  return toLines(traffic.records);
}

describe('shared reports', () => {
  test.each([
    [['report', 'a.jsonl', '--markdown', '--requests'], {}],
    [['report', 'a.jsonl', '--sarif'], {}],
    [['report', 'a.jsonl'], { CI: 'true' }],
    [['report', 'a.jsonl', '--json', '--requests', '--no-quote'], {}],
    [['compare', 'a.jsonl', 'a.jsonl', '--markdown'], {}],
    [['compare', 'a.jsonl', 'a.jsonl'], { CI: '1' }],
  ])('%j with %j quotes no log text until it is asked to', async (args, env) => {
    const options = { ...folderWith({ 'a.jsonl': privateLog() }), env };
    const { stdout } = await cli(args, options);
    expect(stdout).toContain('<new email address>');
    expect(stdout).not.toContain('zq');
    const quoted = (await cli([...args, '--quote'], options)).stdout;
    for (const secret of ['zq4', 'zq_tool_4', 'zquser4']) expect(quoted).toContain(secret);
  });

  test('a terminal outside a build quotes', async () => {
    const options = { ...folderWith({ 'a.jsonl': privateLog() }), env: { CI: 'false' } };
    expect((await cli(['report', 'a.jsonl'], options)).stdout).toContain('I am Annzq');
  });
});

describe('SARIF', () => {
  const sarif = async (options) => JSON.parse((await cli(['report', '--sarif'], options)).stdout).runs[0];

  test('has what code scanning requires, and keeps its fingerprint when the code and the log move', async () => {
    const {
      tool: { driver },
      results,
    } = await sarif(project([recording(1, clock)], { 'agent.py': CLOCK_SOURCE }));
    const text = { text: expect.stringMatching(/\w/) };
    expect(driver.rules).toMatchObject([
      { id: 'volatile-time', shortDescription: text, fullDescription: text, help: text },
    ]);
    const region = (line) => ({
      startLine: line,
      endLine: line,
      startColumn: expect.any(Number),
      endColumn: expect.any(Number),
    });
    expect(results).toMatchObject([
      { ruleIndex: 0, level: 'error', locations: [{ physicalLocation: { region: region(2) } }] },
    ]);
    const moved = await sarif(
      project([recording(4, clock, { turns: 9 })], { 'agent.py': `import os\n\n${CLOCK_SOURCE}` }),
    );
    expect(moved.results[0].locations[0].physicalLocation.region).toEqual(region(4));
    expect(moved.results[0].partialFingerprints).toEqual({ primaryLocationLineHash: results[0].properties.key });
  });

  test('links to each related place', async () => {
    const source = `from datetime import datetime\n\nnow = datetime.now().isoformat()\n${CLOCK_SOURCE.replace('now, ', '')}`;
    const [{ message, relatedLocations }] = (await sarif(project([recording(1, clock)], { 'agent.py': source })))
      .results;
    expect(relatedLocations).toMatchObject([{ id: 1, physicalLocation: { region: { startLine: 3 } } }]);
    expect(message.text).toContain('[agent.py:3](1)');
  });

  test('puts a problem with no source on the project file, not on a recording', async () => {
    const { results } = await sarif(project([recording(1, clock)]));
    expect(results[0].locations[0].physicalLocation.artifactLocation.uri).toBe('cacheblame.json');
  });
});
