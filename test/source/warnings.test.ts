import { describe, expect, test } from 'vitest';
import { textAt, workspaceOf } from './support';

async function warningsIn(file, source) {
  const { workspace, at } = workspaceOf({ [file]: source });
  return (await workspace.warnings(at(file))).map((warning) => `${warning.line} ${warning.kind} ${textAt(warning)}`);
}

test.each([
  ['a.py', 'client.messages.create(max_tokens=9, system=f"It is {datetime.now()}.")', '1 clock datetime.now()'],
  [
    'a.py',
    'def system_prompt():\n    now = datetime.now().strftime("%Y-%m-%d %H:%M")\n    return f"Be brief. It is {now}."',
    '3 clock now',
  ],
  [
    'a.py',
    'def go():\n    text = "Be brief. Run %s." % uuid.uuid4()\n    return [{"role": "system", "content": text}]',
    '2 random uuid.uuid4()',
  ],
  [
    'a.py',
    'def stamp():\n    return time.time()\nSYSTEM_PROMPT = "At {t}, be brief."\nx = SYSTEM_PROMPT.format(t=stamp())',
    '3 clock {t}',
  ],
  [
    'a.py',
    'import anthropic\ndef p():\n    return env.get_template("system.j2").render(now=datetime.now())',
    '3 clock datetime.now()',
  ],
  [
    'a.py',
    'def system_prompt(skills: set[str]):\n    return "Skills: " + ", ".join(skills)',
    '2 unordered ", ".join(skills)',
  ],
  [
    'a.py',
    'def system_prompt(a):\n    out = "Tags:"\n    for tag in set(a):\n        out += f" {tag}"\n    return out',
    '3 unordered set(a)',
  ],
  ['a.py', 'import openai\ndef go(a):\n    tools = [SPECS[n] for n in set(a)]', '3 unordered set(a)'],
  [
    'a.py',
    'from langchain import X\nP = X.from_messages([("system", f"It is {datetime.now():%H:%M}."), ("human", "{q}")])',
    '2 clock datetime.now()',
  ],
  [
    'a.ts',
    'const p = () => `You are a travel agent for busy people. Time: ${new Date().toISOString()}`;\nopenai(p);',
    '1 clock new Date().toISOString()',
  ],
  [
    'a.ts',
    'function go() {\n  const id = crypto.randomUUID();\n  const system = `Trace ${id}. Be brief.`;\n  return anthropic.messages.create({ system });\n}',
    '3 random id',
  ],
  ['a.ts', 'const tool = { description: `Searches as of ${Date.now()}.`, input_schema: {} };', '1 clock Date.now()'],
  [
    'a.js',
    "function buildSystemPrompt() {\n  const lines = ['Be brief.'];\n  lines.push('Now: ' + new Date());\n  return lines.join('\\n');\n}",
    '3 clock new Date()',
  ],
  [
    'a.go',
    'package a\nfunc SystemPrompt() string {\n\treturn fmt.Sprintf("It is %s.", time.Now().Format(time.RFC3339))\n}',
    '3 clock time.Now().Format(time.RFC3339)',
  ],
  [
    'a.go',
    'package a\nfunc SystemPrompt(facts map[string]string) string {\n\tvar b strings.Builder\n\tb.WriteString("Facts:\\n")\n\tfor k := range facts {\n\t\tb.WriteString("- " + k)\n\t}\n\treturn b.String()\n}',
    '5 unordered facts',
  ],
  [
    'a.rs',
    'fn system_prompt() -> String {\n    let now = Utc::now();\n    format!("It is {now}. Be brief.")\n}',
    '3 clock {now}',
  ],
  [
    'a.rs',
    'fn body() -> Value {\n    json!({ "max_tokens": 9, "system": format!("Run {}.", Uuid::new_v4()) })\n}',
    '2 random Uuid::new_v4()',
  ],
  [
    'a.ts',
    'const env = () => `Time: ${Date.now()}`;\nexport const getSystemPrompt = () => `Be brief.\\n${env()}`;',
    '1 clock Date.now()',
  ],
  ['system.j2', 'Be brief.\nIt is {{ now().strftime("%H:%M") }}.', '2 clock now().strftime("%H:%M")'],
  ['agent.yaml', 'system_prompt: |\n  Be brief.\n  It is {current_time}.\n', '3 clock {current_time}'],
])('warns in %s: %j', async (file, source, wanted) => {
  expect(await warningsIn(file, source)).toEqual([wanted]);
});

test.each([
  ['a date', 'a.py', 'def system_prompt():\n    return f"Today is {date.today()} or {datetime.now():%Y-%m-%d}."'],
  [
    'a date cut from a clock',
    'a.ts',
    'function systemPrompt() {\n  const now = new Date();\n  const day = now.toISOString().slice(0, 10);\n  return `Today is ${day}, in ${now.getFullYear()}.`;\n}',
  ],
  [
    'a clock in the newest message',
    'a.py',
    'import openai\nm = [{"role": "system", "content": S}, {"role": "user", "content": f"It is {datetime.now()}. {q}"}]',
  ],
  [
    'a clock in a log message',
    'a.py',
    'def system_prompt():\n    log.info(f"built at {time.time()}")\n    return "Be brief."',
  ],
  [
    'a clock in an ordinary string',
    'a.ts',
    'const name = `backup-${Date.now()}.zip`;\nconst systemInfo = `up since ${Date.now()}`;',
  ],
  [
    'a clock that is set once for the conversation',
    'a.py',
    'class A:\n    def __init__(self):\n        self.began = datetime.now()\n    def system_prompt(self):\n        return f"Began at {self.began}."',
  ],
  [
    'a memoised clock',
    'a.py',
    '@functools.cache\ndef began():\n    return datetime.now()\ndef system_prompt():\n    return f"Began at {began()}."',
  ],
  [
    'a clock that only picks the text',
    'a.ts',
    "function systemPrompt() {\n  const now = Date.now();\n  return `We are ${isOpen(now) ? 'open' : 'shut'}. ${lookUp(now)}`;\n}",
  ],
  [
    'a sorted set',
    'a.py',
    'def system_prompt(a):\n    s = set(a)\n    return f"Tags: {\', \'.join(sorted(s))}, {len(s)} in all."',
  ],
  [
    'a value from a map',
    'a.go',
    'package a\nfunc SystemPrompt(m map[string]string) string {\n\treturn "Be " + m["tone"]\n}',
  ],
  ['the words of a clock', 'a.ts', 'const systemPrompt = `Never call Date.now() or uuid4(). ${name("Date.now()")}`;'],
  ['a test', 'a.test.ts', 'const systemPrompt = `It is ${Date.now()}.`;'],
  ['a web page', 'page.html.j2', '<p>It is {{ now() }}</p>'],
])('is silent about %s', async (_, file, source) => {
  expect(await warningsIn(file, source)).toEqual([]);
});

describe('across files', () => {
  async function warningsAmong(files) {
    const { workspace, at } = workspaceOf(files);
    const all = await Promise.all(Object.keys(files).map((file) => workspace.warnings(at(file))));
    return all.flat().map((warning) => `${warning.file}:${warning.line} ${warning.kind} ${textAt(warning)}`);
  }

  test.each([
    [
      {
        'text.py': 'def build(at):\n    return f"Be brief. It is {at}."',
        'chat.py':
          'from text import build\nclient.messages.create(model=M, system=build(datetime.now()), messages=log)',
      },
      'text.py:2 clock at',
    ],
    [
      {
        'clock.ts': 'export const stamp = () => new Date().toISOString();',
        'p.ts': "import { stamp } from './clock';\nexport const systemPrompt = () => `It is ${stamp()}.`;",
      },
      'p.ts:2 clock stamp()',
    ],
    [
      { 'a.py': 'def system_prompt():\n    memory_time = datetime.now()\n    return f"Recalled at {memory_time}."' },
      'a.py:3 clock memory_time',
    ],
    [
      {
        'a.py':
          'from pydantic_ai import Agent\n@agent.system_prompt\ndef when():\n    return f"It is {datetime.now()}."',
      },
      'a.py:4 clock datetime.now()',
    ],
    [
      { 'a.ts': "const systemPrompt = () => `It is ${new Date().toISOString().split('T')[1]}.`;" },
      "a.ts:1 clock new Date().toISOString().split('T')[1]",
    ],
    [
      {
        'a.ts':
          "import OpenAI from 'openai';\nconst instructions = `Ticket ${randomUUID()} is open.`;\nclient.responses.create({ model, instructions, input });",
      },
      'a.ts:2 random randomUUID()',
    ],
    [
      {
        'text.js': 'export const intro = (id) => `Be brief in chat ${id}.`;',
        'chat.js':
          "import { intro } from './text.js';\nconst messages = [{ role: 'system', content: intro(randomUUID()) }];",
      },
      'text.js:1 random id',
    ],
  ])('warns in %j', async (files, wanted) => {
    expect(await warningsAmong(files)).toEqual([wanted]);
  });

  test.each([
    [
      'a chat room',
      {
        'room.ts':
          'export function join(room, user) {\n  const systemMessage = `${user.name} joined the room at ${new Date().toISOString()}`;\n  room.broadcast({ systemMessage });\n}',
      },
    ],
    [
      'a delivery',
      {
        'order.py':
          'import openai\ndef label(order):\n    instructions = f"Leave it at the door before {datetime.now()}."\n    return courier.book(order, instructions=instructions)',
      },
    ],
    [
      'a date in a named format',
      {
        'formats.py': 'DAY = "%d %B %Y"',
        'a.py': 'from formats import DAY\ndef system_prompt():\n    return f"Today is {datetime.now().strftime(DAY)}."',
      },
    ],
    [
      'a date by its parts',
      {
        'a.ts':
          "const systemPrompt = () => `Today is ${new Date().toLocaleString('en', { year: 'numeric', month: 'long', day: 'numeric' })}.`;",
      },
    ],
    [
      'a builder that other code gives a clock',
      {
        'a.py':
          'def note(at):\n    return f"Saved at {at}."\nlog.info(note(datetime.now()))\nclient.messages.create(model=M, system=RULES, messages=[{"role": "user", "content": note(q)}])',
      },
    ],
  ])('is silent about %s', async (_, files) => {
    expect(await warningsAmong(files)).toEqual([]);
  });
});

describe('a boundary', () => {
  test('flags what varies or is conditional above it, and nothing below', async () => {
    const source = [
      'def build(user, beta):',
      '    log.debug(f"building for {user}")',
      '    parts = [INTRO, f"Product: {PRODUCT}", style()]',
      '    parts.append(f"User: {user.name}")',
      '    if beta:',
      '        parts.append("Try the new tools.")',
      '    # cacheblame: boundary',
      '    parts.append(f"You are a clerk. Time: {datetime.now()} for {user}")',
      '    return "\\n".join(parts)',
    ];
    expect(await warningsIn('a.py', source.join('\n'))).toEqual([
      '4 above-boundary user.name',
      '5 above-boundary beta',
    ]);
  });

  test('in a list of sections', async () => {
    const source =
      'const p = (o) => [\n  intro(),\n  o.git ? GIT : null,\n  tone(o.style),\n  // cacheblame: boundary\n  memory(o),\n];';
    expect(await warningsIn('a.ts', source)).toEqual([
      '3 above-boundary o.git ? GIT : null',
      '4 above-boundary tone(o.style)',
    ]);
  });

  test('in a template', async () => {
    const source = 'Hello {{ user }}.\n{% if beta %}Try it.{% endif %}\n{# cacheblame: boundary #}\nIt is {{ now() }}.';
    expect(await warningsIn('system.j2', source)).toEqual(['1 above-boundary user', '2 above-boundary if beta']);
  });

  test('does not reach into other functions, or count inside a string', async () => {
    const source =
      'def a(x):\n    return f"Dear {x}, hello"\ndef b(y):\n    s = "Be brief."\n    # cacheblame: boundary\n    return s + y\nT = "# cacheblame: volatile"';
    expect(await warningsIn('a.py', source)).toEqual([]);
  });
});

describe('accepting', () => {
  test('needs a reason', async () => {
    const source = (comment) =>
      `def system_prompt():\n    # cacheblame: ${comment}\n    return f"It is {time.time()}."`;
    expect(await warningsIn('a.py', source('volatile alarms need it'))).toEqual([]);
    expect(await warningsIn('a.py', source('volatile --'))).toEqual([
      '2 reason-missing cacheblame: volatile --',
      '3 clock time.time()',
    ]);
  });

  test('takes one value, and leaves the next in that string', async () => {
    const source = (...comments) =>
      `def system_prompt():\n${comments.map((comment) => `    # cacheblame: volatile ${comment}\n`).join('')}    return f"""It is {time.time()}.\nRun {uuid4()}."""`;
    expect(await warningsIn('a.py', source('alarms need it'))).toEqual(['4 random uuid4()']);
    expect(await warningsIn('a.py', source('`uuid4()` for tracing'))).toEqual(['3 clock time.time()']);
    expect(await warningsIn('a.py', source('alarms need it', '`uuid4()` for tracing'))).toEqual([]);
    const { workspace, at } = workspaceOf({ 'a.py': source() });
    expect((await workspace.warnings(at('a.py')))[1].accept.prefix).toBe('    # cacheblame: volatile `uuid4()` ');
  });

  test('covers its own line and the variable that it sets, but not the next line', async () => {
    const source =
      'def system_prompt():\n    t = time.time()  # cacheblame: volatile alarms\n    p = f"Run {uuid4()}."\n    p += f"At {t}."\n    return p';
    expect(await warningsIn('a.py', source)).toEqual(['3 random uuid4()']);
  });

  test.each([
    [
      'a.py',
      'def system_prompt():\n    return f"""Be brief.\nIt is {time.time()}."""',
      'def system_prompt():\n    # cacheblame: volatile WHY\n    return f"""Be brief.\nIt is {time.time()}."""',
    ],
    [
      'a.py',
      'SYSTEM_PROMPT = "a " \\\n    f"{time.time()}"',
      '# cacheblame: volatile WHY\nSYSTEM_PROMPT = "a " \\\n    f"{time.time()}"',
    ],
    [
      'a.py',
      '# cacheblame: volatile\nSYSTEM_PROMPT = f"At {time.time()}"',
      '# cacheblame: volatile WHY\nSYSTEM_PROMPT = f"At {time.time()}"',
    ],
    [
      'a.ts',
      'const systemPrompt = `a\r\n${`b\r\n${Date.now()}`}`;',
      '// cacheblame: volatile WHY\r\nconst systemPrompt = `a\r\n${`b\r\n${Date.now()}`}`;',
    ],
    [
      'a.ts',
      "const systemPrompt = [\n  'Be brief.',\n  `At ${Date.now()}`,\n].join('');",
      "const systemPrompt = [\n  'Be brief.',\n  // cacheblame: volatile WHY\n  `At ${Date.now()}`,\n].join('');",
    ],
    [
      'a.yaml',
      'a:\n  system_prompt: |\n    Be brief.\n    At {now}.\n',
      'a:\n  # cacheblame: volatile WHY\n  system_prompt: |\n    Be brief.\n    At {now}.\n',
    ],
    ['system.j2', 'Be brief.\n  At {{ now() }}.', 'Be brief.\n{# cacheblame: volatile WHY #}  At {{ now() }}.'],
    ['system.j2', 'At \n  {{- now() }}.', 'At \n{#- cacheblame: volatile WHY #}  {{- now() }}.'],
    ['system.hbs', 'Be brief.\nAt {{now}}.', 'Be brief.\n{{! cacheblame: volatile WHY }}\nAt {{now}}.'],
  ])('has a fix for %s that leaves the prompt alone: %j', async (file, source, wanted) => {
    const { workspace, at } = workspaceOf({ [file]: source });
    const { line, column, prefix, suffix } = (await workspace.warnings(at(file))).at(-1)!.accept!;
    const offset = source.split('\n', line - 1).reduce((sum, text) => sum + text.length + 1, column);
    const fixed = `${source.slice(0, offset)}${prefix}WHY${suffix}${source.slice(offset)}`;
    expect(fixed).toBe(wanted);
    workspace.setBuffer(at(file), fixed);
    expect(await workspace.warnings(at(file))).toEqual([]);
  });

  test('has no fix where any comment would reach the model', async () => {
    const { workspace, at } = workspaceOf({ 'system.txt': 'Be brief.\nAt {current_time}.' });
    expect(await workspace.warnings(at('system.txt'))).toMatchObject([{ kind: 'clock', accept: undefined }]);
  });
});
