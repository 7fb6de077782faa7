import { describe, expect, test } from 'vitest';
import { blameIn, blameMarked, edits, hasTools, queryOf, settingChange, withoutText } from './support';

/** Code that has the look of each fault, and is on no request's way. */
const BYSTANDERS = {
  'util/views.py':
    'def sidebar(messages):\n    return [m for m in messages[-5:] if m["role"] != "tool"]\n\ndef menu(tools):\n    return [t for t in set(tools)]\n\ndef digest(message):\n    return json.dumps(message["content"].strip(), sort_keys=True)',
  'util/views.ts':
    'export const preview = (messages) => messages.slice(-3).map((m) => ({ ...m, content: m.content.slice(0, 80) }));\nexport const popular = (tools) => tools.toSorted((a, b) => b.useCount - a.useCount);\nexport const row = { model: pick(), key: randomUUID() };',
  'tests/test_all.py':
    'def test(messages, tools):\n    client.messages.create(model=pick(), messages=messages[-2:], tools=list(set(tools)))',
};
const LOG =
  'line one of the log\nline two of the log\nline three of the log, which is the last and the longest of them';
const DAY = 'Pass each urgent case to the colleague at the front desk, and wait for her answer.';
const NIGHT = 'Nobody is in the office now, so write down the number of the caller for the morning.';
const truncated = queryOf('history-truncated', '«hello|later»', { path: '/messages/0/content', tier: 'messages' });
const [reordered, keyOrder] = [
  withoutText('tools-reordered'),
  withoutText('key-order', { path: '/messages/1/content/0/input' }),
];
const spaced = (marked) => queryOf('whitespace', marked, { path: '/messages/1/content', tier: 'messages' });
function swapsInEnum(first, second) {
  const textsOf = (values) =>
    values.map((text, i) => ({ path: `/tools/0/input_schema/enum/${i}`, tier: 'tools', role: '', text }));
  const query = queryOf('tools-changed', `«${first}|${second}»`, { path: '/tools/0/input_schema/enum/0' });
  return { ...query, earlierTexts: textsOf([first, second]), texts: textsOf([second, first]) };
}
/** A query for an old question that has changed, with its reply in each request, and the newest question. */
function asks(marked, newest, replies = ['Noted.', 'Noted.']) {
  const query = queryOf('history-edited', marked, { path: '/messages/0/content', tier: 'messages' });
  const at = (i, role, text) => ({ path: `/messages/${i}/content`, tier: 'messages', role, text });
  return {
    ...query,
    earlierTexts: [...query.earlierTexts, at(1, 'assistant', replies[0])],
    texts: [...query.texts, at(1, 'assistant', replies[1]), at(2, 'user', newest)],
  };
}
const py = (args) => `client.messages.create(model=MODEL, max_tokens=9, ${args})`;
const js = (args) => `client.messages.create({ model: MODEL, max_tokens: 9, ${args} })`;

// In each program, HERE marks the lines that would be right.
const PROGRAMS: Record<string, [query: object, files: Record<string, string>]> = {
  'a reply that is kept without its reasoning': [
    withoutText('history-edited', { lacksReasoning: true }),
    {
      'chat.py': `def ask(log, text):\n    log.append({"role": "user", "content": text})\n    reply = ${py('messages=[m for m in log if m["content"]]')}\n    log.append({"role": "assistant", "content": reply.text})  # HERE`,
    },
  ],
  'old text that is cut under a key of the program’s own': [
    edits('assistant', LOG, 'line one...'),
    {
      'chat.py': `def ask(log):\n    old = log[:-4] if len(log) > 4 else log\n    for m in old:\n        m["body"] = m["body"][:8] + "..."  # HERE\n    return ${py('messages=[{"role": m["role"], "content": m["body"]} for m in log]')}`,
    },
  ],
  'the choice of the message to mark, and not the helper that marks any message': [
    withoutText('breakpoint-misplaced'),
    {
      'chat.py': `def mark(msg):\n    if isinstance(msg["content"], list):\n        msg["content"][-1]["cache_control"] = {"type": "ephemeral"}\n\ndef ask(log):\n    mark(log[0])  # HERE\n    return ${py('messages=log')}`,
    },
  ],
  'tools in the order of a set that a method gives': [
    reordered,
    {
      'a.py': `def usable(user):\n    names = rights(user).intersection(ALL)\n    return [describe(n) for n in names]  # HERE\n${py('tools=usable(user)')}`,
    },
  ],
  'tools in the order of a set that is kept in a dict': [
    reordered,
    {
      'a.py': `RIGHTS = {"adult": {"heat", "light"}}\ndef usable(user):\n    return [describe(n) for n in RIGHTS[user]]  # HERE\n${py('tools=usable(user)')}`,
    },
  ],
  'tools in the order of the keys that two dicts share': [
    reordered,
    {
      'a.py': `def usable(own, allowed):\n    return [own[n] for n in own.keys() & allowed]  # HERE\n${py('tools=usable(a, b)')}`,
    },
  ],
  'the list that passes on another program’s order of tools': [
    reordered,
    {
      'a.py': `def ask(host):\n    specs = [to_spec(tool) for tool in host.tools]  # HERE\n    return ${py('tools=specs')}`,
    },
  ],
  'the breakpoint after a changing question, and not the question': [
    queryOf(
      'breakpoint-misplaced',
      '«Two concert tickets at three times their face value|A pine bookcase with some scratches, free to a good home».',
      { path: '/messages/0/content/1/text', tier: 'messages' },
    ),
    {
      'a.py': `QUEUE = ["Two concert tickets at three times their face value.", "A pine bookcase with some scratches, free to a good home."]\nfor text in QUEUE:\n    blocks = [{"text": RULES}, {"text": text}]\n    blocks[-1]["cache_control"] = {"type": "ephemeral"}  # HERE\n    ${py('messages=[{"content": blocks}]')}`,
    },
  ],
  'the breakpoint that stands too early to be cached': [
    withoutText('below-minimum'),
    {
      'a.py': `def ask():\n    first = {"text": NAME, "cache_control": {"type": "ephemeral"}}  # HERE\n    return ${py('system=[first, {"text": RULES}]')}`,
    },
  ],
  'the choice between two clients, each with its own model': [
    settingChange('model-changed', 'model', 'gpt-4.1', 'gpt-4.1-mini'),
    {
      'a.js':
        "const large = new ChatOpenAI({ model: 'gpt-4.1' });\nconst small = new ChatOpenAI({ model: 'gpt-4.1-mini' });\nfunction ask(log) {\n  const model = log.at(-1).isResult ? small : large; // HERE\n  return model.invoke(log);\n}",
    },
  ],
  'the mask on stored turns, and not the template of the question': [
    asks(
      'Account «40417723|****7723», August. Where can I cut back on spending?',
      'Account 40417724, September. Where can I cut back on spending?',
    ),
    {
      'a.js': `const mask = (text) => text.replace(ACCOUNT, '****$1'); // HERE\nfunction ask(number, month) {\n  const text = \`Account \${number}, \${month}. Where can I cut back on spending?\`;\n  ${js("messages: [...log, { role: 'user', content: text }]")};\n  log.push({ role: 'user', content: mask(text) });\n}\nconst log = [];`,
    },
  ],
  'the choice of earlier exchanges, although their questions look alike': [
    asks('Page «0|1»: who belongs to our line of the family?', 'Page 2: who belongs to our line of the family?', [
      'Anne does.',
      'Nobody does.',
    ]),
    {
      'a.py': `def ask(log, number, tags):\n    question = f"Page {number}: who belongs to our line of the family?"\n    earlier = [m for m in log if m.tags & tags]  # HERE\n    return ${py('messages=[*earlier, {"role": "user", "content": question}]')}`,
    },
  ],
  'the values of an enum that shrinks, and not their literals': [
    queryOf('tools-changed', 'RX-2«19|30»', { path: '/tools/1/input_schema/properties/id/enum/0', tier: 'tools' }),
    {
      'a.js': `const ALL = ['RX-219', 'RX-230'];\nconst open = () => ALL.filter(isOpen);\nconst tools = () => [\n  { input_schema: { properties: { level: { enum: ['minor', 'major'].sort() } } } },\n  { input_schema: { properties: { id: { enum: open() } } } }, // HERE\n];\n${js('tools: tools()')};`,
    },
  ],
  'a window on a history that a loop hands back to itself': [
    truncated,
    {
      'chat.py': `def turn(log, text):\n    reply = ${py('messages=[*log, text]')}\n    return [*log, text, reply][-8:]  # HERE`,
      'main.py': 'from chat import turn\nlog = []\nfor text in QUESTIONS:\n    log = turn(log, text)',
    },
  ],
  'the tools that each page adds': [
    hasTools(['read', 'draft'], ['read', 'fill']),
    {
      'a.ts':
        'export const ask = (page) =>\n  agent.generate(question, {\n    clientTools: pageTools[page], // HERE\n  });',
    },
  ],
  'the hole that takes a word from a list, and not the word': [
    queryOf('system-changed', 'Files:\n- about.html\n- «|contact.html\n- »index.html'),
    {
      'a.js': `for (const page of ['about', 'contact']) build(page);\nconst system = () => \`Files:\\n\${tree()}\`; // HERE\n${js('system: system()')};`,
    },
  ],
  'the filter whose constant names the tool that came': [
    hasTools(['read'], ['read', 'write_file']),
    {
      'a.py': `WRITERS = {"write_file", "edit_file"}\ndef ask(tools):\n    tools = [t for t in tools if t.name not in WRITERS]  # HERE\n    tools = [t for t in tools if t.is_on]\n    return ${py('tools=tools')}`,
    },
  ],
  'a key that is added after the body is made': [
    settingChange('cache-key', 'prompt_cache_key', 'b89222e6', 'eaf91aa9'),
    {
      'a.ts':
        'const build = (input) => ({ model, input });\nfunction post(body) {\n  return fetch(URL, { body: JSON.stringify({ ...body, prompt_cache_key: randomUUID() }) }); // HERE\n}',
    },
  ],
  'a window behind a default import': [
    truncated,
    {
      'src/fit.js':
        'export default function (all) {\n  const [first, ...rest] = all;\n  return [first, ...rest.slice(-KEEP)]; // HERE\n}',
      'src/chat.js': `import fit from './fit.js';\nexport const ask = (log) => ${js('messages: fit(log)')};`,
    },
  ],
  'a window behind a barrel file and a path alias': [
    truncated,
    {
      'src/lib/memory/window.ts':
        'export class Window {\n  private turns: Turn[] = [];\n  add(turn: Turn) {\n    this.turns.push(turn);\n    while (this.turns.length > 8) this.turns.shift(); // HERE\n  }\n  get all() { return this.turns; }\n}',
      'src/lib/memory/index.ts': "export * from './window';",
      'src/app/route.ts': `import { Window } from '@/lib/memory';\nconst memory = new Window();\nexport const POST = () => ${js('messages: memory.all')};`,
    },
  ],
  'a list that a helper shortens in place': [
    truncated,
    {
      'bot/limits.py':
        'def enforce(rows, most):\n    extra = len(rows) - most\n    if extra > 0:\n        del rows[1 : 1 + extra]  # HERE',
      'bot/chat.py': `from bot import limits\ndef ask(log):\n    limits.enforce(log, 12)\n    return ${py('messages=log')}`,
    },
  ],
  'the newest rows of a table': [
    truncated,
    {
      'store.py':
        'def load(db, chat):\n    rows = db.execute(\n        "SELECT role, body FROM turn WHERE chat = ? ORDER BY id DESC LIMIT ?",  # HERE\n        (chat, 8),\n    ).fetchall()\n    return [{"role": r, "content": b} for r, b in reversed(rows)]',
      'chat.py': `from store import load\ndef ask(db, chat):\n    return ${py('messages=load(db, chat)')}`,
    },
  ],
  'a window that is applied when the session is saved': [
    truncated,
    {
      'sessions.js':
        "const fs = require('node:fs');\nexports.load = (id) => JSON.parse(fs.readFileSync(file(id)));\nexports.save = (id, turns) => {\n  const kept = turns.slice(-10); // HERE\n  fs.writeFileSync(file(id), JSON.stringify(kept));\n};",
      'chat.js': `const { load } = require('./sessions');\nconst ask = (id) => ${js('messages: load(id)')};`,
    },
  ],
  'a start that a token count moves': [
    truncated,
    {
      'fit.py':
        'def fit(turns, allowance):\n    start = 0\n    while weigh(turns[start:]) > allowance:\n        start += 2\n    return turns[start:]  # HERE',
      'chat.py': `from fit import fit\ndef ask(log, question):\n    return ${py('messages=[*fit(log, 3000), {"role": "user", "content": question[-4000:]}]')}`,
    },
  ],
  'a window in a base class': [
    truncated,
    {
      'base.py': 'class Memory:\n    def recall(self):\n        return self.entries[-self.depth :]  # HERE',
      'agent.py': `from base import Memory\nclass Agent(Memory):\n    def ask(self):\n        return ${py('messages=self.recall()')}`,
    },
  ],
  'a window behind a provider interface': [
    truncated,
    {
      'providers/claude.ts': `export class Claude implements Provider {\n  complete(request: Request) {\n    return ${js('messages: request.turns')};\n  }\n}`,
      'core/loop.ts':
        'export class Loop {\n  constructor(private provider: Provider, private log: Turn[]) {}\n  step() {\n    const turns = this.log.slice(Math.max(0, this.log.length - 20)); // HERE\n    return this.provider.complete({ turns });\n  }\n}',
    },
  ],
  'a window behind a helper that retries': [
    truncated,
    {
      'api.py': `def send(messages):\n    return ${py('messages=messages')}\ndef guarded(**kwargs):\n    return send(**kwargs)\nclass Api:\n    def ask(self, turns):\n        return self.retry(guarded, dict(messages=turns))`,
      'chat.py': 'from api import Api\ndef answer(log):\n    return Api().ask(log[-8:])  # HERE',
    },
  ],
  'context that is added to the content of one message': [
    edits('user', NIGHT, ''),
    {
      'hints.py': `HINT = "${NIGHT}"\ndef enhance(message):\n    message.content.append(Text(HINT))  # HERE`,
      'chat.py': `from hints import enhance\ndef ask(events):\n    log = [to_message(event) for event in events]\n    enhance(log[-1])\n    return ${py('messages=log')}`,
    },
  ],
  'a count that ends a loop over indexes': [
    truncated,
    {
      'chat.js': `function newest(all, most) {\n  let kept = [];\n  for (let i = all.length - 1; i >= 0; i--) {\n    const turn = all[i];\n    if (kept.length >= most) break; // HERE\n    kept = [turn, ...kept];\n  }\n  return kept;\n}\nconst ask = (log) => ${js('messages: newest(log, 6)')};`,
    },
  ],
  'a shuffle of keys, and not the sort beside it': [
    withoutText('key-order', { path: '/tools/0/input_schema/properties' }),
    {
      'chat.py': `def tool():\n    names = list(THEMES)\n    random.shuffle(names)  # HERE\n    return {"input_schema": {"properties": {name: TEXT for name in names}, "required": sorted(names)}}\ndef ask(log):\n    return ${py('messages=log, tools=[tool()]')}`,
    },
  ],
  'the encoder of the arguments, and not that of a result': [
    withoutText('key-order', { path: '/messages/2/tool_calls/0/function/arguments' }),
    {
      'chat.js': `const wire = (turn) => ({\n  content: JSON.stringify(turn.result),\n  tool_calls: turn.calls.map((call) => ({ function: {\n    arguments: JSON.stringify(call.input), // HERE\n  } })),\n});\nconst ask = (log) => ${js('messages: log.map(wire)')};`,
    },
  ],
  'a window in a listener': [
    truncated,
    {
      'tidy.js': "bus.on('answered', (all) => {\n  if (all.length > 6) all.splice(0, 2); // HERE\n});",
      'chat.js': `const log = [];\nasync function ask() {\n  await ${js('messages: log')};\n  bus.emit('answered', log);\n}`,
    },
  ],
  'a window in another step of a graph': [
    truncated,
    {
      'graph.py':
        'def answer(state):\n    return {"messages": [llm.invoke(state["messages"])]}\ndef forget(state):\n    return {"messages": state["messages"][-6:]}  # HERE\ngraph.add_node("answer", answer)\ngraph.add_node("forget", forget)',
    },
  ],
  'a window in an iterator': [
    truncated,
    {
      'chat.py': `class Log:\n    def __iter__(self):\n        yield from self.rows[-6:]  # HERE\n${py('messages=list(Log())')}`,
    },
  ],
  'a window in Go': [
    truncated,
    {
      'chat/window.go':
        'package chat\nfunc (s *Session) Recent() []Msg {\n\treturn s.msgs[len(s.msgs)-keep:] // HERE\n}',
      'chat/send.go':
        'package chat\nfunc Send(s *Session) {\n\tclient.Messages.New(ctx, anthropic.MessageNewParams{Model: m, Messages: s.Recent()})\n}',
    },
  ],
  'a drain in Rust': [
    truncated,
    {
      'src/session.rs':
        'impl Session {\n    fn push(&mut self, m: Msg) {\n        self.history.push(m);\n        if self.history.len() > 20 {\n            self.history.drain(..2); // HERE\n        }\n    }\n    fn body(&self) -> Value {\n        json!({ "model": M, "messages": self.history })\n    }\n}',
    },
  ],
  'old results replaced in place': [
    edits('tool', LOG, '[cleared]'),
    {
      'tidy.py':
        'STUB = "[cleared]"\ndef redact(messages):\n    for m in messages:\n        m["content"] = SECRET.sub("***", m["content"])\ndef tidy(messages):\n    results = [m for m in messages if m["role"] == "tool"]\n    for m in results[:-3]:\n        m["content"] = STUB  # HERE',
      'chat.py': `import tidy\ndef ask(log):\n    tidy.redact(log)\n    tidy.tidy(log)\n    return ${py('messages=log')}`,
      'tools.py': `def read():\n    return """${LOG}"""`,
    },
  ],
  'old results cut with no mark': [
    edits('tool', LOG, LOG.slice(0, 30)),
    {
      'view.ts':
        'export function view(log: Entry[]) {\n  return log.map((entry, i) => {\n    const isOld = i < log.length - 4;\n    return { role: entry.role, content: isOld ? entry.body.slice(0, 30) : entry.body }; // HERE\n  });\n}',
      'chat.ts': `import { view } from './view';\nconst log = [];\nlog.push({ role: 'tool', body: run().slice(0, 20000) });\nconst ask = () => ${js('messages: view(log)')};`,
    },
  ],
  'results of earlier rounds shown by their headline': [
    edits('tool', LOG, 'line one of the log'),
    {
      'timeline.py':
        'class Evidence:\n    @property\n    def headline(self):\n        return self.body.partition("\\n")[0]  # HERE\n    def render(self, round_):\n        shown = self.body if self.round_ == round_ else self.headline  # HERE\n        return {"role": "tool", "content": shown}',
      'chat.py': `def ask(entries, n):\n    return ${py('messages=[entry.render(n) for entry in entries]')}`,
    },
  ],
  'old questions that a helper shortens': [
    edits('user', `Please review these notes.\n${LOG}`, 'Please review these notes.\nline one'),
    {
      'demo.py': 'def pasted(notes):\n    return f"Please review these notes.\\n{notes}"',
      'chat.py': `def brief(m):\n    return dict(role=m["role"], content=textwrap.shorten(m["content"], 40))  # HERE\ndef ask(log):\n    return ${py('messages=[brief(m) if n < len(log) - 4 else m for n, m in enumerate(log)]')}`,
    },
  ],
  'a notice that is put ahead of the history': [
    {
      ...edits(
        'user',
        'Two checks failed in the parser, so look there first.',
        'Nothing is wrong with the build today.',
      ),
      path: '/messages/0/content',
    },
    {
      'notes.js':
        "export const notices = () => (broken() ? report() : [{ role: 'user', content: 'Nothing is wrong with the build today.' }]);",
      'chat.js': `import { notices } from './notes.js';\nfunction ask(messages) {\n  const injected = notices();\n  const all = [...injected, ...messages]; // HERE\n  return ${js('messages: all')};\n}`,
    },
  ],
  'thinking that is left out': [
    { ...edits('assistant', 'Let me think.', ''), blockKind: 'thinking', isBlockGone: true },
    {
      'clean.js':
        "export const clean = (log) =>\n  log\n    .filter((m) => m.content.length > 0)\n    .map((m) => ({\n      role: m.role,\n      content: m.content.filter((block) => block.type !== 'thinking'), // HERE\n    }));",
      'chat.js': `import { clean } from './clean.js';\nconst ask = (log) => ${js('messages: clean(log)')};`,
    },
  ],
  'tool traffic of earlier turns that is left out': [
    { ...edits('tool', LOG, ''), isBlockGone: true },
    {
      'chat.py': `def compact(log):\n    out = []\n    for m in log:\n        if m["role"] == "tool" and m["turn"] < current_turn():  # HERE\n            continue\n        out.append(m)  # HERE\n    return out\ndef ask(log):\n    return ${py('messages=compact([m for m in log if m])')}`,
    },
  ],
  'context that only the newest question has': [
    edits('user', 'Passages from the handbook:\nrefunds take five days\n\nwhere is my parcel', 'where is my parcel'),
    {
      'chat.js': `const grounded = (q) => \`Passages from the handbook:\\n\${search(q)}\\n\\n\${q}\`; // HERE\nconst ask = (log, q) => ${js("messages: [...log, { role: 'user', content: grounded(q) }]")}; // HERE`,
      'demo.js': "ask([], 'where is my parcel');",
    },
  ],
  'text that is trimmed when it is stored': [
    spaced('hello«\n|»'),
    {
      'log.ts':
        'export class Log {\n  private rows = [];\n  add(role: string, text: string) {\n    this.rows.push({ role: role.trim(), content: text.trim() }); // HERE\n  }\n  list() { return this.rows; }\n}',
      'chat.ts': `import { Log } from './log';\nconst log = new Log();\nconst ask = () => ${js('system: RULES.trim(), messages: log.list()')};`,
    },
  ],
  'text in another Unicode form': [
    spaced('caf«e\u0301|é»'),
    {
      'chat.py': `def stored(m):\n    return {**m, "content": unicodedata.normalize("NFC", m["content"].strip())}  # HERE\ndef ask(log):\n    return ${py('messages=[stored(m) for m in log]')}`,
    },
  ],
  'arguments that are encoded again': [
    spaced('{"id":«| »7}'),
    {
      'chat.py': `def replay(call):\n    name = call.name.strip()\n    return {"name": name, "arguments": json.dumps(json.loads(call.arguments))}  # HERE\ndef ask(calls):\n    return ${py('messages=[{"role": "assistant", "tool_calls": [replay(c) for c in calls]}]')}`,
    },
  ],
  'arguments of a reply that come back sorted': [
    withoutText('history-edited', { path: '/messages/2/tool_calls/0/function/arguments' }),
    {
      'chat.py': `def replay(call):\n    return {"arguments": json.dumps(call.args, sort_keys=True)}  # HERE\ndef ask(calls):\n    return ${py('messages=[{"role": "assistant", "tool_calls": [replay(c) for c in calls if c]}]')}`,
    },
  ],
  'keys that a store sorts': [
    keyOrder,
    {
      'disk.js':
        'const ordered = (v) => (isObject(v) ? Object.fromEntries(Object.keys(v).sort().map((k) => [k, ordered(v[k])])) : v); // HERE\nexport function save(log) {\n  writeFileSync(PATH, JSON.stringify(ordered(log)));\n}\nexport const load = () => JSON.parse(readFileSync(PATH));',
      'chat.js': `import { load } from './disk.js';\nconst ask = () => ${js('messages: load()')};`,
    },
  ],
  'a schema from a map in Rust': [
    withoutText('key-order', { path: '/tools/0/input_schema/properties' }),
    {
      'src/schema.rs':
        '#[derive(Serialize)]\nstruct Schema {\n    kind: String,\n    properties: HashMap<String, Value>, // HERE\n}\nfn body(tools: Vec<Tool>) -> Value {\n    json!({ "model": M, "messages": [], "tools": tools })\n}',
    },
  ],
  'a map that encodes itself in Go': [
    withoutText('key-order', { path: '/tools/0/input_schema/properties' }),
    {
      'a.go':
        'package a\ntype Fields map[string]Raw\nfunc (f Fields) MarshalJSON() (out []byte, err error) {\n\tfor name := range f { // HERE\n\t\tout = append(out, name...)\n\t}\n\treturn out, nil\n}\nvar r = Request{Model: m, Messages: log, Tools: all}',
    },
  ],
  'tools from a union of sets': [
    reordered,
    {
      'registry.py':
        'READ = {"a", "b"}\nWRITE = {"c"}\ndef offered():\n    return [SPECS[n] for n in READ | WRITE]  # HERE',
      'chat.py': `import registry\ndef ask(log):\n    return ${py('messages=log, tools=registry.offered()')}`,
    },
  ],
  'tools from a folder': [
    reordered,
    {
      'chat.py': `def load(folder):\n    out = []\n    for f in os.listdir(folder):  # HERE\n        out.append(read(f))\n    return out\ndef ask(log):\n    return ${py('messages=log, tools=load("plugins")')}`,
    },
  ],
  'tools by how often they were used': [
    reordered,
    {
      'box.ts':
        'export class Toolbox {\n  specs() {\n    return [...this.tools.values()]\n      .sort((a, b) => b.calls.count - a.calls.count) // HERE\n      .map((tool) => tool.spec);\n  }\n}',
      'chat.ts': `export const ask = (box: Toolbox, messages) => ${js('messages, tools: box.specs()')};`,
    },
  ],
  'tools in a map that moves the last used to its end': [
    reordered,
    {
      'box.js':
        'const tools = new Map();\nexport function use(name) {\n  const tool = tools.get(name);\n  tools.delete(name); // HERE\n  tools.set(name, tool); // HERE\n}\nexport const specs = () => [...tools.values()];',
      'chat.js': `import * as box from './box.js';\nconst ask = (messages) => ${js('messages, tools: box.specs()')};`,
    },
  ],
  'tools that tasks add as they finish': [
    reordered,
    {
      'hub.py': `async def discover(servers):\n    found = []\n    async def one(server):\n        found.extend(await server.describe())  # HERE\n    await asyncio.gather(*(one(s) for s in servers))\n    return found\nasync def ask(log):\n    return ${py('messages=log, tools=await discover(SERVERS)')}`,
    },
  ],
  'tools from a map in Go': [
    reordered,
    {
      'a.go':
        'package a\nfunc Specs(tools map[string]Tool) (out []Tool) {\n\tfor _, t := range tools { // HERE\n\t\tout = append(out, t)\n\t}\n\treturn\n}\nfunc Body() Request {\n\treturn Request{Model: m, Messages: log, Tools: Specs(all)}\n}',
    },
  ],
  'tools from a map in Rust': [
    reordered,
    {
      'src/a.rs':
        'struct Registry { tools: HashMap<String, Tool> }\nimpl Registry {\n    fn specs(&self) -> Vec<Value> {\n        self.tools.values().map(|t| t.spec()).collect() // HERE\n    }\n}\nfn body(r: &Registry) -> Value {\n    json!({ "model": M, "messages": [], "tools": r.specs() })\n}',
    },
  ],
  'a tool that one mode adds': [
    hasTools(['read'], ['read', 'run_shell']),
    {
      'chat.py': `def offered(mode):\n    tools = [t for t in BASE if t["enabled"]]\n    if mode == "act":  # HERE\n        tools.append(RUN_SHELL)  # HERE\n    return tools\ndef ask(log, mode):\n    return ${py('messages=log, tools=offered(mode)')}`,
    },
  ],
  'the tools that fit the question best': [
    hasTools(['read', 'list'], ['read', 'send']),
    {
      'pick.js':
        'export const pick = (question) =>\n  ALL.map((tool) => ({ tool, score: overlap(tool, question) }))\n    .sort((a, b) => b.score - a.score) // HERE\n    .slice(0, 2) // HERE\n    .map(({ tool }) => tool);',
      'chat.js': `import { pick } from './pick.js';\nconst ask = (messages, q) => ${js('messages, tools: pick(q)')};`,
    },
  ],
  'the tools of the present phase': [
    hasTools(['read'], ['send']),
    {
      'chat.py': `BY_PHASE = {"look": [READ], "act": [SEND]}\ndef ask(log, phase):\n    offered = BY_PHASE[phase]  # HERE\n    return ${py('messages=log, tools=offered')}`,
    },
  ],
  'an enumeration that follows the data': [
    queryOf('tools-changed', '«north|south»', { path: '/tools/0/input_schema/properties/zone/enum/0', tier: 'tools' }),
    {
      'chat.py': `def tool(zones):\n    return {"name": "go", "input_schema": {"properties": {"mode": {"enum": ["a", "b"]},\n            "zone": {"enum": zones}}}}  # HERE\ndef ask(log):\n    return ${py('messages=log, tools=[tool(open_zones())]')}`,
    },
  ],
  'a model that follows the question': [
    settingChange('model-changed', 'model', 'claude-haiku-4-5', 'claude-opus-4-8'),
    {
      'route.py':
        'SMALL, LARGE = "claude-haiku-4-5", "claude-opus-4-8"\ndef route(question):\n    if len(question) > 200:  # HERE\n        return LARGE  # HERE\n    return SMALL  # HERE',
      'llm.py':
        'def complete(messages, model=None):\n    name = model if model else DEFAULT\n    return client.messages.create(model=name, max_tokens=9, messages=messages)',
      'chat.py':
        'from llm import complete\nfrom route import route\ndef ask(log, q):\n    return complete(log, model=route(q))',
    },
  ],
  'a model from a rotation': [
    settingChange('model-changed', 'model', 'gpt-4.1', 'gpt-4o'),
    {
      'pool.js':
        "const MODELS = ['gpt-4.1', 'gpt-4o'];\nlet n = 0;\nexport const next = () => MODELS[n++ % MODELS.length]; // HERE",
      'chat.js':
        "import { next } from './pool.js';\nconst ask = (messages) =>\n  client.chat.completions.create({ model: next(), messages });",
    },
  ],
  'thinking that is added to a body': [
    settingChange('params-changed', 'thinking', '', '{"type":"enabled"}'),
    {
      'api.ts':
        'export function send(messages, hard) {\n  const body = { model: M, messages };\n  if (hard) body.thinking = { type: "enabled" }; // HERE\n  return fetch(URL, { body: JSON.stringify(body) });\n}',
    },
  ],
  'a tool choice in keyword arguments': [
    settingChange('params-changed', 'tool_choice', 'auto', 'any'),
    {
      'chat.py': `def options(step):\n    extra = {"temperature": 0 if step else 1}\n    extra["tool_choice"] = {"type": "any" if step == 0 else "auto"}  # HERE\n    return extra\ndef ask(log, step):\n    return ${py('messages=log, **options(step)')}`,
    },
  ],
  'a beta flag that comes and goes': [
    settingChange('headers-changed', 'anthropic-beta', 'files-2025', 'files-2025,fast-mode-2026'),
    {
      'chat.ts':
        'function betas(fast) {\n  const list = ["files-2025"];\n  if (fast) list.push("fast-mode-2026"); // HERE\n  return list.join(",");\n}\nconst ask = (messages, fast) =>\n  client.messages.create({ model, messages }, { headers: { "anthropic-beta": betas(fast) } });',
    },
  ],
  'a key from the clock': [
    settingChange('cache-key', 'prompt_cache_key', 'a', 'b'),
    {
      'chat.ts':
        'const send = (input) => client.responses.create({\n  model, input,\n  prompt_cache_key: `run-${Date.now()}`, // HERE\n});',
    },
  ],
  'a breakpoint that stays on the first message': [
    withoutText('breakpoint-misplaced'),
    {
      'chat.py': `MARK = {"type": "ephemeral"}\ndef marked(log):\n    log[0]["content"][-1]["cache_control"] = MARK  # HERE\n    return log\ndef ask(log):\n    return ${py('messages=marked(log),\n        system=[{"type": "text", "text": RULES, "cache_control": MARK}]')}`,
    },
  ],
  'no breakpoint at all': [
    withoutText('no-breakpoint'),
    { 'chat.py': `def ask(log):\n    return ${py('messages=log')}  # HERE` },
  ],
  'a breakpoint that is lost when blocks are joined': [
    withoutText('no-breakpoint'),
    {
      'chat.py': `BLOCKS = [{"text": RULES, "cache_control": {"type": "ephemeral"}}]\ndef flat(blocks):\n    return "\\n".join(block["text"] for block in blocks)  # HERE\ndef ask(log):\n    return ${py('messages=log, system=flat(BLOCKS)')}`,
    },
  ],
  'the order of a list inside the system prompt': [
    queryOf('system-changed', 'You may use these skills: «maps, trains|trains, maps». Be brief.'),
    {
      'chat.py': `def listed(user):\n    return ", ".join(set(user.skills))  # HERE\ndef ask(log, user):\n    return ${py('messages=log, system=f"You may use these skills: {listed(user)}. Be brief."')}`,
    },
  ],
  'old results that a merge of dicts replaces': [
    edits('tool', LOG, 'line one'),
    {
      'chat.py': `def slim(m):\n    return m | {"content": short(m)}  # HERE\ndef ask(log):\n    return ${py('messages=[*map(slim, log[:-2]), *log[-2:]]')}`,
    },
  ],
  'an id that is made anew for each request': [
    queryOf('volatile-id', 'call_«8f3a19c2|d07be451»', { path: '/messages/2/tool_call_id', tier: 'messages' }),
    {
      'chat.py': `def wire(turn):\n    return {\n        "role": "tool",\n        "tool_call_id": uuid4().hex,  # HERE\n    }\ndef ask(log):\n    return ${py('messages=[wire(turn) for turn in log]')}`,
    },
  ],
  'the values of an enum, from a set of constants': [
    swapsInEnum(DAY, NIGHT),
    {
      'texts.py': `DAY = "${DAY}"\nNIGHT = "${NIGHT}"`,
      'chat.py': `from texts import DAY, NIGHT\ndef schema():\n    modes = list({DAY, NIGHT})  # HERE\n    return {"enum": modes}\ndef ask(log):\n    return ${py('messages=log, tools=[{"name": "mode", "input_schema": schema()}]')}`,
    },
  ],
  'a clock with no text around it': [
    queryOf('volatile-time', '«10:01|10:02»'),
    {
      'chat.py': `def system():\n    return [{"type": "text", "text": datetime.now().isoformat()}]  # HERE\ndef ask(log):\n    return ${py('messages=log, system=system()')}`,
    },
  ],
};

test.each(Object.entries(PROGRAMS))('blames %s', async (_, [query, files]) => {
  const { right, at, confidence } = await blameMarked({ ...BYSTANDERS, ...files }, query);
  expect(right).toContain(at?.split(' ')[0]);
  expect(confidence).not.toBe('high');
});

test.each([reordered, truncated, keyOrder, spaced('a« |»'), settingChange('cache-key', 'prompt_cache_key', 'a', 'b')])(
  'offers the call, and no look-alike, for $cause',
  async (query) => {
    const files = { ...BYSTANDERS, 'chat.py': `def ask(log, tools):\n    return ${py('messages=log, tools=tools')}` };
    const { all, kind, why } = await blameIn(files, query);
    expect({ places: all.map((one) => one.split(' ')[0]), kind, why }).toEqual({
      places: ['chat.py:2'],
      kind: 'call',
      why: [{ kind: 'call-only' }],
    });
  },
);

test.each(['ttl-expired', 'server-side', 'concurrent-cold'])('blames no line for %s', async (cause) => {
  expect((await blameIn({ 'chat.py': `${py('messages=log[-4:]')}` }, withoutText(cause))).all).toEqual([]);
});

test.each([
  [
    'keys that are sorted afterwards',
    reordered,
    'a.go',
    'package a\nfunc Names(tools map[string]Tool) (out []string) {\n\tfor n := range tools {\n\t\tout = append(out, n)\n\t}\n\tsort.Strings(out)\n\treturn out\n}\nvar r = Request{Model: m, Messages: log, Tools: Names(all)}',
  ],
  [
    'a list of maps',
    reordered,
    'a.go',
    'package a\nfunc Wire() (out []Tool) {\n\tall = append(all, map[string]any{"name": n})\n\tfor _, t := range all {\n\t\tout = append(out, t)\n\t}\n\treturn out\n}\nvar all []Raw\nvar r = Request{Model: m, Messages: log, Tools: Wire()}',
  ],
  ['a sort by name', reordered, 'a.js', js('messages, tools: all.toSorted((a, b) => a.name.localeCompare(b.name))')],
  [
    'a set that is only looked into',
    reordered,
    'a.py',
    `ON = {"a", "b"}\n${py('messages=log, tools=[t for t in ALL if t.name in ON]')}`,
  ],
  [
    'the HTTP header that is named like a breakpoint',
    withoutText('breakpoint-misplaced'),
    'a.js',
    js("messages: log.map((m) => ({ ...m, image: load(m.url, { 'Cache-Control': 'no-store' }) }))"),
  ],
  [
    'a lookup whose key each caller writes out',
    settingChange('model-changed', 'model', 'gpt-4.1', 'gpt-4o'),
    'a.py',
    `def setting(name):\n    return CONFIG[name]\nMODEL = setting("chat")\n${py('messages=log')}`,
  ],
  ['a cut of one string', truncated, 'a.js', js("messages: [...log, { role: 'user', content: text.slice(-4000) }]")],
  ['all but the last', truncated, 'a.js', js('messages: [...log.slice(0, log.length - 1), marked(log.at(-1))]')],
])('passes over %s', async (_, query, file, source) => {
  expect((await blameIn({ [file]: source }, query)).kind).toBe('call');
});

// In each, the rival is on the way too, and nearer to the call.
test.each([
  [
    'depends on the position',
    edits('tool', LOG, 'line one'),
    'for i, m in enumerate(log):\n        if i < len(log) - 2:\n            m["content"] = short(m)',
    'for m in log:\n        if m:\n            m["content"] = masked(m)',
  ],
  [
    'writes the new text',
    edits('tool', LOG, '[left out]'),
    'for m in log:\n        if m:\n            m["content"] = "[left out]"',
    'for m in log:\n        if m:\n            m["content"] = "[hidden]"',
  ],
  [
    'writes the new mark',
    edits('tool', LOG, 'line one…'),
    'for m in log:\n        if m:\n            m["content"] = short(m) + "…"',
    'for m in log:\n        if m:\n            m["content"] = masked(m)',
  ],
  [
    'is for this kind of block',
    edits('user', LOG, 'line one'),
    'for m in log:\n        if m:\n            m["content"] = short(m)',
    'for m in log:\n        if m["role"] == "tool":\n            m["content"] = short(m)',
  ],
])('prefers the code that %s', async (_, query, culprit, rival) => {
  const source = `def first(log):\n    ${culprit}\n    return log\ndef second(log):\n    ${rival}\n    return log\n${py('messages=second(first(LOG))')}`;
  expect((await blameIn({ 'a.py': source }, query)).line).toBe(4);
});

test('prefers the code that runs for each request to the code that runs once for an item', async () => {
  const source = `class Chat:
    def add(self, result):
        self.messages.append({**result, "content": result["content"][:4000]})
    def ask(self):
        return ${py('messages=[brief(one) for one in self.messages]')}
def brief(one):
    return {**one, "content": short(one)}`;
  expect((await blameIn({ 'a.py': source }, edits('tool', LOG, 'line one'))).line).toBe(7);
});

test('a tool is not blamed for a change that comes before all of its text', async () => {
  const files = {
    'tools.py': 'def stock(item):\n    return f"{item} is on the shelf in the north depot, and can leave today."',
    'chat.py': `def ask(log):\n    for i, m in enumerate(log):\n        m["content"] = aged(len(log) - i) + m["content"]\n    return ${py('messages=[*log, stock(item)]')}`,
  };
  const marked = 'age «1|2»: rope is on the shelf in the north depot, and can leave today.';
  const query = queryOf('history-edited', marked, { path: '/messages/2/content', tier: 'messages' });
  const asTool = (texts) => texts.map((text) => ({ ...text, role: 'tool' }));
  const found = await blameIn(files, {
    ...query,
    texts: asTool(query.texts),
    earlierTexts: asTool(query.earlierTexts),
  });
  expect(found).toMatchObject({ file: 'chat.py', line: 3 });
});

test('a few characters that match code off the way are not blamed', async () => {
  const files = {
    'auth.ts': 'export const home = (host, next) => `https://${host}${next}`;',
    'chat.ts': js('messages'),
  };
  const query = queryOf('volatile-time', 'https://files.example.com/a.png?date=2026«0101|0102»', {
    path: '/messages/0/content',
    tier: 'messages',
  });
  expect((await blameIn(files, query)).file).toBe('chat.ts');
});

test('on a way through many files, a weak effect is offered only after the call', async () => {
  const stage = (i) => [
    `s${i}.js`,
    `import { pass as next } from './s${i + 1}.js';\nexport const pass = (messages) => next(messages);`,
  ];
  const files = {
    ...Object.fromEntries(Array.from({ length: 22 }, (_, i) => stage(i))),
    'chat.js': `import { pass } from './s0.js';\nconst later = (messages, idx) => messages.slice(idx);\nconst ask = (messages) => ${js('messages: pass(later(messages, 2))')};`,
  };
  expect(await blameIn(files, truncated)).toMatchObject({ kind: 'call' });
});

describe('of several calls', () => {
  const windowed = (call, more = '') => `def ask(log):\n    return client.${call}(messages=log[-6:], ${more})`;

  test('takes the one of the right API', async () => {
    const files = { 'a.py': windowed('chat.completions.create'), 'b.py': windowed('messages.create') };
    expect(await blameIn(files, { ...truncated, api: 'anthropic' })).toMatchObject({ file: 'b.py', tied: 1 });
  });

  test('takes the one whose file is named for the vendor', async () => {
    const body = 'def ask(log):\n    return post(URL, {"model": M, "messages": log[-6:]})';
    const files = { 'clients/acme.py': body, 'clients/anthropic.py': body };
    const found = await blameIn(files, { ...truncated, api: 'anthropic' });
    expect(found).toMatchObject({ file: 'clients/anthropic.py', tied: 1 });
  });

  test('takes the one with the right model', async () => {
    const files = {
      'a.py': windowed('messages.create', 'model="claude-haiku-4-5"'),
      'b.py': windowed('messages.create', 'model="claude-opus-4-8"'),
    };
    expect(await blameIn(files, { ...truncated, model: 'claude-opus-4-8' })).toMatchObject({ file: 'b.py', tied: 1 });
  });

  test('takes the one that is given the prompt', async () => {
    const text = 'You look after the returns desk of a bicycle shop.';
    const files = {
      'one/chat.py': windowed('messages.create', 'system="You write the weekly letter to all our members."'),
      'two/chat.py': windowed('messages.create', 'system=read("desk.md")'),
      'two/desk.md': text,
    };
    const query = { ...truncated, texts: [{ path: '/system', tier: 'system', role: 'system', text }] };
    expect(await blameIn(files, query)).toMatchObject({ file: 'two/chat.py', tied: 1 });
  });
});

test('blames a hook in a plug-in that calls no model itself', async () => {
  const files = {
    'plugin.ts':
      'export const hooks = {\n  transform(messages) {\n    messages.splice(1, messages.length - 20);\n  },\n};',
  };
  expect(await blameIn(files, truncated)).toMatchObject({ line: 3, confidence: 'low' });
});

test('says why, and shows the way to the call', async () => {
  const { why, flow } = await blameMarked(PROGRAMS['a window behind a provider interface'][1], truncated);
  expect(why).toMatchObject([
    { kind: 'effect', effect: 'drops' },
    { kind: 'flow', field: 'messages', call: { file: 'providers/claude.ts', line: 3 } },
  ]);
  expect(flow.map(({ file, line }) => `${file}:${line}`)).toEqual(['core/loop.ts:5', 'providers/claude.ts:3']);
});

test('a comment accepts logic', async () => {
  const source = `def ask(log):\n    # cacheblame: volatile the model has a small window\n    recent = log[-6:]\n    return ${py('messages=recent')}`;
  expect(await blameIn({ 'a.py': source }, truncated)).toMatchObject({
    line: 3,
    accepted: 'the model has a small window',
  });
});
