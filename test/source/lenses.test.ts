import { describe, expect, test } from 'vitest';
import { blameBlock, blameTurn } from '../../src/engine/blame';
import { Lenses } from '../../src/engine/lenses';
import { prose, queryOf, workspaceOf } from './support';

const system = (text) => ({ path: '/system', tier: 'system', role: 'system', text });

/** One request, in which a token is a character and an edit invalidates everything after it. */
function trafficOf(strings = [], query?) {
  const texts = strings.map((text, block) => ({ block, ...text }));
  const problem = {
    id: 'p',
    cause: query?.cause,
    severity: 'fault',
    evidence: {},
    example: 0,
    requests: 3,
    lostTokens: 90,
    wastedUsd: 2,
  };
  return {
    revision: 1,
    isLog: () => false,
    faults: query ? [problem] : [],
    samples: () => (texts.length > 0 ? [0] : []),
    timeOf: () => undefined,
    texts: () => texts,
    query: () => query,
    costOfEdit(_turn, path, index) {
      const tokens = texts
        .slice(texts.findIndex((text) => text.path === path))
        .reduce((sum, { text }) => sum + text.length, -index);
      return { tokens, usd: tokens / 1000 };
    },
    counter: async () => (text) => text.length,
  };
}

async function sectionsOf(workspace, traffic, path, lenses = new Lenses(workspace, traffic)) {
  const blame = await blameTurn(workspace, traffic, 0);
  const texts = new Map(blame.sources.map((source) => [source.path, workspace.text(source.path)]));
  return lenses.sections(
    path,
    traffic.faults.map((problem) => ({ problem, blame, texts })),
  );
}

test('an edit keeps its size and cost when it is saved, until the program sends new requests', async () => {
  const { workspace, at, write } = workspaceOf({ 'p.md': GUIDE });
  const traffic = trafficOf([system(GUIDE)]);
  const lenses = new Lenses(workspace, traffic);
  const last = async () => (await lenses.sections(at('p.md'), [])).at(-1);
  const before = await last();
  const edited = `${GUIDE} Weigh each one twice.`;
  write('p.md', edited);
  workspace.changed([at('p.md')]);
  expect(await last()).toMatchObject({ tokens: before.tokens + 22, editedLine: before.endLine });
  Object.assign(traffic, trafficOf([system(edited)]), { revision: 2, samples: () => [1] });
  expect(await last()).not.toHaveProperty('editedLine');
});

async function sectionsIn(files, file, traffic = trafficOf()) {
  const { workspace, at } = workspaceOf(files);
  return sectionsOf(workspace, traffic, at(file));
}
const ranges = (sections) => sections.map(({ startLine, endLine }) => `${startLine}-${endLine}`);

const [ONE, TWO, THREE] = [1, 2, 3].map((seed) => prose(8, seed));
const GUIDE = `# Guide\n${ONE}\n\n## Refunds\n${TWO}\n\n## Parcels\n${THREE}`;

describe('with traffic', () => {
  test.each([
    ['a sentence changed', GUIDE.replace('## Parcels', '## Parcels\nWeigh each one twice.')],
    ['a section more', `${GUIDE}\n\n## Pets\n${'Dogs ride up front with the driver.\n'.repeat(12)}`],
  ])('a copy in another file with %s is not measured', async (_, copy) => {
    const files = { 'prompts/day.md': GUIDE, 'prompts/night.md': copy };
    const bounds = async (file, all = files) =>
      new Set((await sectionsIn(all, file, trafficOf([system(GUIDE)]))).map(({ lowerBound }) => lowerBound));
    expect(await bounds('prompts/day.md')).toEqual(new Set([false]));
    expect(await bounds('prompts/night.md')).toEqual(new Set([true]));
    // With no better place, it is the file that was sent, edited since.
    expect(await bounds('prompts/night.md', { ...files, 'prompts/day.md': '' })).toContain(false);
  });

  test('headings split an included file, and each part is priced from its own start', async () => {
    const prompt = `Project notes:\n${GUIDE}\nBe brief.`;
    const sections = await sectionsIn({ 'AGENTS.md': `${GUIDE}\n` }, 'AGENTS.md', trafficOf([system(prompt)]));
    expect(ranges(sections)).toEqual(['1-10', '11-20', '21-29']);
    expect(sections.map(({ invalidates }) => invalidates)).toEqual(
      ['# Guide', '## Refunds', '## Parcels'].map((head) => prompt.length - prompt.indexOf(head)),
    );
    expect(sections[1]).toMatchObject({ tokens: `## Refunds\n${TWO}`.length, lowerBound: false, turn: 0 });
  });

  test('strings that reach the prompt get a lens, and others none', async () => {
    const source = [
      'ROLE = "You keep the books of a small ferry company."',
      'ERROR = "The books of the company could not be opened."',
      'KEY = "ferry company"',
      '',
      'def build(user):',
      '    lines = [ROLE]',
      '    lines.append(f"Signed in: {user}")',
      '    lines.append("Answer in one short paragraph.")',
      '    return "\\n".join(lines)',
    ];
    const prompt = 'You keep the books of a small ferry company.\nSigned in: ann\nAnswer in one short paragraph.';
    expect(ranges(await sectionsIn({ 'a.py': source.join('\n') }, 'a.py', trafficOf([system(prompt)])))).toEqual([
      '1-1',
      '6-8',
    ]);
  });

  test('a tool is one section, from its name, even where tools share their wording', async () => {
    const shared = 'The reference printed on the waybill.';
    const tools = ['weigh', 'label'].map((name) => ({
      name,
      description: `Use this to ${name} a parcel at the depot.`,
      input_schema: { properties: { id: { description: shared } } },
    }));
    const texts = tools.flatMap(({ name, description }, block) =>
      Object.entries({ name, description, 'input_schema/properties/id/description': shared }).map(([key, text]) => ({
        path: `/tools/${block}/${key}`,
        tier: 'tools',
        role: '',
        text,
        block,
      })),
    );
    const traffic = trafficOf(texts);
    const { workspace, at } = workspaceOf({ 'tools.json': JSON.stringify(tools, null, 2) });
    const sections = await sectionsOf(workspace, traffic, at('tools.json'));
    expect(ranges(sections)).toEqual(['3-8', '14-19']);
    expect(sections[0].invalidates).toBeGreaterThan(sections[1].invalidates);
    expect((await blameBlock(workspace, traffic, 0, 1)).sources[0].line).toBe(15);
  });

  test('copies in tests and docs get none', async () => {
    const files = {
      'system.md': GUIDE,
      'README.md': `# App\n\nIt says:\n\n${ONE}`,
      'a.test.ts': `expect(p).toContain(\`${TWO}\`);`,
    };
    for (const file of ['README.md', 'a.test.ts'])
      expect(await sectionsIn(files, file, trafficOf([system(GUIDE)]))).toEqual([]);
  });

  test.each([
    ['README.md', '# App\n```\nYou are a harbour agent.\nWorking directory: /srv/port\n```', []],
    ['examples/demo.py', 'P = "You are a harbour agent.\\nWorking directory: {d}"', []],
    [
      'a.rs',
      'const A: &str = "x";\n#[cfg(test)]\nmod tests {\n    fn t() { check("You are a harbour agent.\\nWorking directory: "); }\n}\n',
      [],
    ],
    ['a.py', 'p = f"You are a harbour agent.\\nWorking directory: {d}"\n\nprint(f"Working directory: {d}")', ['1-1']],
    [
      'a.yaml',
      'one: "You are a railway agent.\\nWorking directory: {d}"\n\ntwo: "You are a harbour agent.\\nWorking directory: {d}"',
      ['3-3'],
    ],
  ])('a lesser copy in %s gets none', async (file, source, wanted) => {
    const files = {
      'prompt.go': 'package a\nvar p = fmt.Sprintf("You are a harbour agent.\\nWorking directory: %s", d)',
      [file]: source,
    };
    const sections = await sectionsIn(
      files,
      file,
      trafficOf([system('You are a harbour agent.\nWorking directory: /srv/port')]),
    );
    expect(ranges(sections.filter(({ lowerBound }) => !lowerBound))).toEqual(wanted);
  });

  test('a line with no words of its own has a section where it breaks', async () => {
    const query = queryOf('volatile-time', '[«10:01|10:02»] where is my parcel', {
      path: '/messages/0/content',
      tier: 'messages',
    });
    const source = 'const toApi = (m) => ({\n  role: m.role,\n  content: `[${clock(new Date())}] ${m.text}`,\n});';
    expect(await sectionsIn({ 'a.ts': source }, 'a.ts', trafficOf(query.texts, query))).toMatchObject([
      { startLine: 3, breaks: { id: 'p' } },
    ]);
  });

  test('a doc that is the only source gets them', async () => {
    expect(await sectionsIn({ 'docs/guide.md': GUIDE }, 'docs/guide.md', trafficOf([system(GUIDE)]))).toHaveLength(3);
  });

  test('a file that the model has merely read gets none', async () => {
    const source = 'export const NOTICE = "The depot closes early on the last Friday of the month.";';
    for (const role of ['tool', 'user']) {
      const traffic = trafficOf([{ path: '/messages/1/content', tier: 'messages', role, text: source }]);
      expect(await sectionsIn({ 'a.ts': source }, 'a.ts', traffic)).toEqual([]);
    }
  });

  test('the section that breaks the cache starts at the line at fault, and says so', async () => {
    const query = queryOf('volatile-time', `${ONE}\nThe clock shows «10:01|10:02».\n${TWO}`);
    const sections = await sectionsIn(
      { 'p.j2': `${ONE}\nThe clock shows {{ now }}.\n${TWO}` },
      'p.j2',
      trafficOf([system(query.after)], query),
    );
    expect(ranges(sections)).toEqual(['1-8', '9-17']);
    expect(sections.map(({ breaks }) => breaks)).toEqual([
      undefined,
      { id: 'p', cause: 'volatile-time', example: 0, requests: 3, lostTokens: 90, wastedUsd: 2 },
    ]);
  });

  test('text that only an earlier request had still has a section where it breaks', async () => {
    const query = queryOf('system-changed', `${ONE}«\nWarn every caller about the storm.|»`);
    const source =
      'def p(base, storm):\n    if storm:\n        base += "\\nWarn every caller about the storm."\n    return base';
    expect(await sectionsIn({ 'a.py': source }, 'a.py', trafficOf([system(query.after)], query))).toMatchObject([
      { startLine: 3, breaks: { id: 'p' } },
    ]);
  });

  test('follows the typing, however much of the section is rewritten', async () => {
    const { workspace, at } = workspaceOf({ 'guide.md': GUIDE });
    const traffic = trafficOf([system(GUIDE)]);
    const typed = async (text) => {
      workspace.setBuffer(at('guide.md'), text);
      return sectionsOf(workspace, traffic, at('guide.md'));
    };
    const lines = GUIDE.split('\n');
    const saved = await typed(undefined);

    const edited = await typed(lines.with(14, `New! ${lines[14]}`).toSpliced(17, 0, 'More.', 'And more.').join('\n'));
    expect(ranges(edited)).toEqual(['1-10', '11-22', '23-31']);
    expect(edited.map(({ editedLine }) => editedLine)).toEqual([undefined, 15, undefined]);
    expect(edited[1]).toMatchObject({ invalidates: lines.slice(14).join('\n').length, tokens: saved[1].tokens + 21 });

    const rewritten = await typed(GUIDE.replace(TWO, 'Never refund.'));
    expect(rewritten[1]).toMatchObject({ startLine: 11, editedLine: 12, lowerBound: false });
    expect(await typed(undefined)).toEqual(saved);
  });

  test('an edit to the code above a section only moves it', async () => {
    const source = `import a from 'a';\nexport const P = \`${ONE}\`;`;
    const { workspace, at } = workspaceOf({ 'a.ts': source });
    workspace.setBuffer(at('a.ts'), `// A note.\n${source}`);
    const [section] = await sectionsOf(workspace, trafficOf([system(ONE)]), at('a.ts'));
    expect([section.startLine, section.editedLine]).toEqual([3, undefined]);
  });
});

describe('with no log', () => {
  test.each([
    [
      'a.py',
      'client.messages.create(\n    max_tokens=9,\n    system="Answer in one line.",\n    messages=[{"role": "user", "content": f"Sum up this text: {text}"}],\n)',
      ['3-3', '4-4'],
    ],
    ['a.py', `import openai\nBASE = """${ONE}"""\nm = [{"role": "system", "content": BASE}]`, ['2-9']],
    ['a.py', `import langchain\nT = """${ONE}"""\nP = PromptTemplate(template=T)`, ['2-9']],
    [
      'a.py',
      'import agents\n@function_tool\ndef weigh(id):\n    """Weighs a parcel on the scales."""\ndef other():\n    """You are a reader of this docstring, which is ordinary text for people."""',
      ['4-4'],
    ],
    ['a.ts', `export const REVIEW_PROMPT = \`${ONE}\`;`, ['1-8']],
    ['a.go', 'package a\nconst systemPrompt = "Answer in one line."', ['2-2']],
    ['a.rs', 'const SYSTEM_PROMPT: &str = "Answer in one line.";', ['1-1']],
    ['agent.yaml', 'name: The helpful ferry agent\nsystem_prompt: |\n  Answer in one line.\n  Never guess.\n', ['2-4']],
    ['prompts/review.md', GUIDE, ['1-10', '11-20', '21-29']],
    ['AGENTS.md', ONE, ['1-8']],
  ])('recognises a prompt in %s', async (file, source, wanted) => {
    const sections = await sectionsIn({ [file]: source }, file);
    expect(ranges(sections)).toEqual(wanted);
    expect(sections.every(({ lowerBound, invalidatesUsd }) => lowerBound && invalidatesUsd === null)).toBe(true);
  });

  test.each([
    [
      'a.py',
      `import openai\nHELP = """${ONE}"""\nname = input("You are a guest here, so please enter your name")\nraise ValueError("The system prompt must not be empty at all")`,
    ],
    [
      'a.ts',
      'const prompt = "Delete these files? (y/n)";\nconst status = "You are not logged in to any of the hosts";\nconst sql = `SELECT name FROM users WHERE id IN (1, 2)`;',
    ],
    ['README.md', 'You are a developer who wants to install this tool.'],
    ['notes.md', GUIDE],
    ['package.json', '{ "description": "A tool that sends prompts to a model" }'],
  ])('leaves the ordinary strings of %s alone', async (file, source) => {
    expect(await sectionsIn({ [file]: source }, file)).toEqual([]);
  });

  test('an edit invalidates at least the rest of its prompt', async () => {
    const { workspace, at } = workspaceOf({ 'system.md': GUIDE });
    const [first, second, third] = await sectionsOf(workspace, trafficOf(), at('system.md'));
    expect(first.invalidates).toBe(first.tokens + second.tokens + third.tokens);
    workspace.setBuffer(at('system.md'), `${GUIDE} Thanks.`);
    expect((await sectionsOf(workspace, trafficOf(), at('system.md')))[2]).toMatchObject({
      editedLine: 29,
      invalidates: ' Thanks.'.length,
    });
  });
});

test.each([
  ['tools/weigh.ts', "const tool = { name: 'weigh', description: 'Weigh a parcel in grams', parameters };", 1],
  ['fold.ts', `const UPDATE_DIGEST_PROMPT = \`${ONE}\`;`, 1],
  ['llm.ts', "const llm = { operationId: 'end', description: 'End the session for good', parameters };", 0],
  ['llm.ts', `const llm = { instruction: text().meta({ example: '${prose(2).replace('\n', ' ')}' }) };`, 0],
])('with no log, tells prompts from their look-alikes: %s %#', async (file, source, count) => {
  expect(await sectionsIn({ [file]: source }, file)).toHaveLength(count);
});

test('marks the builder that was used, not its twin in another branch', async () => {
  const tail = `  text += \`\\n# Depot\\n${TWO.replaceAll('\n', ' ')}\`;\n  text += \`\\nRoute of the day: \${route}\`;`;
  const source = `function custom(text, route) {\n${tail}\n}\nfunction usual(route) {\n  let text = \`${ONE}\`;\n${tail}\n}`;
  const query = queryOf(
    'system-changed',
    `${ONE}\n# Depot\n${TWO.replaceAll('\n', ' ')}\nRoute of the day: «north|south»`,
  );
  const sections = await sectionsIn({ 'a.ts': source }, 'a.ts', trafficOf([system(query.after)], query));
  expect(ranges(sections)).toEqual(['6-13', '14-15']);
});

test('marks a short label in a file of prompts', async () => {
  const files = {
    'prompt/git.go': 'package prompt\nfunc head(b string) string { return fmt.Sprintf("On branch: %s\\n", b) }',
  };
  const sections = await sectionsIn(files, 'prompt/git.go', trafficOf([system(`${ONE}\nOn branch: main\n${TWO}`)]));
  expect(ranges(sections)).toEqual(['2-2']);
});
