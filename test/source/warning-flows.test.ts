/** Whole programs, in which `«…»` marks each value that must get a warning. Nothing else may get one. */
import { describe, expect, test } from 'vitest';
import { workspaceOf } from './support';

async function check(files) {
  const entries = Object.entries<string>(files);
  const wanted = entries.flatMap(([file, text]) =>
    text.split('\n').flatMap((line, i) => (line.match(/«/g) ?? []).map(() => `${file}:${i + 1}`)),
  );
  const { workspace, at } = workspaceOf(
    Object.fromEntries(entries.map(([file, text]) => [file, text.replace(/[«»]/g, '')])),
  );
  const found: string[] = [];
  for (const [file] of entries)
    for (const { line } of await workspace.warnings(at(file))) found.push(`${file}:${line}`);
  expect(found).toEqual(wanted);
}

const py = (body, system = 'text') =>
  `import anthropic\nclient = anthropic.Anthropic()\ndef ask(log, user):\n${body.replace(/^/gm, '    ')}\n    return client.messages.create(model=M, max_tokens=9, system=${system}, messages=log)`;
const ts = (body, system = 'text') =>
  `import Anthropic from '@anthropic-ai/sdk';\nconst client = new Anthropic();\nexport async function ask(log, user) {\n${body}\nreturn client.messages.create({ model, max_tokens: 9, system: ${system}, messages: log });\n}`;

describe('a clock that is handed to a prompt builder', () => {
  test.each(
    Object.entries({
      'by keyword, across files': {
        'app/words.py': 'def compose(*, shop, moment):\n    return f"You help at {shop}. It is {«moment»}."',
        'app/main.py': `from .words import compose\n${py('text = compose(shop="Lyon", moment=datetime.now())')}`,
      },
      'through two functions and a module': {
        'words.py': 'def head(at):\n    return "Checked at " + «str(at)»\ndef whole(at):\n    return head(at) + RULES',
        'main.py': `import words\n${py('text = words.whole(time.time())')}`,
      },
      'in a dataclass': {
        'a.py': `@dataclass\nclass Facts:\n    shop: str\n    at: datetime\ndef compose(facts):\n    return f"Shop {facts.shop}, as of {«facts.at»}."\n${py('text = compose(Facts("Lyon", datetime.now()))')}`,
      },
      'in a dictionary that is spread': {
        'a.py': `WORDS = "Shop {shop}, as of {«at»}."\n${py('facts = {"shop": "Lyon", "at": datetime.now()}\ntext = WORDS.format(**facts)')}`,
      },
      'as a default that is worked out in the body': {
        'a.py': `def compose(at=None):\n    at = at or datetime.now(timezone.utc)\n    return f"Be brief. As of {«at.isoformat()»}."\n${py('text = compose()')}`,
      },
      'in a destructured object': {
        'words.ts': 'export const compose = ({ shop, moment }: Facts) =>\n  `You help at ${shop}. It is ${«moment»}.`;',
        'main.ts': `import { compose } from './words.js';\n${ts("const text = compose({ shop: 'Lyon', moment: new Date() });")}`,
      },
      'as a default parameter': {
        'a.ts': `function compose(at = new Date()) {\n  return \`Be brief. As of \${«at.toISOString()»}.\`;\n}\n${ts('', 'compose()')}`,
      },
      'to a method, through an index file': {
        'words/writer.ts':
          "export class Writer {\n  compose(at: number) {\n    return ['Be brief.', `As of ${«at»}.`].join('\\n');\n  }\n}",
        'words/index.ts': "export * from './writer';",
        'main.ts': `import { Writer } from './words';\n${ts('const text = new Writer().compose(Date.now());')}`,
      },
      'as a function': {
        'a.ts': `const compose = (clock: () => Date) => \`Be brief. As of \${«clock()»}.\`;\n${ts('const text = compose(() => new Date());')}`,
      },
      'inside an id, with one warning where it meets the words': {
        'a.ts': `const newId = () => \`job-\${Date.now()}\`;\n${ts('const text = `You work on ${«newId()»}.`;')}`,
      },
      'to a builder that only one caller gives a clock': {
        'a.ts': `const line = (name, value) => \`The \${name} is \${value}.\`;\nconsole.log(line('time', new Date()));\n${ts("const text = line('shop', user.shop);")}`,
      },
    }),
  )('%s', (_, files) => check(files));
});

describe('a name says nothing of a value', () => {
  test.each([
    ['a.py', py('memory_time = datetime.now().strftime("%H:%M")\ntext = f"Be brief. {«memory_time»}"')],
    ['a.py', py('cached_at = time.time()\ntext = f"Be brief. Seen {«cached_at»}"')],
    ['a.py', py('once = uuid.uuid4().hex[:8]\ntext = f"Be brief. Tag {«once»}"')],
    ['a.py', py('now = user.joined\ntext = f"Be brief. Member since {now}"')],
    ['a.py', py('current_time = "noon"\ntext = f"Be brief. We close at {current_time}"')],
    ['a.ts', ts('const memoTime = new Date().toLocaleTimeString();\nconst text = `Be brief. ${«memoTime»}`;')],
    ['a.ts', ts('const lazyStamp = Date.now();\nconst text = `Be brief. Seen ${«lazyStamp»}`;')],
    ['a.ts', ts('const timestamp = new Date(user.joined).toISOString();\nconst text = `Member since ${timestamp}`;')],
  ])('%s %#', (file, source) => check({ [file]: source }));
});

describe('a framework’s way to give instructions', () => {
  const pydantic = 'from pydantic_ai import Agent\nhelper = Agent("openai:gpt-5")\n';
  test.each([
    ['a.py', `${pydantic}@helper.system_prompt\ndef when():\n    return f"It is {«datetime.now()»}."`],
    [
      'a.py',
      `${pydantic}@helper.system_prompt(dynamic=True)\nasync def when(ctx):\n    at = datetime.now()\n    return "It is " + «at.isoformat()»`,
    ],
    ['a.py', `${pydantic}@helper.instructions\ndef when():\n    return «datetime.now().isoformat()»`],
    ['a.py', `${pydantic}@helper.tool_plain\ndef when():\n    return f"It is {datetime.now()}."`],
    ['a.py', `${pydantic}@helper.system_prompt\ndef when():\n    return f"Today is {date.today()}."`],
    [
      'a.py',
      'from agents import Agent\ndef brief(ctx, agent):\n    return f"It is {«datetime.now()»}."\nAgent(name="a", instructions=brief)',
    ],
    [
      'a.py',
      'from langchain.agents.middleware import dynamic_prompt\n@dynamic_prompt\ndef brief(request):\n    return f"It is {«time.ctime()»}."',
    ],
    [
      'a.py',
      'from langchain_core.messages import SystemMessage\ndef node(state):\n    return llm.invoke([SystemMessage(content=f"It is {«datetime.now()»}."), *state["messages"]])',
    ],
    [
      'a.py',
      'from google.genai import types\ndef go(q):\n    return client.models.generate_content(model=M, contents=q, config=types.GenerateContentConfig(system_instruction=f"It is {«datetime.now()»}."))',
    ],
    [
      'a.py',
      'from langchain_core.messages import SystemMessage\nfirst = SystemMessage(content=RULES, id=str(uuid.uuid4()))',
    ],
    ['a.py', py('text = textwrap.dedent(f"""\n    Be brief.\n    It is {«datetime.now()»}.\n""").strip()')],
    ['a.py', py('text = f"Be brief. It is {«datetime.now()»}."', '[TextBlockParam(type="text", text=text)]')],
    [
      'a.ts',
      "import { Agent } from '@mastra/core/agent';\nnew Agent({ name, model, instructions: async () => `It is ${«new Date()»}.` });",
    ],
    [
      'a.ts',
      "import { streamText } from 'ai';\nexport const go = (messages) => streamText({ model, messages, prepareStep: () => ({ system: `It is ${«Date.now()»}.` }) });",
    ],
    [
      'a.ts',
      "import { generateText } from 'ai';\nexport const go = (q) => generateText({ model, system: RULES, prompt: `${q} (asked at ${new Date()})` });",
    ],
    [
      'a.ts',
      "import { generateText, tool } from 'ai';\nconst tools = { clock: tool({ description: 'Tells the time.', inputSchema, execute: () => `It is ${new Date()}.` }) };\ngenerateText({ model, tools, messages });",
    ],
    ['a.ts', ts('const text = dedent`\n  Be brief.\n  It is ${«new Date()»}.`;')],
    ['a.ts', ts("const text = RULES.replace('{{now}}', «new Date().toISOString()»);")],
    ['a.ts', ts('', "[{ type: 'text', text: RULES }, { type: 'text', text: «new Date().toISOString()» }]")],
  ])('%s %#', (file, source) => check({ [file]: source }));
});

describe('a time of day gets a warning, and a date does not', () => {
  test.each([
    "«new Date().toISOString().split('T')[1]»",
    '«new Date().toISOString().split("T")[1].slice(0, 5)»',
    '«new Date().toISOString().slice(11, 16)»',
    '«new Date().toISOString().slice(0, 16)»',
    '«new Date().toTimeString().slice(0, 8)»',
    '«new Date().toLocaleTimeString().slice(0, 4)»',
    '«new Date().getHours()»',
    "«new Date().toLocaleString('en-GB')»",
    "«new Date().toLocaleString('en-GB', { weekday: 'long', hour: '2-digit' })»",
    "«new Date().toLocaleDateString('en-GB', { minute: '2-digit' })»",
    "«dayjs().format('YYYY-MM-DD h:mm A')»",
    "«format(new Date(), 'PPpp')»",
    '«randomUUID().slice(0, 10)»',
    "new Date().toISOString().split('T')[0]",
    'new Date().toISOString().substring(0, 10)',
    "new Date().toLocaleString('en-GB', { month: 'long', year: 'numeric' })",
    "new Date().toLocaleString('de', { dateStyle: 'full', timeZone: 'UTC' })",
    "new Intl.DateTimeFormat('en-GB').format(new Date())",
    "dayjs().format('MMMM D')",
    "format(new Date(), 'EEEE')",
    'DateTime.now().toISODate()',
    'Temporal.Now.plainDateISO()',
    'new Date().getFullYear()',
  ])('%s', (code) => check({ 'a.ts': ts(`const text = \`Be brief. It is \${${code}}.\`;`) }));

  test.each([
    '«datetime.now().isoformat().split("T")[1]»',
    '«datetime.now().time()»',
    '«datetime.now().strftime("%A, %I %p")»',
    '«datetime.now(ZoneInfo("Asia/Tokyo")):%d %b %H:%M»',
    '«datetime.today()»',
    '«str(datetime.now())[:16]»',
    '«time.strftime("%c")»',
    'datetime.now(timezone.utc).date()',
    'datetime.now():%B %Y',
    'datetime.now().strftime("%x")',
    'datetime.now().strftime("%m/%e")',
    'time.strftime("%Y-%m-%d")',
    'datetime.now().isoformat()[0:10]',
    'date.today().isoformat()',
    'datetime.now().astimezone().tzname()',
  ])('%s', (code) => check({ 'a.py': py(`text = f'Be brief. It is {${code}}.'`) }));

  test.each([
    {
      'f.py': 'DAY = "%d %B %Y"',
      'a.py': `from f import DAY\n${py('text = f"It is {datetime.now().strftime(DAY)}."')}`,
    },
    { 'f.py': 'DAY = "%d %B %Y"', 'a.py': `import f\n${py('text = f"It is {datetime.now().strftime(f.DAY)}."')}` },
    {
      'f.py': 'DAY = "%d %B, %H:%M"',
      'a.py': `import f\n${py('text = f"It is {«datetime.now().strftime(f.DAY)»}."')}`,
    },
    { 'a.py': `DAY = "%Y-%m-%d"\n${py('text = f"It is {datetime.now():{DAY}}."')}` },
    {
      'a.py': `def day(pattern="%Y-%m-%d"):\n    return datetime.now().strftime(pattern)\n${py('text = f"It is {day()}."')}`,
    },
    {
      'a.py': `def show(pattern):\n    return datetime.now().strftime(pattern)\n${py('day, hour = show("%Y-%m-%d"), 1\ntext = f"It is {day}."')}`,
    },
    { 'a.py': py('now = datetime.now()\ntext = f"It is {now:%A}."\ntext += f" The clock shows {«now:%H:%M»}."') },
    {
      'a.ts': `const DAY = { day: 'numeric', month: 'long' } as const;\n${ts("const text = `It is ${new Date().toLocaleString('en', DAY)}.`;")}`,
    },
    {
      'a.ts': `const days = new Intl.DateTimeFormat('en', { dateStyle: 'long' });\n${ts('const text = `It is ${days.format(new Date())}.`;')}`,
    },
    {
      'a.ts': `const times = new Intl.DateTimeFormat('en', { timeStyle: 'short' });\n${ts('const text = `It is ${«times.format(new Date())»}.`;')}`,
    },
    {
      'a.ts': ts(
        "const [day, time] = new Date().toISOString().split('T');\nconst text = `It is ${day}.` +\n` The clock shows ${«time»}.`;",
      ),
    },
  ])('with a format that is kept apart %#', check);
});

describe('text that reaches no model', () => {
  test.each([
    [
      'a.ts',
      'export function joined(room, user) {\n  const systemMessage = `${user.name} joined at ${new Date().toLocaleTimeString()}`;\n  room.broadcast({ systemMessage });\n}',
    ],
    [
      'a.ts',
      "export const joined = (io, user) => io.emit('message', { role: 'system', content: `${user.name} joined at ${new Date()}` });",
    ],
    [
      'a.ts',
      'export const log = (db, user) => db.messages.create({ data: { system: true, instructions: `Left at ${Date.now()}` } });',
    ],
    [
      'a.py',
      'def ship(order):\n    instructions = f"Leave it at the door. Packed at {datetime.now()}."\n    courier.book(order, instructions=instructions)',
    ],
    ['a.py', 'def joined(room, user):\n    room.post(SystemMessage(f"{user} joined at {datetime.now()}"))'],
    ['a.py', 'def report():\n    return {"system": f"{platform.node()} at {time.time()}", "model": cpu.model}'],
    [
      'a.py',
      py(
        'instructions = f"Leave it at the door. Packed at {datetime.now()}."\ncourier.book(instructions=instructions)',
        'RULES',
      ),
    ],
    ['a.py', py('started = time.time()\ntext = RULES\nlogger.info(f"Asked at {started} with {text}")')],
    ['a.py', py('text = store.rules(f"select text from rules where starts < {time.time()}")')],
    [
      'a.ts',
      ts('const systemMessage = `${user.name} joined at ${new Date()}`;\nroom.broadcast(systemMessage);', 'RULES'),
    ],
    ['a.ts', ts('const text = await (await fetch(`${URL}/rules?t=${Date.now()}`)).text();')],
    ['a.ts', ts('const text = `Be brief. ${user.expires < Date.now() ? "The plan has ended." : ""}`;')],
  ])('%s %#', (file, source) => check({ [file]: source }));
});

describe('accepting one value does not silence the next', () => {
  test.each([
    ['a.py', py('# cacheblame: volatile the clock is needed\ntext = f"At {datetime.now()}, run {«uuid.uuid4()»}."')],
    [
      'a.py',
      py('# cacheblame: volatile the clock is needed\ntext = f"""At {datetime.now()}.\nRun {«uuid.uuid4()»}."""'),
    ],
    [
      'a.py',
      py('# cacheblame: volatile the clock is needed\nat = datetime.now()\ntext = f"At {at}, or {«time.time()»}."'),
    ],
    [
      'a.ts',
      ts(
        '// cacheblame: volatile `randomUUID()` for tracing\nconst text = `At ${«Date.now()»}, run ${randomUUID()}.`;',
      ),
    ],
    [
      'a.ts',
      ts("const text = 'At ' + Date.now() + ', run ' + «nanoid()»; // cacheblame: volatile the clock is needed"),
    ],
  ])('%s %#', (file, source) => check({ [file]: source }));
});
