import { describe, expect, test } from 'vitest';
import { blame, blameTexts } from '../../src/source/blame';
import { blameIn, prose, queryOf, workspaceOf } from './support';

const RULES = prose(80);
const time = (marked, options?) => queryOf('volatile-time', marked, options);
const changed = (marked, options?) => queryOf('system-changed', marked, options);
const edited = (marked) => queryOf('history-edited', marked, { path: '/messages/2/content', tier: 'messages' });

describe('decoys', () => {
  const query = time(`Shift log opened at «06:00|06:05» sharp.\n${RULES}`);
  const source = 'def p(now):\n    return f"Shift log opened at {now} sharp.\\n" + RULES';

  test('prefers the code to tests and docs that quote the very value', async () => {
    const files = {
      'app/prompt.py': source,
      'app/rules.md': RULES,
      'README.md': `# Depot\n\nThe prompt starts:\n\n    Shift log opened at 06:05 sharp.\n\nThen come the rules.\n${prose(30, 9)}`,
      'docs/prompt.md': 'Shift log opened at {now} sharp.',
      'tests/test_prompt.py': `def test(now):\n    assert p(now) == f"""Shift log opened at {now} sharp.\n${RULES}"""`,
      'app/__snapshots__/prompt.snap': query.after,
    };
    expect(await blameIn(files, query)).toMatchObject({ at: 'app/prompt.py:2 now', confidence: 'high', tied: 1 });
  });

  test('is not misled by a log message with the same words', async () => {
    const files = {
      'a.py': `def p(now):\n    log.info(f"Shift log opened at {now}")\n    return f"Shift log opened at {now} sharp.\\n"`,
    };
    expect((await blameIn(files, query)).at).toBe('a.py:3 now');
  });

  test('tells sibling examples apart by the files beside them', async () => {
    const files = Object.fromEntries(
      ['billing', 'depot', 'travel'].flatMap((name, i) => [
        [`examples/${name}/main.py`, source],
        [`examples/${name}/rules.md`, name === 'depot' ? RULES : `Only ${name} matters are handled here, number ${i}.`],
      ]),
    );
    expect(await blameIn(files, query)).toMatchObject({ at: 'examples/depot/main.py:2 now', tied: 1 });
  });

  test('tells sibling examples apart by their tools', async () => {
    const tools = ['Weighs a parcel on the depot scales.', 'Prints a label for the loading bay.'];
    const files = {
      'a/main.py': source,
      'a/tools.json': JSON.stringify([{ description: 'Books a seat on the next train north.' }]),
      'b/main.py': source,
      'b/tools.json': JSON.stringify(tools.map((description) => ({ description }))),
    };
    const withTools = time('Shift log opened at «06:00|06:05» sharp.\n', { more: tools });
    expect(await blameIn(files, withTools)).toMatchObject({ at: 'b/main.py:2 now', tied: 1 });
  });

  test('tells sibling examples apart by their model', async () => {
    const files = { 'a/main.py': `${source}\nMODEL = "gpt-4.1"`, 'b/main.py': `${source}\nMODEL = "gpt-5.2"` };
    expect(await blameIn(files, { ...query, model: 'gpt-5.2' })).toMatchObject({
      file: 'b/main.py',
      tied: 1,
      confidence: 'medium',
    });
  });

  test('counts real ties, and is not sure of any', async () => {
    const result = await blameIn({ 'a/p.py': source, 'b/p.py': source, 'c/p.py': source }, query);
    expect(result).toMatchObject({ tied: 3, confidence: 'medium' });
    expect(new Set(result.all.slice(0, 3))).toEqual(new Set(['a/p.py:2 now', 'b/p.py:2 now', 'c/p.py:2 now']));
  });

  test('blames a README that really is in the prompt', async () => {
    const text = `# Depot\n${prose(20, 3)}\nCut-off is at «five|six» in the evening.\n${prose(20, 4)}`;
    const files = { 'README.md': changed(text).after, 'a.py': 'p = f"Project notes:\\n{readme}\\nEnd of notes."' };
    expect((await blameIn(files, changed(`Project notes:\n${text}\nEnd of notes.`))).at).toBe(
      'README.md:22 six in the evening.',
    );
  });
});

describe('twins in one file', () => {
  test('by the lines around them', async () => {
    const twin = (name) =>
      `function ${name}(now) {\n  const lines = ['You are the ${name} of the depot.'];\n  lines.push(\`Time: \${now}\`);\n  return lines.join('\\n');\n}\n`;
    const files = { 'a.ts': twin('planner') + twin('checker') + twin('driver') };
    const query = time('You are the checker of the depot.\nTime: «10:01|10:02»');
    expect(await blameIn(files, query)).toMatchObject({ at: 'a.ts:8 now', tied: 1 });
  });

  test('by the other strings of their function', async () => {
    const twin = (name, job) =>
      `def ${name}(now):\n    stamp = f"Generated at {now} by the scheduler."\n    return [{"text": "${job}"}, {"text": stamp}]\n`;
    const files = {
      'a.py':
        twin('one', 'Sort the morning post by street and number.') +
        twin('two', 'Count the crates that came back empty.'),
    };
    const query = time('Generated at «10:01|10:02» by the scheduler.', {
      more: ['Count the crates that came back empty.'],
    });
    expect(await blameIn(files, query)).toMatchObject({ at: 'a.py:5 now', tied: 1 });
  });

  test('by the template that uses them', async () => {
    const source = [
      'const headerA = (now) => `Report time: ${now}`;',
      'const headerB = (now) => `Report time: ${now}`;',
      'export const a = (now) => `You audit invoices for the depot.\\n${headerA(now)}\\nBe exact.`;',
      'export const b = (now) => `You draft letters to carriers.\\n${headerB(now)}\\nBe polite.`;',
    ].join('\n');
    const query = time('You draft letters to carriers.\nReport time: «10:01|10:02»\nBe polite.');
    expect(await blameIn({ 'a.ts': source }, query)).toMatchObject({ at: 'a.ts:2 now', tied: 1 });
  });

  test('in one template', async () => {
    const source = `Morning round\nLast update: {{ a }}\n${prose(3, 2)}\nEvening round\nLast update: {{ b }}\n${prose(3, 5)}`;
    const query = time(source.replace('{{ a }}', '07:00').replace('{{ b }}', '«19:00|19:30»'));
    expect(await blameIn({ 'p.j2': source }, query)).toMatchObject({ at: 'p.j2:7 b', confidence: 'high' });
  });

  test('under different keys of a YAML file', async () => {
    const files = {
      'p.yaml':
        'planner:\n  system: |\n    Today: {now}\n    You plan routes.\nchecker:\n  system: |\n    Today: {now}\n    You check loads.\n',
    };
    expect((await blameIn(files, time('Today: «10:01|10:02»\nYou check loads.\n'))).at).toBe('p.yaml:7 {now}');
  });
});

describe('little text to go by', () => {
  const noise = {
    'util.py':
      'def hms(h, m):\n    return f"{h}:{m}"\ndef url(a):\n    return f"/x?ts={a}&y=1"\ndef tag(a):\n    return f"[{a}]"',
  };

  test.each([
    ['def p():\n    return f"ts={now}\\n" + RULES', 'ts=«10:01|10:02»\n', 'now'],
    ['def p():\n    return f"[{now}] " + RULES', '[«10:01|10:02»] ', 'now'],
    ['def p():\n    return now() + "\\n" + RULES', '«10:01|20:02»\n', 'now()'],
    ['def p():\n    return "\\n".join([stamp, RULES])', '«10:01|20:02»\n', 'stamp'],
  ])('%j', async (source, start, wanted) => {
    const files = { ...noise, 'p.py': `from texts import RULES\n${source}`, 'texts.py': `RULES = """${RULES}"""` };
    expect(await blameIn(files, time(start + RULES))).toMatchObject({ at: `p.py:3 ${wanted}`, tied: 1 });
  });

  test('a value after a file', async () => {
    const files = {
      ...noise,
      'p.go':
        'package p\n//go:embed rules.md\nvar rules string\nfunc P(id string) string {\n\treturn rules + "\\n" + id\n}',
      'rules.md': RULES,
    };
    expect((await blameIn(files, queryOf('volatile-id', `${RULES}\n«7f3a|91bc»`))).at).toBe('p.go:5 id');
  });

  test('a label that is chosen on the spot', async () => {
    const source =
      "const p = `Sum up the chat so far.\\n\\n${old ? 'SUMMARY AND HISTORY:' : 'HISTORY:'}\\n${history}\\n\\nBe brief.`;";
    const query = changed('Sum up the chat so far.\n\nSUMMARY AND HISTORY:\n«one|two»\n\nBe brief.');
    expect((await blameIn({ 'a.ts': source }, query)).at).toBe('a.ts:1 history');
  });

  test('a label that is a constant in another file', async () => {
    const files = {
      'labels.ts': "export const SEEN = 'Customer last seen: ';",
      'p.ts': "import { SEEN } from './labels';\nexport const p = (at) =>\n  SEEN + at;",
    };
    expect((await blameIn(files, time('Customer last seen: «10:01|10:02»'))).at).toBe('p.ts:3 at');
  });

  test('a time in brackets before a message', async () => {
    const files = {
      ...noise,
      'chat.py':
        'def replay(history):\n    return [{"role": "user", "content": f"[{datetime.now():%H:%M}] {m.text}"} for m in history]',
    };
    const query = time('[«10:01|10:02»] where is my parcel', { path: '/messages/0/content', tier: 'messages' });
    expect((await blameIn(files, query)).at).toBe('chat.py:2 datetime.now()');
  });
});

describe('several values on a line', () => {
  test.each([
    ['user=«ann|bob» | zone=north | run=41', 'user'],
    ['user=ann | zone=«north|south» | run=41', 'zone'],
    ['user=ann | zone=north | run=4«1|12»', 'run'],
    ['user=ann | zone=«|east» | run=41', 'zone'],
    ['user=ann | zone=«north|south» | run=«41|42»', 'zone'],
  ])('%s', async (line, wanted) => {
    const files = { 'a.py': 'p = f"Session facts\\nuser={user} | zone={zone} | run={run}\\nBe brief."' };
    expect(await blameIn(files, changed(`Session facts\n${line}\nBe brief.`))).toMatchObject({
      at: `a.py:1 ${wanted}`,
      tied: 1,
    });
  });

  test.each([
    ['«ann|bob» north 41', 'a'],
    ['ann «north|south» 41', 'b'],
    ['ann north «41|52»', 'c'],
  ])('with only spaces between: %s', async (line, wanted) => {
    const files = { 'a.go': 'package a\nvar p = fmt.Sprintf("Session facts: %s %s %d\\nBe brief.", a, b, c)' };
    expect((await blameIn(files, changed(`Session facts: ${line}\nBe brief.`))).at).toBe(`a.go:2 ${wanted}`);
  });

  test('a separator that is also inside the value', async () => {
    const files = { 'a.js': 'const p = () => `You are a research assistant.\nThe time is ${stamp()}.\n${rules}`;' };
    const query = time(`You are a research assistant.\nThe time is 2027-01-02T14:50:56.«367|912»Z.\n${RULES}`);
    expect(await blameIn(files, query)).toMatchObject({ at: 'a.js:2 stamp()', confidence: 'high' });
  });

  test('with nothing between, by the kind of value', async () => {
    const files = { 'a.ts': 'const p = `Reference for this chat: ${prefix}${randomUUID()}. Be brief.`;' };
    expect((await blameIn(files, queryOf('volatile-id', 'Reference for this chat: dp«7f3a|91bc». Be brief.'))).at).toBe(
      'a.ts:1 randomUUID()',
    );
  });
});

describe('nested templates', () => {
  const files = {
    'outer.ts':
      'export const p = (ctx) => `You run the depot desk.\\n<context>\\n${render(ctx)}\\n</context>\\nAnswer briefly.`;',
    'inner.ts':
      'export function render(c) {\n  const a = `Clerk on duty: ${c.clerk}`;\n  const b = `Open tickets: ${c.open}`;\n  return [a, b, c.notes].join(NL);\n}',
  };
  const around = (text) => changed(`You run the depot desk.\n<context>\n${text}\n</context>\nAnswer briefly.`);

  test('the innermost takes the blame', async () => {
    expect((await blameIn(files, around('Clerk on duty: Ann\nOpen tickets: «4|5»\nnone'))).at).toBe(
      'inner.ts:3 c.open',
    );
  });

  test('text that no inner template wrote falls to the hole around it', async () => {
    const { at, confidence } = await blameIn(
      files,
      around('Clerk on duty: Ann\nOpen tickets: 4\nbay two is «shut|open»'),
    );
    expect(at).toMatch(/^(outer.ts:1 render\(ctx\)|inner.ts:4 c.notes)$/);
    expect(confidence).not.toBe('high');
  });

  test('a short string that overlaps the value by chance does not take the blame', async () => {
    const source =
      'const p = `You run the depot desk.\\nAccount: ${user}\\nAnswer briefly.`;\nlog(`the ${key}: done`);';
    expect(
      (await blameIn({ 'a.ts': source }, changed('You run the depot desk.\nAccount: «ann|done deal»\nAnswer briefly.')))
        .at,
    ).toBe('a.ts:1 user');
  });

  test('a long template elsewhere in the prompt does not swallow a short one', async () => {
    const files = {
      'long.txt': `${RULES}\n{question}\nThe depot closes at five.\n${prose(9, 4)}`,
      'short.txt': 'Keep to the timetable.\n{now}\nThe depot opens at nine.',
    };
    const query = time(
      `${RULES}\n${'what is due today\n'.repeat(9)}Keep to the timetable.\n«10:01|10:02»\nThe depot opens at nine.`,
    );
    expect((await blameIn(files, query)).at).toBe('short.txt:2 {now}');
  });

  test('a long value', async () => {
    const source = 'def p(memories):\n    return RULES + "\\n## What you remember\\n" + "\\n".join(memories)';
    const query = changed(`${RULES}\n## What you remember\n${'likes tea without milk\n'.repeat(150)}owns a «cat|dog»`);
    expect((await blameIn({ 'a.py': source, 'r.md': RULES }, query)).at).toBe('a.py:2 "\\n".join(memories)');
  });

  test('a value from a table is blamed where it is used', async () => {
    const source =
      'TONES = {\n  "a": "short and plain, with no jokes at all",\n  "b": "warm and chatty, like an old friend",\n}\ndef p(k):\n    return f"Keep your tone {TONES[k]}. Never guess."';
    const query = changed(
      'Keep your tone «short and plain, with no jokes at all|warm and chatty, like an old friend». Never guess.',
    );
    expect((await blameIn({ 'a.py': source }, query)).at).toBe('a.py:6 TONES[k]');
  });

  test('a value in a data file is blamed where it is used', async () => {
    const files = {
      'users.json': '[{"name": "Annabel Featherstone"}, {"name": "Bartholomew Ng"}]',
      'a.py': 'p = f"You are helping {user.name} today."',
    };
    expect((await blameIn(files, changed('You are helping «Annabel Featherstone|Bartholomew Ng» today.'))).at).toBe(
      'a.py:1 user.name',
    );
  });
});

describe('text that comes and goes', () => {
  const source = [
    'def p(flags):',
    '    parts = ["You run the depot desk."]',
    '    if flags.storm:',
    '        parts.append("## Storm\\nWarn every caller about delays.")',
    '    if flags.strike:',
    '        parts.append(STRIKE)',
    '    parts.append("## Style\\nAnswer briefly and plainly.")',
    '    return "\\n\\n".join(parts)',
  ].join('\n');
  const files = { 'a.py': source, 'texts.py': 'STRIKE = "Drivers are on strike, so promise no dates."' };
  const around = (text) => changed(`You run the depot desk.\n\n${text}## Style\nAnswer briefly and plainly.`);

  test.each(['«|## Storm\nWarn every caller about delays.\n\n»', '«## Storm\nWarn every caller about delays.\n\n|»'])(
    '%j',
    async (text) => {
      expect(await blameIn(files, around(text))).toMatchObject({
        file: 'a.py',
        line: 4,
        kind: 'text',
        confidence: 'high',
      });
    },
  );

  test('a constant is blamed where it is chosen', async () => {
    expect(await blameIn(files, around('«|Drivers are on strike, so promise no dates.\n\n»'))).toMatchObject({
      at: 'a.py:6 STRIKE',
    });
  });

  test('a file is blamed where it is chosen', async () => {
    const storm = prose(5, 7);
    const files = {
      'storm.md': storm,
      'a.py': 'def p(f):\n    blocks = []\n    if f.storm:\n        blocks.append({"text": read("storm.md")})',
    };
    expect(await blameIn(files, changed(`«|${storm}»`))).toMatchObject({ file: 'a.py', line: 4 });
  });

  test.each(['came', 'went'])('a block that %s, not the one that moved into its place', async (how) => {
    const [storm, style] = ['Warn every caller about delays.', 'Answer briefly and plainly.'];
    const source = `def p(f):\n    blocks = []\n    if f.storm:\n        blocks.append({"text": "${storm}"})\n    blocks.append({"text": "${style}"})`;
    const [long, short] = [[storm, style], [style]].map((list) =>
      list.map((text, i) => ({ path: `/system/${i}/text`, tier: 'system', role: 'system', text })),
    );
    const [earlierTexts, texts] = how === 'came' ? [short, long] : [long, short];
    const query = {
      cause: 'system-changed',
      path: '/system/0/text',
      before: earlierTexts[0].text,
      after: texts[0].text,
      index: 0,
      texts,
      earlierTexts,
    };
    expect((await blameIn({ 'a.py': source }, query)).line).toBe(4);
  });

  test('an edit between two values is not taken for a template that came or went', async () => {
    const source =
      'NOTE = "Agent {a} now has the case for the following reason: {why}."\ndef p(x):\n    if x:\n        return NOTE.format(a=x.a, why=x.why)';
    const query = changed('Agent Ann now has the case for the «stated|following» reason: leave.');
    expect((await blameIn({ 'a.py': source }, query)).line).toBe(1);
  });

  test('in a template', async () => {
    const template =
      'You run the depot desk.\n{% if storm %}\nWarn every caller about delays.\n{% endif %}\nAnswer briefly.';
    const query = changed('You run the depot desk.\n«Warn every caller about delays.\n|»Answer briefly.');
    expect(await blameIn({ 'p.j2': template }, query)).toMatchObject({ line: 3, confidence: 'high' });
  });

  test('in a conditional expression', async () => {
    const files = {
      'a.ts':
        "const p = `You run the depot desk.\n${\n  storm ? 'Warn every caller about delays.' : ''\n}\nAnswer briefly.`;",
    };
    expect(
      (await blameIn(files, changed('You run the depot desk.\n«|Warn every caller about delays.»\nAnswer briefly.')))
        .line,
    ).toBe(3);
  });

  test('an item added to a list', async () => {
    const source =
      'fn p(notes: &[String]) -> String {\n    let mut s = String::from("Known facts:\\n");\n    for n in notes {\n        s += &format!("* fact: {n}\\n");\n    }\n    s += "Use them with care.";\n    s\n}';
    const query = changed('Known facts:\n* fact: likes tea\n«|* fact: owns a dog\n»Use them with care.');
    expect((await blameIn({ 'a.rs': source }, query)).line).toBe(4);
  });

  test('a reminder that only the newest message has', async () => {
    const files = { 'a.py': 'def last(m):\n    return m.text + "\\n\\n<reminder>Keep to the style guide.</reminder>"' };
    const query = edited('where is my parcel«\n\n<reminder>Keep to the style guide.</reminder>|»');
    expect(await blameIn(files, query)).toMatchObject({ line: 2, kind: 'text' });
  });

  test('a marker that replaces old output', async () => {
    const files = {
      'prune.py':
        'def prune(ms):\n    for m in ms[:-4]:\n        m["content"] = m["content"][:40] + "… [older output trimmed]"',
      'run.py': 'def run(t):\n    return f"Output of {t.name}:\\n{t.output}"',
    };
    const query = edited('Output of ls:\na.txt b.txt c.txt d.txt e.t«xt f.txt g.txt h.txt|… [older output trimmed]»');
    expect(await blameIn(files, query)).toMatchObject({ file: 'prune.py', line: 3 });
  });
});

describe('source edited since', () => {
  const marked = `${prose(60, 2)}\nHold parcels for «seven|ten» days at most.\n${prose(60, 3)}`;

  test.each(['seven', 'ten', 'thirty'])('a literal that now says %s', async (days) => {
    const files = { 'p.md': marked.replace('«seven|ten»', days), 'a.py': 'p = f"Rules:\\n{rules}\\nEnd."' };
    expect(await blameIn(files, changed(`Rules:\n${marked}\nEnd.`))).toMatchObject({
      file: 'p.md',
      line: 61,
      kind: 'text',
    });
  });

  test('a sentence removed from repetitive text', async () => {
    const lines = prose(120, 5).split('\n');
    const query = changed(lines.with(70, `«${lines[70]}\n|»${lines[71]}`).toSpliced(71, 1).join('\n'));
    expect((await blameIn({ 'p.md': query.after }, query)).line).toBe(71);
  });

  test.each([
    ['The time at the depot is now {now}, in local time.', 'medium'],
    ['The clock shows {now}.', 'medium'],
  ])('a line reworded to %j', async (line, confidence) => {
    const files = { 'p.txt': `You help {user} at the depot desk.\nA new line.\n${line}\nAnother new line.\n${RULES}` };
    const query = time(`You help Ann at the depot desk.\nThe clock reads «10:01|10:02» right now.\n${RULES}`);
    expect(await blameIn(files, query)).toMatchObject({ at: 'p.txt:3 {now}', confidence });
  });

  test('a clock that has been taken out is not blamed with certainty on another value', async () => {
    const files = { 'p.txt': `You help {user} at the depot desk.\n${RULES}` };
    const query = time(`You help Ann at the depot desk.\nThe clock reads «10:01|10:02» right now.\n${RULES}`);
    const { confidence, kind } = await blameIn(files, query);
    expect(kind).toBe('text');
    expect(confidence).not.toBe('high');
  });
});

describe('as programs write them', () => {
  test.each([
    [
      {
        'a.ts':
          'const p = (env) => `You fix builds.\n<env>\n${Object.entries(env)\n  .map(([k, v]) => `${k}: ${v}`)\n  .join("\\n")}\n</env>`;',
      },
      'You fix builds.\n<env>\nos: linux\ncwd: /«srv|tmp»\n</env>',
      'a.ts:3',
    ],
    [
      { 'a.ts': 'const p = (c) => `You fix builds.\nContext: ${JSON.stringify(c, null, 2)}\nBe brief.`;' },
      'You fix builds.\nContext: {\n  "os": "linux",\n  "load": «3|4»\n}\nBe brief.',
      'a.ts:2',
    ],
    [
      {
        'p.hbs':
          'You fix builds.\nOpen files:\n{{#each files}}\n  - {{this.path}} ({{this.size}} bytes)\n{{/each}}\nBe brief.',
      },
      'You fix builds.\nOpen files:\n  - a.c (10 bytes)\n  - b.c («20|31» bytes)\nBe brief.',
      'p.hbs:4',
    ],
    [
      { 'p.tmpl': 'You fix builds.\n{{- range .Notes }}\n{{ . }}\n{{- end }}\nBe brief, always.' },
      'You fix builds.\nuses make\n«likes tabs|hates tabs»\nBe brief, always.',
      'p.tmpl:3',
    ],
    [
      {
        'p.yaml':
          'agent:\n  system_template: |-\n    You fix builds.\n    {% if repo %}\n    Branch: {{ repo.branch }}\n    {% else %}\n    No repository.\n    {% endif %}\n    Be brief.',
      },
      'You fix builds.\n\nBranch: «main|fix»\n\nBe brief.',
      'p.yaml:5',
    ],
    [
      {
        'a.py':
          'class P:\n    def add_env(self):\n        self.parts.append("Git status:")\n        self.parts.append(git("status"))\n    def text(self):\n        return "\\n".join(self.parts)',
      },
      'You fix builds.\nGit status:\n M a.c\n M «b|c».c',
      'a.py:4',
    ],
    [
      {
        'a.py':
          'p = "".join([\n    "You fix builds.\\n",\n    "Ask before you push.\\n" if careful else "",\n    "Be brief.",\n])',
      },
      'You fix builds.\n«Ask before you push.\n|»Be brief.',
      'a.py:3',
    ],
    [
      {
        'a.go':
          'package a\nfunc P(plan bool) string {\n\tp := base\n\tswitch {\n\tcase plan:\n\t\tp += "\\nYou are in plan mode: change nothing."\n\tdefault:\n\t\tp += "\\nYou are in build mode: go ahead."\n\t}\n\treturn p\n}',
      },
      'You fix builds.\nYou are in «build mode: go ahead|plan mode: change nothing».',
      'a.go:6',
    ],
    [
      {
        'a.rs':
          'const BASE: &str = include_str!("base.md");\nfn p(n: usize) -> String {\n    [BASE, "Turns left: ", &n.to_string()].concat()\n}',
        'base.md': 'You fix builds.\n',
      },
      'You fix builds.\nTurns left: «9|8»',
      'a.rs:3',
    ],
    [
      {
        'a.py':
          'def p(used, cap):\n    return BASE + (\n        "\\n\\nBudget: {:,} of {:,} tokens"\n        " ({:.0%}) used."\n    ).format(used, cap, used / cap)',
      },
      'You fix builds.\n\nBudget: «1,200|4,900» of 90,000 tokens («1|5»%) used.',
      'a.py:5',
    ],
    [
      { 'i18n.json': '{\n  "en": { "who": "You serve {name}." },\n  "fr": { "who": "Vous servez {name}." }\n}' },
      'Vous servez «Zoé|Léa».',
      'i18n.json:3',
    ],
    [
      {
        'a.py':
          '@tool\ndef grep(q):\n    """Searches the files of the project.\n\n    Returns fifty matches at most.\n\n    Args:\n        q: The pattern to look for.\n    """',
      },
      'Searches the files of the project.\n\nReturns «twenty|fifty» matches at most.',
      'a.py:5',
    ],
  ])('%j', async (files, marked, wanted) => {
    const { file, line, tied } = await blameIn(files, changed(marked));
    expect([`${file}:${line}`, tied]).toEqual([wanted, 1]);
  });
});

describe('in a serialised object', () => {
  const query = changed('## Inbound context\n{\n  "kind": "chat",\n  "message_id": "«m1|m2»"\n}');
  const object = "{\n  kind: 'chat',\n  message_id: ctx.id,\n}";

  test('lands on the entry that changed', async () => {
    const source = `const p = \`## Inbound context\\n\${JSON.stringify(${object}, null, 2)}\`;`;
    expect((await blameIn({ 'a.ts': source }, query)).at).toBe('a.ts:3 ctx.id');
  });

  test('offers that entry where the object is built apart', async () => {
    const source = `const o = ${object};\nconst p = \`## Inbound context\\n\${JSON.stringify(o, null, 2)}\`;`;
    expect(await blameIn({ 'a.ts': source }, query)).toMatchObject({ line: 5, from: 'a.ts:3 ctx.id' });
  });
});

describe('where the value is computed', () => {
  const query = time('The depot clock shows «10:01|10:02» right now.');

  test.each([
    [
      {
        'a.ts':
          'function p() {\n  const d = new Date();\n  const s = d.toISOString();\n  return `The depot clock shows ${s} right now.`;\n}',
      },
      'a.ts:2 new Date()',
    ],
    [
      {
        'a.py': 'def p(now):\n    return f"The depot clock shows {now} right now."',
        'b.py': 'from a import p\np(time.ctime())',
      },
      'b.py:2 time.ctime()',
    ],
    [
      {
        'a.py': 'from b import stamp\np = f"The depot clock shows {stamp()} right now."',
        'b.py': 'def stamp():\n    return time.ctime()',
      },
      'b.py:2 time.ctime()',
    ],
    [
      {
        'sys.j2': 'The depot clock shows {{ at }} right now.',
        'b.py': 'env.get_template("sys.j2").render(\n  at=time.ctime())',
      },
      'b.py:2 time.ctime()',
    ],
    [
      { 'sys.md': 'The depot clock shows {{AT}} right now.', 'b.js': "read('sys.md').replace('{{AT}}', stamp);" },
      'b.js:1 stamp',
    ],
    [
      {
        'a.go': 'package a\nconst tmpl = "The depot %s shows %s right now."',
        'b.go': 'package a\nfunc P() string { return fmt.Sprintf(tmpl, what, time.Now()) }',
      },
      'b.go:2 time.Now()',
    ],
    [
      {
        'a.rs':
          'fn p() -> String {\n    let now = Utc::now();\n    format!("The depot clock shows {now} right now.")\n}',
      },
      'a.rs:2 Utc::now()',
    ],
    [{ 'a.py': 'p = f"The depot clock shows {datetime.now()} right now."' }, undefined],
  ])('%j', async (files, from) => {
    expect((await blameIn(files, query)).from).toBe(from);
  });
});

test('blames nothing when nothing fits', async () => {
  const files = {
    'a.py': 'def f(a, b):\n    return f"The {a} of {b}."\nprint("A refund is due")',
    'notes.md': prose(50, 8),
  };
  expect(await blameIn(files, changed('Yonder comes the «ferry|barge» with our mail.'))).toMatchObject({
    all: [],
    tied: 0,
  });
});

test('says that a place is accepted, and why', async () => {
  const source =
    'def p(now):\n    # cacheblame: volatile the caller needs the exact time\n    return f"""Be brief.\nThe depot clock shows {now} right now."""';
  const result = await blameIn({ 'a.py': source }, time('Be brief.\nThe depot clock shows «10:01|10:02» right now.'));
  expect(result.accepted).toBe('the caller needs the exact time');
  expect(result.accept).toBeUndefined();
});

test('does not carry one answer over to a like change in another place', async () => {
  const twin = (job) => `${prose(6, 1)}\nTime: {now}\nUser: {user}\n${prose(12, 2)}\n${job}\n${prose(6, 3)}`;
  const { workspace } = workspaceOf({
    'a.txt': twin('You sort letters by street.'),
    'b.txt': twin('You count the empty crates.'),
  });
  const ask = async (job, now, user) => {
    const [{ file, line }] = (await blame(workspace, changed(twin(job).replace('{now}', now).replace('{user}', user))))
      .sources;
    return `${file}:${line}`;
  };
  expect(await ask('You sort letters by street.', '«1|2»', 'ann')).toBe('a.txt:7');
  expect(await ask('You sort letters by street.', '«3|4»', 'ann')).toBe('a.txt:7');
  expect(await ask('You count the empty crates.', '«1|2»', 'ann')).toBe('b.txt:7');
  expect(await ask('You sort letters by street.', '1', '«ann|bob»')).toBe('a.txt:8');
});

test('finds who wrote a block', async () => {
  const { workspace } = workspaceOf({
    'p.md': `{{ greeting }}\n${RULES}`,
    'tools.ts':
      "export const tools = [\n  { name: 'weigh',\n    description: 'Weighs a parcel on the depot scales.' },\n];",
  });
  const tool = [
    ['name', 'weigh'],
    ['description', 'Weighs a parcel on the depot scales.'],
  ].map(([key, text]) => ({ path: `/tools/0/${key}`, tier: 'tools' as const, role: '', text }));
  const system = [{ path: '/system', tier: 'system' as const, role: 'system', text: `Good day.\n${RULES}` }];
  const all = [...tool, ...system];
  expect((await blameTexts(workspace, tool, all)).sources[0]).toMatchObject({ file: 'tools.ts', line: 3 });
  expect((await blameTexts(workspace, system, all)).sources[0]).toMatchObject({ file: 'p.md', line: 1 });
  expect((await blameTexts(workspace, [{ ...system[0], text: 'where is my parcel' }], all)).sources).toEqual([]);
});
