import { describe, expect, test } from 'vitest';
import { blameIn, queryOf } from './support';

/** Code that has the look of each fault, and nothing to do with a prompt. */
const BYSTANDERS = {
  'util/paths.py':
    'def tail(parts):\n    return parts[-2:]\n\ndef clean(name):\n    return name.strip()\n\ndef exts(files):\n    return [e for e in set(files)]',
  'util/stats.go':
    'package util\nfunc Sum(counts map[string]int) (n int) {\n\tfor _, c := range counts {\n\t\tn += c\n\t}\n\treturn\n}',
  'util/check.py':
    'def check(message, tools):\n    if message.content.strip():\n        raise ValueError(f"got {tools} for {model}")',
  'db/orm.ts':
    'export const table = { model: "User", key: makeKey() };\nexport const last = (rows) => rows.slice(-10);',
  'tests/test_all.py':
    'def test(messages, tools):\n    create(model=pick(), messages=messages[-2:], tools=list(set(tools)), prompt_cache_key=uuid4())',
};
const bare = (cause, more = {}) => ({ cause, texts: [], earlierTexts: [], ...more });
const setting = (cause, name, before, after) => bare(cause, { setting: { name, before, after } });
const inHistory = (cause, marked) => queryOf(cause, marked, { path: '/messages/1/content', tier: 'messages' });
const tools = (...names) => names.map((text, i) => ({ path: `/tools/${i}/name`, tier: 'tools', role: '', text }));
const [reordered, truncated, keyOrder] = [
  bare('tools-reordered'),
  inHistory('history-truncated', '«hello|later»'),
  bare('key-order'),
];

test.each([
  [
    reordered,
    'a.py',
    3,
    'def offered(base, extra):\n    names = set(base) | set(extra)\n    return [TOOLS[n] for n in names]',
  ],
  [
    reordered,
    'a.py',
    3,
    'def load_tools(folder):\n    out = []\n    for f in os.listdir(folder):\n        out.append(read(f))\n    return out',
  ],
  [reordered, 'a.py', 2, 'def tool_list(enabled):\n    return [SPECS[n] for n in {t.name for t in enabled}]'],
  [
    reordered,
    'a.rs',
    4,
    'struct Registry { tools: HashMap<String, Tool> }\nimpl Registry {\n    fn specs(&self) -> Vec<Value> {\n        self.tools.values().map(|t| t.spec()).collect()\n    }\n}',
  ],
  [
    reordered,
    'a.go',
    3,
    'package a\nfunc Specs(tools map[string]Tool) (out []Tool) {\n\tfor _, t := range tools {\n\t\tout = append(out, t)\n\t}\n\treturn\n}',
  ],
  [
    reordered,
    'a.ts',
    3,
    'async function all(servers) {\n  const tools = [];\n  await Promise.all(servers.map(async (s) => tools.push(...(await s.listTools()))));\n  return tools;\n}',
  ],
  [
    reordered,
    'a.py',
    4,
    'READ = {"a", "b"}\nWRITE = {"c"}\ndef tool_list():\n    return [SPECS[n] for n in READ | WRITE]',
  ],
  [reordered, 'a.ts', 1, 'const rank = (tools) => tools.toSorted((a, b) => b.useCount - a.useCount);'],
  [
    keyOrder,
    'a.rs',
    4,
    '#[derive(Serialize)]\nstruct Schema {\n    kind: String,\n    properties: HashMap<String, Value>,\n}',
  ],
  [keyOrder, 'a.py', 2, 'def schema(fields):\n    return {"properties": {k: spec(k) for k in set(fields)}}'],
  [keyOrder, 'a.py', 2, 'def save(call):\n    return json.dumps(call["arguments"], sort_keys=True)'],
  [truncated, 'a.ts', 2, 'function recent(history) {\n  return history.slice(-MAX);\n}'],
  [truncated, 'a.js', 2, 'function fit(messages) {\n  while (size(messages) > LIMIT) messages.shift();\n}'],
  [truncated, 'a.py', 3, 'class Chat:\n    def __init__(self):\n        self.turns = deque(maxlen=12)'],
  [truncated, 'a.go', 3, 'package a\nfunc Window(msgs []Msg) []Msg {\n\treturn msgs[len(msgs)-keep:]\n}'],
  [truncated, 'a.rs', 2, 'fn trim(history: &mut Vec<Msg>, extra: usize) {\n    history.drain(..extra);\n}'],
  [truncated, 'A.java', 2, 'class A { void fit() {\n  while (messages.size() > 8) messages.remove(0);\n} }'],
  [
    inHistory('whitespace', 'hello«\n|»'),
    'a.ts',
    3,
    'function load(id, rows) {\n  const key = id.trim();\n  return rows.map((m) => ({ role: m.role, content: m.content.trim() }));\n}',
  ],
  [
    inHistory('whitespace', 'caf«e\u0301|é»'),
    'a.py',
    2,
    'def store(message):\n    return unicodedata.normalize("NFC", message["content"])',
  ],
  [
    inHistory('whitespace', '{"id":«| »7}'),
    'a.py',
    3,
    'def replay(call):\n    name = call.message.strip()\n    return {"name": name, "arguments": json.dumps(call.args)}',
  ],
  [
    queryOf('tools-changed', '«north|south»', { path: '/tools/0/input_schema/properties/zone/enum/0', tier: 'tools' }),
    'a.py',
    3,
    'def zone_tool(zones):\n    return {"name": "go", "mode": {"enum": ["a", "b"]},\n            "zone": {"enum": zones}}',
  ],
  [
    inHistory('history-edited', 'alpha beta« gamma delta|»'),
    'a.py',
    3,
    'def shrink(messages):\n    for m in messages[:-2]:\n        m["content"] = m["content"][:LIMIT]',
  ],
  [bare('history-edited'), 'a.ts', 1, "const replay = (m) => m.content.filter((block) => block.type !== 'thinking');"],
  [
    setting('model-changed', 'model', 'claude-haiku-4-5', 'claude-opus-4-8'),
    'a.py',
    5,
    'def title(q):\n    return create(model="claude-haiku-4-5", messages=q)\ndef ask(q):\n    return create(\n        model=route(q),\n        messages=q)',
  ],
  [
    setting('params-changed', 'thinking', '', '{"type":"enabled"}'),
    'a.ts',
    3,
    'function body(messages, hard) {\n  const b = { model: M, messages };\n  if (hard) b.thinking = { type: "enabled" };\n  return b;\n}',
  ],
  [
    setting('params-changed', 'tool_choice', 'auto', 'any'),
    'a.go',
    4,
    'package a\ntype R struct { ToolChoice string `json:"tool_choice"` }\nfunc B(c string) R {\n\treturn R{Model: m, ToolChoice: c}\n}',
  ],
  [
    setting('headers-changed', 'anthropic-beta', 'files-2025', 'files-2025,fast-mode-2026'),
    'a.ts',
    3,
    'function betas(fast) {\n  const list = ["files-2025"];\n  if (fast) list.push("fast-mode-2026");\n  return { "anthropic-beta": list.join(",") };\n}',
  ],
  [
    setting('cache-key', 'prompt_cache_key', 'a', 'b'),
    'a.ts',
    4,
    'interface Body { prompt_cache_key: string }\nconst send = (input) => client.responses.create({\n  model, input,\n  prompt_cache_key: `run-${Date.now()}`,\n});',
  ],
  [bare('cache-key'), 'a.py', 2, 'def ask(items):\n    return client.responses.create(model=M, input=items)'],
  [
    bare('no-breakpoint'),
    'a.py',
    2,
    'def ask(m):\n    return client.messages.create(model=M, max_tokens=9, messages=m)',
  ],
  [
    bare('lookback-exceeded'),
    'a.py',
    3,
    '# cache_control: goes on the last block\ndef mark(messages):\n    messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}',
  ],
  [
    bare('concurrent-cold'),
    'a.ts',
    1,
    'const all = (rows) => Promise.all(rows.map((r) => client.messages.create(r)));',
  ],
  [
    bare('tools-changed', { path: '/tools/1/name', texts: tools('read', 'run_shell'), earlierTexts: tools('read') }),
    'a.py',
    4,
    'def offered(mode):\n    tools = [READ]\n    if mode == "act":\n        tools.append(RUN_SHELL)\n    return tools',
  ],
  [
    queryOf('volatile-time', '«10:01|10:02»'),
    'a.py',
    2,
    'def system():\n    return [{"type": "text", "text": datetime.now().isoformat()}]',
  ],
])('offers the code behind case %#', async (query, file, line, source) => {
  const result = await blameIn({ ...BYSTANDERS, [`app/${file}`]: source }, query);
  expect(result).toMatchObject({ file: `app/${file}`, line, kind: 'logic', confidence: 'low' });
});

test.each([
  reordered,
  truncated,
  keyOrder,
  inHistory('whitespace', 'a« |»'),
  bare('lookback-exceeded'),
  bare('server-side'),
  setting('cache-key', 'prompt_cache_key', 'a', 'b'),
])('offers nothing for $cause without evidence', async (query) => {
  expect((await blameIn(BYSTANDERS, query)).all).toEqual([]);
});

test('passes over a map whose keys are sorted afterwards', async () => {
  const source =
    'package a\nfunc Names(tools map[string]Tool) (out []string) {\n\tfor n := range tools {\n\t\tout = append(out, n)\n\t}\n\tsort.Strings(out)\n\treturn\n}';
  expect((await blameIn({ 'a.go': source }, reordered)).all).toEqual([]);
});

test('prefers the program that holds the prompt', async () => {
  const text = 'You look after the returns desk of a bicycle shop.';
  const window = 'def recent(messages):\n    return messages[-6:]';
  const files = { 'one/app/chat.py': window, 'two/app/chat.py': window, 'two/app/system.md': text };
  const query = bare('history-truncated', { texts: [{ path: '/system', tier: 'system', role: 'system', text }] });
  expect(await blameIn(files, query)).toMatchObject({ file: 'two/app/chat.py', tied: 1 });
});

describe('in a large workspace', () => {
  const text = 'You look after the returns desk of a bicycle shop.';
  const asked = { texts: [{ path: '/system', tier: 'system', role: 'system', text }], model: 'claude-opus-4-8' };
  const crowd = {
    ...Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`lib/part${i}.ts`, `export const size = ${i};`])),
    'app/text/returns.ts': `export const SYSTEM = '${text}';`,
    'app/text/toasts.ts': 'export function trimMessages(messages) {\n  return messages.slice(-3);\n}',
    'server/run.ts': "import { SYSTEM } from '../app/text/returns.js';\nimport { fit } from '../store/fit';",
  };

  test('offers code that is imported along with the prompt', async () => {
    const files = { ...crowd, 'store/fit.ts': 'export const fit = (turns) => turns.slice(-20);' };
    expect((await blameIn(files, bare('history-truncated', asked))).all).toEqual(['store/fit.ts:1 turns.slice(-20)']);
  });

  test('offers nothing rather than code with no tie to the prompt', async () => {
    expect((await blameIn(crowd, bare('history-truncated', asked))).all).toEqual([]);
  });

  test('offers the client of the right vendor, however far away', async () => {
    const client = (call) => `const send = (messages) => api.${call}({ model: pick(), messages, tools });`;
    const files = {
      ...crowd,
      'app/gemini.ts': client('generateContent'),
      'x/y/anthropic.ts': client('messages.create'),
    };
    const query = { ...setting('model-changed', 'model', 'claude-haiku-4-5', asked.model), ...asked };
    expect((await blameIn(files, query)).at).toBe('x/y/anthropic.ts:1 pick()');
  });

  test('passes over a common key outside any request', async () => {
    const files = { ...crowd, 'store/fit.ts': 'export const row = (m) => ({ thinking: m.label });' };
    const query = { ...setting('params-changed', 'thinking', '', '{"type":"enabled"}'), ...asked };
    expect((await blameIn(files, query)).all).toEqual([]);
  });
});

test.each([
  [reordered, 'a.py', 'def note(tool, seen):\n    seen.setdefault(tool.name, set()).add(tool.id)'],
  [truncated, 'a.ts', 'const older = (messages) => messages.slice(0, messages.length - 2);'],
  [bare('history-edited'), 'a.py', 'def trace(span, messages):\n    span.data.output = messages[0].content'],
])('passes over look-alike %#', async (query, file, source) => {
  expect((await blameIn({ [file]: source }, query)).all).toEqual([]);
});
