import { describe, expect, test } from 'vitest';
import { blameIn, prose, queryOf } from './support';

const changed = (marked) => queryOf('system-changed', marked);
const RULES = prose(6);

describe('a template file with loops and conditions', () => {
  const files = {
    'prompts/desk.md': [
      'You staff the lending desk of a library, on {{ day }}.',
      '{% for branch in branches %}',
      '## {{ branch.name }}',
      '{% if branch.open_late %}',
      '{{ branch.name }} stays open late, so offer evening collection.',
      '{% endif %}',
      '{% if branch.notes %}### Local notices',
      '{{ branch.notes }}{% endif %}',
      '{% endfor %}',
      '{% if strike %}',
      '# Disruption',
      'No vans run between the branches today.',
      '{% endif %}',
      '{{ campaign }}',
      '# House rules',
      RULES,
    ].join('\n'),
    'src/desk.rs': [
      'fn desk(context: &Context, extras: Vec<String>) -> String {',
      '    let base = if context.custom { context.text() } else { render("desk.md", context) };',
      '    format!("{}\\n\\n# From the librarian:\\n\\n{}", base, extras.join("\\n"))',
      '}',
    ].join('\n'),
  };
  const desk = ({ late = '', first = 'Lift closed', second = 'New roof', strike = '', extra = 'Be kind' }) =>
    changed(
      `You staff the lending desk of a library, on Monday.\n\n## Harbour\n${late}\n### Local notices\n${first} until May\n\n` +
        `## Hillside\n\n### Local notices\n${second} this year\n${strike}\n# House rules\n${RULES}\n\n# From the librarian:\n\n${extra} to all.`,
    );
  const STRIKE = '\n# Disruption\nNo vans run between the branches today.\n';

  test.each([
    ['a value in the first turn of a loop', { first: 'Lift «closed|slow»' }, 'prompts/desk.md', 8],
    ['a value in its last turn', { second: 'New «roof|stairs»' }, 'prompts/desk.md', 8],
    ['a section that comes', { strike: `«|${STRIKE}»` }, 'prompts/desk.md', 11],
    ['a section that goes', { strike: `«${STRIKE}|»` }, 'prompts/desk.md', 11],
    ['a value added after it', { extra: 'Be «kind|brief»' }, 'src/desk.rs', 3],
  ])('blames %s', async (_, values, file, line) => {
    expect(await blameIn(files, desk(values))).toMatchObject({ file, line });
  });

  test('is not sure of a hole when a conditional one follows it', async () => {
    const late = '«|\nHarbour stays open late, so offer evening collection.\n»';
    const { all, confidence } = await blameIn(files, desk({ late }));
    expect(all[0]).toMatch(/^prompts\/desk\.md:[35] /);
    expect(confidence).toBe('medium');
  });
});

test('prefers a template to a copy with the earlier value written in', async () => {
  const text = (limit) =>
    `Search the catalogue by title or author. At most ${limit} results are returned, newest first.`;
  const files = {
    'src/search.ts': `export const description = \`${text('${LIMIT}')}\`;`,
    'examples/small.ts': `export const description = '${text(200)}';`,
  };
  expect((await blameIn(files, changed(text('«200|50»')))).at).toBe('src/search.ts:1 LIMIT');
});

test('blames the call of a helper that only wraps its argument', async () => {
  const source = [
    'const fenced = (text) => `<verbatim>${text}</verbatim>`;',
    'export const system = (task, notes) => `You plan deliveries for a florist.',
    'Task: ${fenced(task)}',
    'Notes: ${fenced(notes)}`;',
  ].join('\n');
  const prompt =
    'You plan deliveries for a florist.\nTask: <verbatim>«Roses|Tulips» by noon</verbatim>\nNotes: <verbatim>None</verbatim>';
  expect((await blameIn({ 'a.ts': source }, changed(prompt))).at).toBe('a.ts:3 fenced(task)');
});

test('looks through a conversion for where a value is computed', async () => {
  const source = [
    'const escaped = (text) => text.replaceAll("<", "&lt;");',
    'export function system() {',
    '  const owner = lookUpOwner();',
    '  return `You mind the allotment that belongs to ${escaped(owner)} this season.`;',
    '}',
  ].join('\n');
  const { from } = await blameIn(
    { 'a.ts': source },
    changed('You mind the allotment that belongs to «Ana|Bo» this season.'),
  );
  expect(from).toBe('a.ts:3 lookUpOwner()');
});

test.each([
  ['return Data{Port: port(), Tide: gauge.Read(), Last: last()}'],
  ['d := Data{Port: port(), Last: last()}; d.Tide, err = gauge.Read()'],
])('finds the code that fills a template, away from the code that loads it: %s', async (code) => {
  const files = {
    'agent/ferry.tpl': 'You sell ferry tickets.\nPort: {{.Port}}\nTide: {{.Tide}}\nLast sailing: {{.Last}}\n',
    'agent/embed.go': 'package agent\n//go:embed ferry.tpl\nvar ferry string',
    'agent/chart.go': 'package agent\nvar chart = Chart{Tide: plot()}',
    'render/data.go': `package render\nfunc data() Data {\n\t${code}\n}`,
  };
  const { from } = await blameIn(
    files,
    changed('You sell ferry tickets.\nPort: Oban\nTide: «high|low»\nLast sailing: six\n'),
  );
  expect(from).toBe('render/data.go:3 gauge.Read()');
});
