import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from './loop-support';
import { cli, cliJson, cliPath, clocked, conversation, RULES, run, sample, steady } from './run';

const prompt = `def system(now, rules):\n\treturn f"It is {now} now. Answer briefly, and name the source of each figure that you give. {rules}"\n`;

describe('input', () => {
  test('standard input, a named file and the default folder give one result', async () => {
    const log = conversation(clocked);
    const options = folderWith({ '.cacheblame/a.jsonl': log });
    const { totals, problems, findings } = await cliJson(['report', '.cacheblame/a.jsonl'], options);
    expect(totals).toMatchObject({ requests: 4, cacheRead: 0 });
    expect(problems).toMatchObject([{ cause: 'volatile-time', severity: 'fault', requests: 3, source: null }]);
    expect(findings).toMatchObject([2, 3, 4].map((line) => ({ line, path: '/system', byte: 24 })));
    expect(await cliJson(['report'], options)).toMatchObject({ totals, problems });
    expect(await cliJson(['report', '-'], { ...options, input: log })).toMatchObject({
      totals,
      problems: [{ requests: 3 }],
    });
  });

  test('all conversations are counted, though only the costliest are listed', async () => {
    const logs = Array.from({ length: 25 }, (_, i) => conversation([`${i} ${RULES}`], { opening: `Hello ${i}` }));
    const options = folderWith({ 'a.jsonl': logs.join('') });
    expect((await cli(['report', 'a.jsonl'], options)).stdout).toContain('25 requests in 25 conversations');
    const { conversations, conversationCount } = await cliJson(['report', 'a.jsonl'], options);
    expect([conversations.length, conversationCount]).toEqual([20, 25]);
  });

  test('a bad line and a missing log are listed, and the rest is reported', async () => {
    const options = folderWith({ 'a.jsonl': `${conversation(steady)}oops\n` });
    const { code, stdout } = await cli(['report', 'a.jsonl', 'gone.jsonl'], options);
    expect(code).toBe(0);
    expect(stdout).toContain('warning: gone.jsonl: no such file\nwarning: skipped a.jsonl:5: not JSON');
    expect((await cliJson(['report', 'a.jsonl'], options)).skipped).toMatchObject([{ line: 5, reason: 'not-json' }]);
  });

  test.each([
    [['report'], 'name a log'],
    [['report', 'gone.jsonl'], 'gone.jsonl: no such file'],
    [['report', 'notes.txt'], 'notes.txt: no known log format'],
    [['report', 'a.jsonl', '--workspace', 'a.jsonl'], 'a.jsonl is not a folder'],
    [['report', 'a.jsonl', '--min-hit-ratio', '80'], 'such as 80%'],
    [['report', 'a.jsonl', '--json', '--sarif'], 'cannot be used with'],
    [['report', 'a.jsonl', '--prices', 'prices.json'], '"m" has the unknown field "read"'],
    [['report', 'a.jsonl', '--prices', 'notes.txt'], 'cannot use the prices in notes.txt'],
    [['sections', 'gone.py'], 'gone.py does not exist'],
    [['sections', 'notes.txt', '--log', 'gone.jsonl'], 'gone.jsonl: no such file'],
    [['reprot'], 'Did you mean report?'],
    [[], 'Usage:'],
  ])('%j exits 2', async (args, message) => {
    const files = {
      'a.jsonl': conversation(steady),
      'notes.txt': 'Some notes.\n',
      'prices.json': '{"m": {"input": 1, "output": 1, "read": 1}}',
    };
    expect(await cli(args, folderWith(files))).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });

  test('an unknown model is unpriced until --prices names it', async () => {
    const options = folderWith({
      'a.jsonl': conversation(clocked, { model: 'house-model' }),
      'prices.json': '\uFEFF{"house-model": {"input": 2, "output": 0, "cacheWrite": 4}}',
    });
    expect((await cli(['report', 'a.jsonl'], options)).stdout).not.toContain('$');
    const { totals } = await cliJson(['report', 'a.jsonl', '--prices', 'prices.json'], options);
    expect(totals.costUsd).toBeCloseTo((totals.cacheWrite * 4 + (totals.input - totals.cacheWrite) * 2) / 1e6, 9);
  });
});

describe('output', () => {
  const blamed = ['report', 'a.jsonl', '--workspace', 'my app'];
  const project = () => folderWith({ 'a.jsonl': conversation(clocked), 'my app/prompt.py': prompt });

  test('the terminal marks the expression and the changed text', async () => {
    const lines = (await cli(blamed, project())).stdout.split('\n');
    const marked = (pattern) => {
      const at = lines.findIndex((line) => pattern.test(line));
      return lines[at].slice(lines[at + 1].indexOf('^'), lines[at + 1].lastIndexOf('^') + 1);
    };
    expect(lines).toContainEqual(expect.stringContaining('--> my app/prompt.py:2'));
    expect(marked(/^ 2 \| return/)).toMatch(/^\{?now\}?$/);
    expect(marked(/\| \+ It is/)).toContain('09:00:04');
    expect(lines).toContainEqual(expect.stringMatching(/hit ratio +0% +▁▁▁▁$/));
  });

  test('colour is off in a pipe, and NO_COLOR wins', async () => {
    const options = project();
    const coloured = async (env) => (await cli(blamed, { ...options, env })).stdout.includes('\x1b[');
    expect([
      await coloured({}),
      await coloured({ FORCE_COLOR: '1' }),
      await coloured({ FORCE_COLOR: '1', NO_COLOR: '1' }),
    ]).toEqual([false, true, false]);
  });

  test('SARIF points at the expression, from the folder where the build runs', async () => {
    const { version, runs } = JSON.parse((await cli([...blamed, '--sarif'], project())).stdout);
    expect(version).toBe('2.1.0');
    expect(runs[0].tool.driver.rules).toMatchObject([{ id: 'volatile-time' }]);
    expect(runs[0].results).toMatchObject([{ ruleId: 'volatile-time', level: 'error' }]);
    const { artifactLocation, region } = runs[0].results[0].locations[0].physicalLocation;
    expect(artifactLocation.uri).toBe('my%20app/prompt.py');
    expect(prompt.split('\n')[region.startLine - 1].slice(region.startColumn - 1, region.endColumn - 1)).toMatch(
      /^\{?now\}?$/,
    );
  });

  const nasty = (turn) => `${turn}\x1b[2J\x9b\u202e<img>[x](command:a)\`|@all`;
  const hostile = () => {
    const systems = ['red', 'green', 'blue'].map((word) => `Mode \x07\`\`\`\n${nasty(word)}${word} ${RULES}`);
    const other = conversation([`Other. ${RULES}`], { opening: nasty('title'), model: nasty('model') });
    return folderWith({
      '.cacheblame/a.jsonl': conversation(systems),
      [`.cacheblame/${nasty('file')}.jsonl`]: `${other.replace('msg_', 'other_')}oops\n`,
    });
  };

  test.each([[[]], [['--json']], [['--sarif']], [['--markdown']]])(
    'controls in a log stay inert: %j',
    async (format) => {
      const { stdout } = await cli(['report', '--requests', '--quote', ...format], hostile());
      expect(stdout).toContain('<img>');
      expect(stdout).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
    },
  );

  test('Markdown keeps log text inside code', async () => {
    const { stdout } = await cli(['report', '--markdown', '--requests', '--quote'], hostile());
    const prose = stdout.replace(/^```diff\n[^]*?\n```$/gm, '').replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
    expect(prose).toContain('### System prompt changed');
    expect(prose).not.toMatch(/<img|\]\(|@all|`/);
  });

  test('a large report reaches a slow pipe whole, and a closed pipe is no error', async () => {
    const line = (id) => `{"response": {"id": "r${id}", "usage": {"input_tokens": ${id + 1}, "output_tokens": 1}}}\n`;
    const options = folderWith({ 'a.jsonl': Array.from({ length: 5000 }, (_, id) => line(id)).join('') });
    const piped = (reader) =>
      run('sh', ['-c', `"$0" "$1" report a.jsonl --json --requests | ${reader}`, process.execPath, cliPath], options);
    await piped('(sleep 1; cat > out.json)');
    expect(JSON.parse(fs.readFileSync(path.join(options.cwd, 'out.json'), 'utf8')).requests).toHaveLength(5000);
    expect(await piped('head -c 9')).toMatchObject({ stdout: '{"totals"', stderr: '' });
  });
});

test('the predicted hit ratio of the sample’s healthy start is near the real one', async () => {
  const lines = fs.readFileSync(path.join(sample, '.cacheblame/oncall.jsonl'), 'utf8').split('\n').slice(0, 11);
  const options = folderWith({
    'real.jsonl': lines.join('\n'),
    'bare.jsonl': lines.map((line) => JSON.stringify(JSON.parse(line).request)).join('\n'),
  });
  const { hitRatio } = (await cliJson(['report', 'real.jsonl'], options)).totals;
  const predicted = /hit ratio +(\d+)% predicted/.exec((await cli(['report', 'bare.jsonl'], options)).stdout)[1];
  expect(predicted / 100).toBeCloseTo(hitRatio, 1);
});
