// node test/source/bench.mjs [FILES]
// Times blame and lenses through the engine on a generated workspace, and checks their answers. See docs/source.md.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import esbuild from 'esbuild';

const FILES = Number(process.argv[2] ?? 10_000);
const AGENTS = 24;
const TURNS = 100;

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const SYLLABLES = 'ba de fi go hu ka le mi no pu ra se ti vo wu xa ye zo an el'.split(' ');
const VOCABULARY = times(20_000, (i) =>
  times(1 + Math.log10(i + 2), () => SYLLABLES[Math.floor(random() * 20)]).join(''),
);
/** A few words are everywhere and most are rare, as in real text. */
const word = () => VOCABULARY[Math.floor(VOCABULARY.length ** random())];
const sentence = () => `${times(6 + random() * 10, word).join(' ')}.`;

const languages = {
  py: {
    filler: () =>
      `def ${word()}_${word()}(items, key):\n    """${sentence()}"""\n    log.info(f"${word()} {key}: ${word()}")\n    return [x.${word()}.strip() for x in items[-3:]]\n\n`,
    prompt: (lines) => `def system_prompt(now, user):\n    return f"""${lines('{now}', '{user}')}"""\n`,
  },
  ts: {
    filler: () =>
      `// ${sentence()}\nexport function ${word()}Of(items: Item[], key: string) {\n  log(\`${word()} \${key}: ${word()}\`);\n  return items.slice(-3).map((x) => x.${word()}.trim());\n}\n\n`,
    prompt: (lines) => `export const systemPrompt = (now, user) =>\n  \`${lines('${now}', '${user}')}\`;\n`,
  },
  go: {
    filler: () =>
      `// ${sentence()}\nfunc F${word()}(items []Item, key string) string {\n\treturn fmt.Sprintf("${word()} %s: ${word()}", items[0].${word()})\n}\n\n`,
    prompt: (lines) => `const systemPrompt =\n\t\`${lines('{{.now}}', '{{.user}}')}\`\n`,
  },
  md: { filler: () => `${sentence()} ${sentence()}\n\n`, prompt: (lines) => `\n${lines('{{ now }}', '{{ user }}')}\n` },
};
const extensions = Object.keys(languages);

/** Agents take turns at having a clock and a user's name in their prompts. */
function generate(root) {
  let bytes = 0;
  const write = (file, text) => {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    fs.writeFileSync(path.join(root, file), text);
    bytes += text.length;
  };
  write('.gitignore', times(60, (i) => `*.${word()}${i}`).join('\n'));
  for (let i = 0; i < FILES; i++) {
    const extension = extensions[i % 4];
    write(`p${i % 40}/m${i % 997}/f${i}.${extension}`, times(5 * 30 ** random(), languages[extension].filler).join(''));
  }
  const records = [];
  const agents = times(AGENTS, (i) => {
    const [head, label, rules] = [
      sentence(),
      sentence(),
      times(8, () => `## ${word()}\n${times(20, sentence).join('\n')}`).join('\n'),
    ];
    const lines = (now, user) => `${head}\n${label} ${now}\nAccount: ${user}\n${rules}`;
    const extension = extensions[i % 4];
    const file = `p${i}/agent/prompt.${extension}`;
    const code = extension === 'md' ? '' : times(40, languages[extension].filler).join('');
    write(file, languages[extension].prompt(lines) + code);
    const hasClock = i % 8 < 4;
    const messages = [];
    for (let turn = 0; turn < TURNS; turn++) {
      const timestamp = new Date(Date.UTC(2026, 0, 1) + records.length * 5000).toISOString();
      messages.push({ role: 'user', content: sentence() });
      const text = lines(
        hasClock ? timestamp : 'noon',
        hasClock ? 'ann' : `${word()} ${word()} ${'x'.repeat(turn % 7)}y`,
      );
      const request = {
        model: 'claude-sonnet-4-6',
        cache_control: { type: 'ephemeral' },
        system: [{ type: 'text', text, cache_control: { type: 'ephemeral' } }],
        messages,
      };
      const usage = {
        input_tokens: 3,
        cache_creation_input_tokens: 5000 + 40 * turn,
        cache_read_input_tokens: 0,
        output_tokens: 20,
      };
      records.push(
        JSON.stringify({
          timestamp,
          conversation: `c${i}`,
          url: 'https://api.anthropic.com/v1/messages',
          request,
          response: { usage },
        }),
      );
      messages.push({ role: 'assistant', content: sentence() });
    }
    return { file, line: hasClock ? 3 : 4 };
  });
  writeWindowedAgent(write, records);
  write('log.jsonl', `${records.join('\n')}\n`);
  return { agents, megabytes: (bytes - fs.statSync(path.join(root, 'log.jsonl')).size) / 1e6 };
}

/** One more agent, whose fault is in logic: a window, two files away from its call. */
function writeWindowedAgent(write, records) {
  const rules = times(200, sentence).join('\n');
  const filler = () => times(40, languages.py.filler).join('');
  write('p30/desk/rules.md', rules);
  write('p30/desk/memory.py', `def recent(log):\n    return log[-7:]\n\n${filler()}`);
  write(
    'p30/desk/turn.py',
    `from .llm import complete\nfrom .memory import recent\n\ndef answer(log):\n    return complete(recent(log))\n\n${filler()}`,
  );
  write(
    'p30/desk/llm.py',
    `def complete(messages):\n    return client.messages.create(model=MODEL, system=read("rules.md"), messages=messages)\n\n${filler()}`,
  );
  const marked = { type: 'ephemeral' };
  const log = [];
  for (let turn = 0; turn < TURNS; turn++) {
    log.push({ role: 'user', content: times(100, sentence).join(' ') });
    const system = [{ type: 'text', text: rules, cache_control: marked }];
    const [read, written] = turn === 0 ? [0, 5500] : turn < 4 ? [3500 + 2000 * turn, 2000] : [3500, 8000];
    records.push(
      JSON.stringify({
        timestamp: new Date(Date.UTC(2026, 0, 1) + records.length * 5000).toISOString(),
        conversation: 'desk',
        url: 'https://api.anthropic.com/v1/messages',
        request: { model: 'claude-sonnet-4-6', cache_control: marked, system, messages: log.slice(-7) },
        response: {
          usage: {
            input_tokens: 3,
            cache_creation_input_tokens: written,
            cache_read_input_tokens: read,
            output_tokens: 20,
          },
        },
      }),
    );
    log.push({ role: 'assistant', content: sentence() });
  }
}

/** The shipped bundles export no engine, so one is built where it can find the libraries. */
async function loadEngine() {
  const project = fileURLToPath(new URL('../..', import.meta.url));
  const outfile = path.join(project, '.cache', 'source-bench.cjs');
  await esbuild.build({
    entryPoints: [path.join(project, 'src/engine/engine.ts')],
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    external: ['@vscode/tree-sitter-wasm', 'gpt-tokenizer', 'yaml'],
    define: { 'import.meta.url': '__filename' },
    outfile,
  });
  return createRequire(import.meta.url)(outfile).createEngine({ onChange() {} });
}

/** `CPU=1` measures processor time, for a machine that is busy. */
const now = () => (process.env.CPU ? (process.cpuUsage().user + process.cpuUsage().system) / 1000 : performance.now());

async function timed(work) {
  const start = now();
  const result = await work();
  return { ms: now() - start, result };
}

function show(name, samples, target) {
  const sorted = samples.toSorted((a, b) => a - b);
  const [median, worst] = [sorted[sorted.length >> 1], sorted.at(-1)];
  const figure =
    samples.length > 1 ? `${median.toFixed(1)} ms median, ${worst.toFixed(0)} ms worst` : `${median.toFixed(0)} ms`;
  console.log(`${name.padEnd(46)} ${figure}${target ? ` (target ${target} ms)` : ''}`);
}

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-source-')));
try {
  const { agents, megabytes } = generate(root);
  const engine = await loadEngine();
  await engine.open([path.join(root, 'log.jsonl')], { follow: false });
  // With a workspace, the report would blame every finding before the timing starts.
  const { findings } = await engine.report({ requests: false });
  engine.configure({ roots: [root], prices: {} });
  const agentOf = ({ line }) => agents[Math.floor((line - 1) / TURNS)] ?? { file: 'p30/desk/memory.py', line: 2 };
  const blame = async (finding) => {
    const { ms, result } = await timed(() => engine.blame(finding.turn));
    const { file, line } = result.sources[0] ?? {};

    assert.deepEqual({ file, line }, agentOf(finding));
    return ms;
  };
  const each = async (items, work) => {
    const results = [];
    for (const item of items) results.push(await work(item));
    return results;
  };
  const sections = async ({ file }) => {
    const { ms, result } = await timed(() => engine.sections(path.join(root, file)));
    assert.ok(result.length >= 8 && result.every(({ lowerBound }) => !lowerBound), `sections of ${file}`);
    return ms;
  };

  console.log(`${FILES} files, ${megabytes.toFixed(0)} MB of source, ${findings.length} findings`);
  const read = await timed(() => {
    for (const entry of fs.readdirSync(root, { recursive: true, withFileTypes: true })) {
      if (entry.isFile() && entry.name !== 'log.jsonl')
        fs.readFileSync(path.join(entry.parentPath ?? entry.path, entry.name), 'utf8');
    }
  });
  const faults = findings.filter(({ line }) => (line - 1) % TURNS > 0);
  const [first, ...others] = agents.map((agent) => faults.find((finding) => agentOf(finding) === agent));
  show('Only reading every file', [read.ms]);
  show('First blame', [await blame(first)], 2000);
  show('Blame of another place', await each(others, blame), 100);
  show('First blame of logic', [await blame(faults.at(-1))], 100);
  const repeats = await each(faults, blame);
  show('Blame of a place seen before', repeats);
  show(`All ${faults.length} of those`, [repeats.reduce((a, b) => a + b)]);
  const recent = agents.slice(-8);
  show('First lenses, which load the tokenizer', [await sections(recent[0])]);
  show('Lenses of another file', await each(recent.slice(1), sections), 50);
  const typing = await each(
    times(40, (i) => i),
    (i) => {
      const agent = recent[i % 4];
      const file = path.join(root, agent.file);
      engine.setBuffer(file, fs.readFileSync(file, 'utf8').replace('Account', `Account ${'a'.repeat(i)}`));
      return sections(agent);
    },
  );
  show('Lenses after a keystroke', typing, 50);
  const warnings = await each(
    recent,
    async ({ file }) => (await timed(() => engine.warnings(path.join(root, file)))).ms,
  );
  show('Warnings of a file', warnings, 50);
  engine.close();
} finally {
  fs.rmSync(root, { recursive: true });
}
